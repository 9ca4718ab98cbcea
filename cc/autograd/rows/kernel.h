// Runs a row program of a converted function, and puts it on the tape as one node.
#pragma once

#include <memory>

#include "cc/graph/call.h"
#include "cc/graph/row_program.h"

namespace oarlock::autograd::rows {

// Whether the gradient of each tensor of this op, which has a formula, is a loop too.
bool has_gradient_loops(const OpInfo& op);

std::shared_ptr<const graph::FusedKernel> recording_kernel(const graph::RowProgram& program);

}  // namespace oarlock::autograd::rows
