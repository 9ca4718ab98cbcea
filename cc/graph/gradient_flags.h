// `stop_gradient` where there is no gradient code to keep it.
#pragma once

#include <vector>

#include "cc/graph/format/program_file.h"

namespace oarlock::graph {

// Makes each read of `stop_gradient` give what it gives under `jit.load`, for inputs that need no
// gradient. A read whose answer only the gradient code knows raises instead.
Graph with_gradient_flags(Graph graph, const std::vector<Weight>& weights);

}  // namespace oarlock::graph
