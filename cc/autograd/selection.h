// The part of the tape that leads to the inputs of a `gradients` call.
#pragma once

#include <cstddef>
#include <span>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "cc/autograd/node.h"

namespace oarlock::autograd {

class Selection {
 public:
  // No path from the roots to the inputs may pass through `constants`.
  Selection(const std::vector<Edge>& roots, std::vector<Edge> inputs, std::vector<Edge> constants);

  // Whether the edge is an input's, or leads to one.
  bool wants(const Edge& edge) const;

  // The positions of the inputs that `node` made.
  std::span<const size_t> inputs_at(const Node* node) const;
  const Edge& input(size_t index) const { return inputs_[index]; }

 private:
  std::vector<Edge> inputs_;
  std::vector<Edge> constants_;
  std::unordered_map<const Node*, std::vector<size_t>> inputs_by_node_;
  std::unordered_set<const Node*> leading_on_;
};

}  // namespace oarlock::autograd
