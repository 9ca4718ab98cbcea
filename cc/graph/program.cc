#include "cc/graph/program.h"

#include <algorithm>

#include "cc/core/op_observer.h"
#include "cc/graph/executor/plan.h"
#include "cc/graph/passes/passes.h"
#include "cc/graph/types.h"

namespace oarlock::graph {

Program::Program(Graph graph, const Environment& environment, bool optimize)
    : source_(std::move(graph)), environment_(environment), optimize_(optimize) {
  resolve(source_, environment.op_table());
  captured_ = declare_captured(source_);
}

Program::~Program() {
  for (const auto& plans : plans_) {
    for (const auto& plan : plans) delete plan.load();
  }
}

const Graph& Program::optimized() const {
  return plan(!meets_declarations({}) ? kUntyped : trained_last_ ? kTraining : kTyped).graph();
}

bool Program::meets_declarations(std::span<const Datum> inputs) const {
  for (size_t i = 0; i < std::min(inputs.size(), source_.main.params.size()); ++i) {
    const Type* declared = source_.values[source_.main.params[i]].declared.get();
    if (declared && !declared->admits(inputs[i])) return false;
  }
  return std::ranges::all_of(captured_, [&](ValueId value) {
    return source_.values[value].declared->admits(*source_.constant(value));
  });
}

// An observer is shown the ops in their order, which the plan for training changes.
bool Program::trains(std::span<const Datum> inputs) const {
  if (!environment_.recording() || op_observer()) return false;
  const auto needs_gradient = [&](const Datum& datum) {
    return datum.as<Tensor>() && environment_.requires_grad(*datum.as<Tensor>());
  };
  return std::ranges::any_of(inputs, needs_gradient) ||
         std::ranges::any_of(
             captured_, [&](ValueId value) { return needs_gradient(*source_.constant(value)); });
}

const Plan& Program::plan(Purpose purpose) const {
  const bool on_cpu = default_device().is_cpu();
  std::atomic<const Plan*>& stored = plans_[on_cpu][purpose];
  const Plan* plan = stored.load(std::memory_order_acquire);
  if (plan) [[likely]]
    return *plan;

  // Threads may race here. A lock could deadlock, since folding may give up Python's and retake it.
  Graph graph = source_;
  for (ValueInfo& value : graph.values) {
    if (value.declared && purpose == kUntyped) value.declared = std::make_shared<const Type>();
  }
  if (optimize_) {
    remove_dead_code(graph);
    fold_constants(graph, environment_, /*fold_tensors=*/on_cpu);
    multiply_by_quantized_weights(graph, environment_.op_table());
    remove_dead_code(graph);
    grow_in_place(graph);
    share_grouped_heads(graph);
    remove_dead_code(graph);
    if (purpose == kTraining) fuse_rows(graph, environment_);
    fuse_linear_layers(graph, environment_.op_table());
    fuse_elementwise(graph);
    fuse_convolutions(graph, environment_.op_table());
    stream_weights(graph, environment_, purpose == kTraining);
  }
  auto made = std::make_unique<const Plan>(std::move(graph));
  return stored.compare_exchange_strong(plan, made.get()) ? *made.release() : *plan;
}

std::vector<Datum> Program::run(std::span<Datum> inputs, const Location** failed_at) const {
  const Node* failed = nullptr;
  try {
    try {
      const Purpose purpose = !meets_declarations(inputs) ? kUntyped
                              : trains(inputs)            ? kTraining
                                                          : kTyped;
      trained_last_.store(purpose == kTraining, std::memory_order_relaxed);
      return plan(purpose).run(inputs, environment_, failed);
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
