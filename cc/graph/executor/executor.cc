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

// One run of a plan. All that changes is in here, so threads can share the plan.
class Executor {
 public:
  Executor(Slot slot_count, const Environment& environment, const Node*& current)
      : slots_(slot_count), environment_(environment), current_(current) {}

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
        return step.op.run(call);
      case Form::PRIMITIVE:
        return run_primitive(step, call);
      case Form::IF:
        return run_once(step.routines[call.input(0).truth() ? 0 : 1], call);
      case Form::WHILE:
        return run_loop(step, call);
      case Form::FUSED:
        if (must_record(call) || !step.node->kernel->try_run(call))
          run_once(step.routines[0], call);
    }
  }

  static void run_primitive(const Step& step, const Call& call) {
    const Primitive& primitive = *step.node->primitive;
    if (!primitive.tensor_op || !is_tensor_arithmetic(call)) return primitive.run(call);
    OARLOCK_CHECK(step.op, NotImplementedError, "this runner was built without the op '",
                  primitive.tensor_op, "'");
    step.op.run(call);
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
  const Node*& current_;
};

}  // namespace

std::vector<Datum> Plan::run(std::span<Datum> inputs, const Environment& environment,
                             const Node*& failed) const {
  OARLOCK_CHECK(inputs.size() == main_.params.size(), TypeError, "the program takes ",
                main_.params.size(), " inputs, but got ", inputs.size());
  return Executor(slot_count_, environment, failed).run_main(main_, inputs);
}

}  // namespace oarlock::graph
