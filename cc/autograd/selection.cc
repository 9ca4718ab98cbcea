#include "cc/autograd/selection.h"

#include <algorithm>
#include <cstdint>
#include <utility>

namespace oarlock::autograd {
namespace {

// The nodes under `roots` that are numbered after `sequence`. They come oldest first, which puts
// each after those that it points at.
std::vector<const Node*> nodes_newer_than(uint64_t sequence, const std::vector<Edge>& roots) {
  std::vector<const Node*> nodes;
  std::unordered_set<const Node*> seen;
  const auto visit = [&](const Edge& edge) {
    if (edge && edge.node->sequence > sequence && seen.insert(edge.node.get()).second) {
      nodes.push_back(edge.node.get());
    }
  };
  for (const Edge& root : roots) visit(root);
  for (size_t next = 0; next < nodes.size(); ++next) {
    for (const Node::Input& input : nodes[next]->inputs) visit(input.edge);
  }
  std::ranges::sort(nodes, {}, [](const Node* node) { return node->sequence; });
  return nodes;
}

}  // namespace

Selection::Selection(const std::vector<Edge>& roots, std::vector<Edge> inputs,
                     std::vector<Edge> constants)
    : inputs_(std::move(inputs)), constants_(std::move(constants)) {
  uint64_t oldest = UINT64_MAX;
  for (size_t index = 0; index < inputs_.size(); ++index) {
    inputs_by_node_[inputs_[index].node.get()].push_back(index);
    oldest = std::min(oldest, inputs_[index].node->sequence);
  }
  // A node points only at older ones, so none that is older than every input leads to one.
  for (const Node* node : nodes_newer_than(oldest, roots)) {
    const auto leads_on = [&](const Node::Input& input) { return wants(input.edge); };
    if (std::ranges::any_of(node->inputs, leads_on)) leading_on_.insert(node);
  }
}

bool Selection::wants(const Edge& edge) const {
  if (!edge) return false;
  const auto is_edge = [&](const Edge& other) {
    return other.node.get() == edge.node.get() && other.output == edge.output;
  };
  if (std::ranges::any_of(constants_, is_edge)) return false;
  return leading_on_.contains(edge.node.get()) ||
         std::ranges::any_of(inputs_at(edge.node.get()),
                             [&](size_t index) { return is_edge(inputs_[index]); });
}

std::span<const size_t> Selection::inputs_at(const Node* node) const {
  const auto found = inputs_by_node_.find(node);
  return found == inputs_by_node_.end() ? std::span<const size_t>() : found->second;
}

}  // namespace oarlock::autograd
