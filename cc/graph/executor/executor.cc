#include <type_traits>

#include "cc/core/op_observer.h"
#include "cc/graph/executor/plan.h"
#include "cc/graph/executor/primitives.h"

namespace oarlock::graph {
namespace {

class RecordingScope {
 public:
  RecordingScope(const Environment& environment, bool recording)
      : environment_(environment), previous_(environment.recording()) {
    environment.set_recording(recording);
  }
  RecordingScope(const RecordingScope&) = delete;
  RecordingScope& operator=(const RecordingScope&) = delete;
  ~RecordingScope() { environment_.set_recording(previous_); }

 private:
  const Environment& environment_;
  bool previous_;
};

bool is_tensor_arithmetic(const Call& call) {
  bool has_tensor = false;
  for (size_t i = 0; i < call.inputs.size(); ++i) {
    if (call.input(i).as<Tensor>())
      has_tensor = true;
    else if (!call.input(i).as<Scalar>())
      return false;
  }
  return has_tensor;
}

void gather_tensors(const Datum& datum, std::vector<Tensor>& tensors) {
  if (const auto* tensor = datum.as<Tensor>()) tensors.push_back(*tensor);
  if (!datum.as_list()) return;
  for (const Datum& item : *datum.as_list()) gather_tensors(item, tensors);
}

// The two ways to run a step that computes tensors. The executor is compiled for each.
struct Unobserved {
  static bool needs_each_op() { return false; }
  void operator()(const Node&, const Call&, const auto& work) const { work(); }
};
struct Observed {
  bool needs_each_op() const { return observer.needs_each_op(); }
  void operator()(const Node& node, const Call& call, const std::function<void()>& work) const {
    ObservedOp op{.name = node.op ? std::string_view(node.op->name) : node.kind,
                  .phase = ObservedOp::Phase::PROGRAM,
                  .origin = node.location ? to_string(*node.location) : ""};
    for (size_t i = 0; i < call.inputs.size(); ++i) {
      gather_tensors(call.input(i), op.inputs);
      if (const auto* number = call.input(i).as<Scalar>()) op.numbers.push_back(*number);
    }
    op.run = [&] {
      work();
      std::vector<Tensor> outputs;
      for (size_t i = 0; i < call.outputs.size(); ++i) gather_tensors(call.output(i), outputs);
      return outputs;
    };
    observer.observe(op);
  }

  OpObserver& observer;
};

// One run of a plan. All that changes is in here, so threads can share the plan.
template <class Compute>
class Executor {
 public:
  Executor(Slot slot_count, const Environment& environment, const Node*& current, Compute compute)
      : slots_(slot_count), environment_(environment), current_(current), compute_(compute) {}

  std::vector<Datum> run_main(const Routine& main, std::span<Datum> inputs) {
    for (size_t i = 0; i < inputs.size(); ++i) slots_[main.params[i]].fill_from(inputs[i]);
    run(main);
    current_ = nullptr;
    std::vector<Datum> results(main.results.size());
    for (size_t i = 0; i < results.size(); ++i) main.results[i].give_to(results[i], slots_.data());
    return results;
  }

 private:
  void run(const Routine& routine) {
    free(routine.free_at_start);
    for (const Step& step : routine.steps) {
      current_ = step.node;
      if (checks_each_node_) [[unlikely]]
        environment_.check_interrupt();
      if (step.node->record) [[unlikely]] {
        const RecordingScope scope(environment_, *step.node->record);
        run(step);
      } else {
        run(step);
      }
      free(step.free_after);
    }
  }

  void run(const Step& step) {
    const Call call{step.inputs, step.outputs, slots_.data(), environment_};
    switch (step.node->form) {
      case Form::OP:
        return compute_(*step.node, call, [&] { step.op.run(call); });
      case Form::PRIMITIVE:
        return run_primitive(step, call);
      case Form::IF:
        return run_once(step.routines[call.input(0).truth() ? 0 : 1], call);
      case Form::WHILE:
        return run_loop(step, call);
      case Form::FUSED:
        return run_fused(step, call);
    }
  }

  void run_fused(const Step& step, const Call& call) {
    const FusedKernel& kernel = *step.node->kernel;
    const Routine& separate = step.routines[0];
    if (must_record(call)) {
      // An observer is shown the ops whose gradients it will see.
      if (std::is_same_v<Compute, Observed> || !kernel.try_record(call)) run_once(separate, call);
    } else if (compute_.needs_each_op()) {
      run_once(separate, call);
    } else {
      compute_(*step.node, call, [&] {
        if (!kernel.try_run(call)) run_once(separate, call);
      });
    }
  }

  void run_primitive(const Step& step, const Call& call) const {
    const Primitive& primitive = *step.node->primitive;
    if (!primitive.tensor_op || !is_tensor_arithmetic(call)) return primitive.run(call);
    OARLOCK_CHECK(step.op, NotImplementedError, "this runner was built without the op '",
                  primitive.tensor_op, "'");
    compute_(*step.node, call, [&] { step.op.run(call); });
  }

  void run_once(const Routine& routine, const Call& call) {
    run(routine);
    take_results(routine, 0, call);
  }

  // Between rounds the carried values wait in the outputs, since a round may permute them.
  void run_loop(const Step& step, const Call& call) {
    const Routine& body = step.routines[0];
    bool again = call.input(0).truth();
    for (size_t i = 0; i < call.outputs.size(); ++i) call.output(i) = call.take(i + 1);
    while (again) {
      environment_.check_interrupt();
      for (size_t i = 0; i < call.outputs.size(); ++i) {
        slots_[body.params[i]].fill_from(call.output(i));
      }
      run(body);
      current_ = step.node;
      again = body.results[0].read(call.slots).truth();
      take_results(body, 1, call);
    }
  }

  void take_results(const Routine& routine, size_t first, const Call& call) {
    for (size_t i = 0; i < call.outputs.size(); ++i) {
      routine.results[first + i].give_to(call.output(i), call.slots);
    }
    free(routine.free_at_end);
  }

  bool must_record(const Call& call) const {
    if (!environment_.recording()) return false;
    for (size_t i = 0; i < call.inputs.size(); ++i) {
      const auto* tensor = call.input(i).as<Tensor>();
      if (tensor && environment_.requires_grad(*tensor)) return true;
    }
    return false;
  }

  void free(const std::vector<Slot>& slots) {
    for (const Slot slot : slots) slots_[slot].clear();
  }

  std::vector<Datum> slots_;
  const Environment& environment_;
  const bool checks_each_node_ = environment_.checks_before_each_node();
  const Node*& current_;
  [[no_unique_address]] Compute compute_;
};

}  // namespace

std::vector<Datum> Plan::run(std::span<Datum> inputs, const Environment& environment,
                             const Node*& failed) const {
  OARLOCK_CHECK(inputs.size() == main_.params.size(), TypeError, "the program takes ",
                main_.params.size(), " inputs, but got ", inputs.size());
  if (OpObserver* observer = op_observer()) [[unlikely]] {
    return Executor(slot_count_, environment, failed, Observed{*observer}).run_main(main_, inputs);
  }
  return Executor(slot_count_, environment, failed, Unobserved()).run_main(main_, inputs);
}

}  // namespace oarlock::graph
