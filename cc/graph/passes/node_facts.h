// What passes ask of a node before they move a read past it, or look through it.
#pragma once

#include <optional>

#include "cc/graph/ir.h"

namespace oarlock::graph {

// Whether the node, or one inside it, may change a tensor or hand one to code that could.
bool may_write(const Node& node);

// If the node only reorders the axes of an input of this rank, that input's axis for each of the
// output's.
std::optional<IntArray> axis_order(const Node& node, const Graph& graph, size_t rank);

// The value of a constant input of an op, with None as its default. Empty if it is computed, or is
// not what the op takes.
std::optional<Value> constant_argument(const Node& node, const Graph& graph, size_t index);

}  // namespace oarlock::graph
