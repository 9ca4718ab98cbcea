#include "python/ext/tensor_operators.h"

#include <algorithm>

#include "python/ext/arguments.h"
#include "python/ext/interpreter.h"
#include "python/ext/op_call.h"
#include "python/ext/tensor_object.h"
#include "python/ext/tracer.h"

namespace oarlock::python {
namespace {

template <size_t N>
struct OpName {
  constexpr OpName(const char (&name)[N]) { std::copy_n(name, N, text); }
  char text[N];
};

// Anything else gets its chance through its own reflected method.
bool is_operand(PyObject* object) {
  if (is_tensor(object) || is_number(object) || is_array(object)) return true;
  // The tracer's run-time numbers claim their type through `__class__`.
  return tracing() && (py::isinstance(object, reinterpret_cast<PyObject*>(&PyLong_Type)) ||
                       py::isinstance(object, reinterpret_cast<PyObject*>(&PyFloat_Type)));
}

PyObject* call_operator(const OpInfo*& op, const char* name, PyObject* x, PyObject* y) {
  return guarded([&] {
    if (!is_operand(x) || (y && !is_operand(y))) Py_RETURN_NOTIMPLEMENTED;
    if (!op) op = &op_named(OpTable::RECORDING, name);
    BoundArguments arguments(op->arguments.size());
    arguments[0] = x;
    if (y) arguments[1] = y;
    return call_op(*op, arguments);
  });
}

template <OpName name>
PyObject* binary(PyObject* x, PyObject* y) {
  static const OpInfo* op = nullptr;
  return call_operator(op, name.text, x, y);
}

template <OpName name>
PyObject* unary(PyObject* x) {
  return binary<name>(x, nullptr);
}

PyObject* power(PyObject* x, PyObject* y, PyObject* modulus) {
  if (modulus != Py_None) Py_RETURN_NOTIMPLEMENTED;
  return binary<"pow">(x, y);
}

PyObject* compare(PyObject* x, PyObject* y, int comparison) {
  static_assert(Py_LT == 0 && Py_LE == 1 && Py_EQ == 2 && Py_NE == 3 && Py_GT == 4 && Py_GE == 5);
  constexpr binaryfunc kComparisons[] = {&binary<"less_than">,    &binary<"less_equal">,
                                         &binary<"equal">,        &binary<"not_equal">,
                                         &binary<"greater_than">, &binary<"greater_equal">};
  return kComparisons[comparison](x, y);
}

}  // namespace

std::vector<PyType_Slot> tensor_operator_slots() {
  return {
      slot(Py_nb_add, &binary<"add">),
      slot(Py_nb_subtract, &binary<"subtract">),
      slot(Py_nb_multiply, &binary<"multiply">),
      slot(Py_nb_true_divide, &binary<"divide">),
      slot(Py_nb_floor_divide, &binary<"floor_divide">),
      slot(Py_nb_remainder, &binary<"remainder">),
      slot(Py_nb_matrix_multiply, &binary<"matmul">),
      slot(Py_nb_and, &binary<"bitwise_and">),
      slot(Py_nb_or, &binary<"bitwise_or">),
      slot(Py_nb_xor, &binary<"bitwise_xor">),
      slot(Py_nb_power, &power),
      slot(Py_nb_negative, &unary<"neg">),
      slot(Py_nb_absolute, &unary<"abs">),
      slot(Py_nb_invert, &unary<"bitwise_not">),
      slot(Py_tp_richcompare, &compare),
  };
}

}  // namespace oarlock::python
