// Runs the steps of a network. Each function returns false, or throws Error, if the ops must
// decide.
#pragma once

#include <optional>
#include <span>

#include "cc/graph/passes/image_workspace.h"

namespace oarlock::graph::images {

// Consecutive steps that take one pass. It has a convolution, a normalization or both.
struct Layer {
  Id input;
  const Convolution* convolution = nullptr;
  const Normalization* normalization = nullptr;
  std::optional<Id> residual;
  std::optional<Bounds> bounds;
  Id result;

  // Set by `measure`.
  Windows windows = {};
  Images shape = {};
};

// Checks the input and the convolution's weight, which settle the shape of the result.
bool measure(Layer& layer, Workspace& workspace);
bool run(const Layer& layer, Workspace& workspace);

bool run(const Pooling& pooling, const Step& step, Workspace& workspace);
bool run(const Concatenation&, const Step& step, Workspace& workspace);
// It may write over one of the `spent` values, which no later step reads.
bool run(const Formula& formula, const Step& step, std::span<const Id> spent, Workspace& workspace);

}  // namespace oarlock::graph::images
