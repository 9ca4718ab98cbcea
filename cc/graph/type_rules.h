// The types of one node's outputs, from those of its inputs. Only type_inference.cc needs these.
#pragma once

#include <span>
#include <vector>

#include "cc/graph/types.h"

namespace oarlock::graph {

// `types` is indexed by value. Sizes that no input has a name for are left without one.
std::vector<Type> types_from_op(const Graph& graph, const Node& node, std::span<const Type> types);
std::vector<Type> types_from_primitive(const Graph& graph, const Node& node,
                                       std::span<const Type> types);

}  // namespace oarlock::graph
