// Runs aclnn operators on the current device and stream.
//
//   OARLOCK_ACLNN_OPERATOR(Hardshrink, Tensor, Scalar, Tensor);  // Unless operators.h has it.
//
//   void shrink(const Tensor& x, double threshold, Tensor* out) {
//     oarlock::npu::run(kHardshrink, x, threshold, *out);
//   }
//
// | aclnn's parameter | Declared as                                                   |
// | aclTensor*        | Tensor, which is null if it is undefined                      |
// | aclTensorList*    | aclnn::TensorList                                             |
// | aclScalar*        | Scalar                                                        |
// | aclIntArray*      | IntArray, or std::optional<IntArray> if it may be null        |
// | aclBoolArray*     | aclnn::OutputMask                                             |
// | aclDataType       | DType                                                         |
// | char*, a number   | const char*, and exactly the type of number that CANN declares |
#pragma once

#include <type_traits>

#include "cc/npu/adapter/operators.h"
#include "cc/npu/stream.h"

namespace oarlock::npu {

// A kernel throws this to leave its call to the CPU, which it may do until it has changed a tensor
// that is updated in place. The message says why.
struct Declined : Error {
  using Error::Error;
};

namespace internal {

class Launch {
 public:
  Launch();
  aclnn::Call& call() { return call_; }
  void queue();
  [[noreturn]] void throw_declined() const;

 private:
  NPUStream stream_;
  ContextScope context_;
  aclnn::Call call_;
};

}  // namespace internal

// Queues the operator. Throws Declined, having done nothing, if this CANN lacks it or refuses these
// arguments.
template <class... Parameters>
[[gnu::noinline]] void run(const aclnn::Operator<Parameters...>& op,
                           const std::type_identity_t<Parameters>&... arguments) {
  internal::Launch launch;
  if (!launch.call().plan(op, arguments...)) launch.throw_declined();
  launch.queue();
}

// The same, for a caller that has another way: it returns false in place of throwing Declined.
template <class... Parameters>
[[nodiscard]] bool launch(const aclnn::Operator<Parameters...>& op,
                          const std::type_identity_t<Parameters>&... arguments) {
  internal::Launch launch;
  if (!launch.call().plan(op, arguments...)) return false;
  launch.queue();
  return true;
}

}  // namespace oarlock::npu
