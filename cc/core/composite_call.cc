#include "cc/core/composite_call.h"

namespace oarlock::detail {
namespace {

constinit thread_local bool in_pure_composite = false;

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
    : inputs_(inputs), was_pure_(in_pure_composite) {
  for (const TensorArgument& input : inputs) {
    for (const Tensor& tensor : input.tensors) {
      OARLOCK_CHECK(tensor.defined(), ValueError, "'", input.name, "' is an undefined tensor");
    }
  }
  in_pure_composite = was_pure_ || !has_effects;
}

CompositeCall::~CompositeCall() { in_pure_composite = was_pure_; }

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
  OARLOCK_CHECK(!in_pure_composite, Error, "a composite that calls ", op, " needs `", trait,
                " : true` in its entry, or a compiled program could leave it out");
}

void check_result_fits(const Tensor& target, const Tensor& result) {
  const ShapeOnlyGuard no_allocation;
  const TensorArgument inputs[] = {{"target", target}, {"result", result}};
  OpCall(inputs).in_place_output(target, result.meta());
}

}  // namespace oarlock::detail
