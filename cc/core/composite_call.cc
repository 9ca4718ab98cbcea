#include "cc/core/composite_call.h"

namespace oarlock::detail {
namespace {

using Running = CompositeCall::Running;
constinit thread_local Running running = Running::NONE;

bool shares_memory(const Tensor& a, const Tensor& b) {
  return a.is_same(b) || !a.storage().is_apart_from(b.storage());
}

}  // namespace

constinit thread_local bool calls_are_recorded = false;

void throw_no_twin(const char* op) {
  OARLOCK_THROW(Error, "a composite calls ", op, ", which has no recording form in this process; ",
                "load the backward half of its library, and call no `_intermediate` form");
}

CompositeCall::CompositeCall(std::span<const TensorArgument> inputs, bool has_effects)
    : inputs_(inputs), outer_(running) {
  for (const TensorArgument& input : inputs) {
    for (const Tensor& tensor : input.tensors) {
      OARLOCK_CHECK(tensor.defined(), ValueError, "'", input.name, "' is an undefined tensor");
    }
  }
  running = has_effects && outer_ != Running::PURE ? Running::WITH_EFFECTS : Running::PURE;
}

CompositeCall::~CompositeCall() { running = outer_; }

void CompositeCall::separate(Tensor& result, Copy copy) const {
  if (!result.defined()) return;
  for (const TensorArgument& input : inputs_) {
    for (const Tensor& tensor : input.tensors) {
      if (shares_memory(result, tensor)) result = copy(result);
    }
  }
}

void CompositeCall::separate(std::vector<Tensor>& results, Copy copy) const {
  for (Tensor& result : results) separate(result, copy);
}

void check_effects_are_declared(const char* op, const char* trait) {
  OARLOCK_CHECK(running != Running::PURE, Error, "a composite that calls ", op, " needs `", trait,
                " : true` in its entry, or a compiled program could leave it out");
}

void check_copy_needs_no_record(const Tensor& source) {
  OARLOCK_CHECK(!calls_are_recorded || running == Running::NONE || !source.autograd_state() ||
                    !is_floating(source.dtype()),
                Error, "a composite may only call ops, such as `assign` or `cast`; the helpers of ",
                "cc/core/copy.h would lose the gradient");
}

void check_result_fits(const Tensor& target, const Tensor& result) {
  const ShapeOnlyGuard no_allocation;
  const TensorArgument inputs[] = {{"target", target}, {"result", result}};
  OpCall(inputs).in_place_output(target, result.meta());
}

}  // namespace oarlock::detail
