// Rewrites of a resolved graph. They keep its writes and random numbers, and its results and
// gradients within rounding.
#pragma once

#include "cc/graph/environment.h"
#include "cc/graph/ir.h"

namespace oarlock::graph {

// Drops what no result or effect depends on, and with it any error that it would have raised.
void remove_dead_code(Graph& graph);

// Computes now what depends on constants alone, and picks the branches that constants decide.
// Tensors are made on this thread's default device, and only if nothing could write to them or keep
// them.
void fold_constants(Graph& graph, const Environment& environment, bool fold_tensors);

// Makes a product with a dequantized weight read the stored one, which changes its last bits.
void multiply_by_quantized_weights(Graph& graph, OpTable table);

// Lets a `concat` that feeds itself, in a loop or through the caller, append to memory that nothing
// else can see.
void grow_in_place(Graph& graph);
inline constexpr const char* kFusedGrow = "fused.grow";

// Lets attention and matrix products read grouped heads that were repeated for them, unrepeated.
// It leaves dead code.
void share_grouped_heads(Graph& graph);

// For runs that record gradients: joins what can be a RowProgram, whose gradient is fused too. The
// later passes work inside such a node, for when its kernel declines.
void fuse_rows(Graph& graph, const Environment& environment);
inline constexpr const char* kFusedRows = "fused.rows";

// Joins a matrix product to the bias and the activation that follow it.
void fuse_linear_layers(Graph& graph, OpTable table);
// The op that this pass would use for the graph, or null if it would change nothing.
const char* op_for_linear_layers(const Graph& graph);

// Joins element-wise ops, so that they run a tile at a time and write over dead inputs.
void fuse_elementwise(Graph& graph);

// Joins convolutions, and the batch norms, pooling and element-wise chains between them, into
// networks that keep their images channels-last. It changes how they round.
void fuse_convolutions(Graph& graph, OpTable table);

// Gives products with large weights to kernels that pack them or stream them, and joins those that
// share an input. It changes how they round. If the run `trains`, only those under `no_grad`.
void stream_weights(Graph& graph, const Environment& environment, bool trains);

// A program that is deployed without Python gives up some speed to stay near its weights' size.
inline bool spares_memory(const Environment& environment) {
  return environment.op_table() == OpTable::FORWARD;
}

// A node that tries `kernel`, and else runs `nodes`, which must agree on recording.
Node make_fused_node(std::string kind, std::vector<Node> nodes, std::vector<ValueId> inputs,
                     const std::vector<ValueId>& outputs, std::shared_ptr<const FusedKernel> kernel,
                     Graph& graph);

}  // namespace oarlock::graph
