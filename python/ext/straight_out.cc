#include "python/ext/straight_out.h"

#include <algorithm>

#include "cc/autograd/variable.h"
#include "cc/core/dispatch.h"
#include "cc/kernels/cpu/common/elementwise.h"
#include "python/ext/tensor_object.h"

namespace oarlock::python {
namespace {

// An integer loop can fail half-way, and `out` would then have changed.
bool is_plain_span(PyObject* object) {
  if (!object || !is_tensor(object)) return false;
  const Tensor& tensor = tensor_of(object);
  return tensor.device().is_cpu() && !tensor.is_placeholder() && !tensor.is_sparse() &&
         tensor.is_contiguous() && is_floating(tensor.dtype()) && !autograd::requires_grad(tensor);
}

// Makes the op's checks, and runs no kernel.
py::object rehearse(const OpInfo& op, const BoundArguments& arguments) {
  const ShapeOnlyGuard shape_only;
  return checked(run_op(op, arguments));
}

}  // namespace

PyObject* run_straight_into_out(const OpInfo& op, const BoundCall& call) {
  const BoundArguments& operands = call.arguments;
  if (diversions != 0 || !op.find_loop || op.outputs[0].writes >= 0 || operands.size() > 2 ||
      PyDict_GET_SIZE(call.options.ptr()) != 1) {
    return nullptr;
  }
  PyObject* given = PyDict_GetItemString(call.options.ptr(), "out");
  if (!is_plain_span(given)) return nullptr;
  const Tensor out = tensor_of(given);
  const auto is_like_out_and_apart = [&](PyObject* operand) {
    return is_plain_span(operand) && tensor_of(operand).meta() == out.meta() &&
           tensor_of(operand).storage().is_apart_from(out.storage());
  };
  if (!op.find_loop(out.dtype()) || !std::ranges::all_of(operands, is_like_out_and_apart) ||
      tensor_of(rehearse(op, operands).ptr()).meta() != out.meta()) {
    return nullptr;
  }

  static const OpInfo& write_out = op_named(OpTable::RECORDING, "oarlock.write_out_");
  py::object written = rehearse(write_out, {given, given});
  out.bump_version();
  const Tensor x = tensor_of(operands.front()), y = tensor_of(operands.back());
  {
    const LongKernelScope scope(out.numel());
    cpu::map_elements(op.find_loop, operands.size() == 1 ? cpu::Operands{x} : cpu::Operands{x, y},
                      out, cpu::Grain::kCheap);
  }
  return written.release().ptr();
}

}  // namespace oarlock::python
