#include "cc/graph/program.h"

#include "cc/graph/executor/plan.h"
#include "cc/graph/passes/passes.h"

namespace oarlock::graph {

Program::Program(Graph graph, const Environment& environment, bool optimize)
    : source_(std::move(graph)), environment_(environment), optimize_(optimize) {
  resolve(source_, environment.op_table());
}

Program::~Program() {
  for (const auto& plan : plans_) delete plan.load();
}

const Graph& Program::optimized() const { return plan().graph(); }

const Plan& Program::plan() const {
  const bool on_cpu = default_device().is_cpu();
  const Plan* plan = plans_[on_cpu].load(std::memory_order_acquire);
  if (plan) [[likely]]
    return *plan;

  // Threads may race here. A lock could deadlock, since folding may give up Python's and retake it.
  Graph graph = source_;
  if (optimize_) {
    remove_dead_code(graph);
    fold_constants(graph, environment_, /*fold_tensors=*/on_cpu);
    multiply_by_quantized_weights(graph, environment_.op_table());
    remove_dead_code(graph);
    grow_in_place(graph);
    share_grouped_heads(graph);
    remove_dead_code(graph);
    fuse_linear_layers(graph, environment_.op_table());
    fuse_elementwise(graph);
  }
  auto made = std::make_unique<const Plan>(std::move(graph));
  return plans_[on_cpu].compare_exchange_strong(plan, made.get()) ? *made.release() : *plan;
}

std::vector<Datum> Program::run(std::span<Datum> inputs, const Location** failed_at) const {
  const Node* failed = nullptr;
  try {
    try {
      return plan().run(inputs, environment_, failed);
    } catch (Error& error) {
      if (failed) add_location(error, *failed);
      throw;
    }
  } catch (...) {
    if (failed && failed_at) *failed_at = failed->location.get();
    throw;
  }
}

}  // namespace oarlock::graph
