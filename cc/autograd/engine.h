// Runs the tape backwards, on the calling thread. It may be entered again from a hook or a gradient
// function, and from several threads at once.
#pragma once

#include <vector>

#include "cc/core/tensor.h"

namespace oarlock::autograd {

// Adds the gradients of `outputs` to the `grad` of every leaf that they depend on. `output_grads`
// is empty or has an entry for each output; a missing or undefined one is all ones. Leaves are
// written last, so a gradient function that throws changes none of them, unless they are watched
// (see leaf_watcher.h).
void backward(const std::vector<Tensor>& outputs, const std::vector<Tensor>& output_grads = {},
              bool retain_graph = false);

struct GradientOptions {
  bool retain_graph = false;
  bool create_graph = false;  // Records the pass, so that its results can be differentiated.
  bool allow_unused = false;  // An input that no output depends on gets an undefined gradient.
  std::vector<Tensor> constants = {};  // No gradient passes through these.
};

// Returns the gradients of `outputs` with respect to `inputs`, and changes no tensor's `grad`.
std::vector<Tensor> gradients(const std::vector<Tensor>& outputs, const std::vector<Tensor>& inputs,
                              const std::vector<Tensor>& output_grads = {},
                              const GradientOptions& options = {});

}  // namespace oarlock::autograd
