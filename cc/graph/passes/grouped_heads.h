// Kernels for nodes that read a tensor of rank 4 whose heads have each been repeated. They read the
// tensor from before the repetition instead.
#pragma once

#include <memory>
#include <vector>

#include "cc/graph/ir.h"

namespace oarlock::graph {

// The nodes that make such a tensor, each from the one before. The first repeats: it is
// `repeat_interleave`, or `tile` followed by a merging of axes, or that merging alone, of a view
// that was expanded. The rest reorder axes.
using Repetition = std::vector<Node>;

// `inputs` are those of the fused node: all that the nodes read and do not make.
struct GroupedNodes {
  const Graph& graph;
  const std::vector<ValueId>& inputs;
  const Node& reader;
  const std::vector<Repetition>& repetitions;
};

// For attention, with the repetitions of its key and its value.
std::shared_ptr<const FusedKernel> grouped_attention_kernel(const GroupedNodes& nodes);
// For `matmul`, with that of its right operand. Its left one is not transposed.
std::shared_ptr<const FusedKernel> grouped_product_kernel(const GroupedNodes& nodes);
// For `tensor.dim`.
std::shared_ptr<const FusedKernel> grouped_size_kernel(const GroupedNodes& nodes);

}  // namespace oarlock::graph
