// Runs the steps of a network. Each function returns false, or throws Error, if the ops must
// decide.
#pragma once

#include <optional>
#include <span>

#include "cc/graph/passes/images/workspace.h"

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

// Checks the convolution's weight, which settles the shape of the result. Of `in`, only the shape
// counts.
bool measure(Layer& layer, const Images& in, const Workspace& workspace);
bool run(const Layer& layer, Workspace& workspace);

// Convolutions that may take one pass, as the links of a chain, if only the next reads the result
// of each.
bool can_expand(const Layer& layer, const Workspace& workspace);
bool can_follow_expansion(const Layer& layer, const Workspace& workspace);
bool can_project(const Layer& layer, const Workspace& workspace);
bool run(const Layer& expansion, const Layer& depthwise, const std::optional<Layer>& projection,
         Workspace& workspace);

bool run(const Pooling& pooling, const Step& step, Workspace& workspace);
bool run(const Concatenation&, const Step& step, Workspace& workspace);
// It may write over one of the `spent` values, which no later step reads.
bool run(const Formula& formula, const Step& step, std::span<const Id> spent, Workspace& workspace);

}  // namespace oarlock::graph::images
