#include "python/ext/tracer.h"

#include <utility>

#include "cc/core/dispatch.h"
#include "python/ext/casters.h"
#include "python/ext/interpreter.h"
#include "python/ext/op_call.h"

namespace oarlock::python {
namespace {

py::object exchange_tracer(const py::object& tracer) {
  PyObject* previous =
      std::exchange(thread_tracer, tracer.is_none() ? nullptr : tracer.inc_ref().ptr());
  count_diversion(previous != nullptr, tracing());
  return previous ? py::reinterpret_steal<py::object>(previous) : py::none();
}

class TracerPause {
 public:
  TracerPause() : tracer_(exchange_tracer(py::none())) {}
  TracerPause(const TracerPause&) = delete;
  TracerPause& operator=(const TracerPause&) = delete;
  ~TracerPause() { exchange_tracer(tracer_); }

  const py::object& tracer() const { return tracer_; }

 private:
  py::object tracer_;
};

py::object ask(const char* method, const py::args& arguments) {
  const TracerPause pause;
  return checked(PyObject_Call(pause.tracer().attr(method).ptr(), arguments.ptr(), nullptr));
}

Tensor make_placeholder(const py::iterable& sizes, DType dtype, Device device) {
  Shape shape;
  for (py::handle size : sizes)
    shape.push_back(size.is_none() ? kUnknownDim : size.cast<int64_t>());
  return Tensor::placeholder({shape, dtype}, resolve_device(device));
}

py::object infer(std::string_view name, const py::tuple& given) {
  const OpInfo& op = op_named(OpTable::FORWARD, name);
  OARLOCK_CHECK(given.size() <= op.arguments.size(), TypeError, name, " takes ",
                op.arguments.size(), " arguments, got ", given.size());
  BoundArguments arguments(op.arguments.size());
  for (size_t i = 0; i < given.size(); ++i) arguments[i] = given[i].ptr();
  const TracerPause pause;
  const ShapeOnlyGuard shape_only;
  py::object result = checked(run_op(op, arguments));
  return op.outputs.size() == 1 ? py::make_tuple(result) : result;
}

py::object index_or_none(int index) { return index < 0 ? py::object(py::none()) : py::int_(index); }

py::dict op_schema(std::string_view name) {
  using namespace py::literals;
  constexpr const char* kTypes[] = {"TENSOR", "TENSOR_LIST", "BOOL",     "INT",
                                    "FLOAT",  "SCALAR",      "INT_LIST", "SCALAR_LIST",
                                    "STRING", "STRING_LIST", "DTYPE",    "PLACE"};
  const OpInfo& op = op_named(OpTable::FORWARD, name);
  py::list arguments;
  for (const ArgumentInfo& argument : op.arguments) {
    const Value fallback = argument.default_value ? argument.default_value() : Value();
    py::list dtypes;
    for (const DType dtype : kDTypes) {
      if (argument.dtypes.contains(dtype)) dtypes.append(checked(from_dtype(dtype)));
    }
    arguments.append(py::dict("name"_a = argument.name,
                              "type"_a = kTypes[static_cast<size_t>(argument.type)],
                              "optional"_a = argument.optional, "promoted"_a = argument.promoted,
                              "has_default"_a = argument.default_value != nullptr,
                              "default"_a = checked(from_value(fallback)), "dtypes"_a = dtypes));
  }
  py::list outputs;
  for (const OutputInfo& output : op.outputs) {
    outputs.append(py::dict("name"_a = output.name, "is_list"_a = output.is_list,
                            "writes"_a = index_or_none(output.writes),
                            "views"_a = index_or_none(output.views)));
  }
  return py::dict("arguments"_a = arguments, "outputs"_a = outputs, "random"_a = op.random,
                  "side_effects"_a = op.side_effects, "element_wise"_a = op.find_loop != nullptr,
                  "formula"_a = op.formula);
}

py::list op_names() {
  py::list names;
  for (const OpInfo* op : all_ops(OpTable::FORWARD)) names.append(op->name);
  return names;
}

}  // namespace

py::object ask_tracer(const char* method, std::initializer_list<py::handle> arguments) {
  py::tuple packed(arguments.size());
  size_t position = 0;
  for (py::handle argument : arguments) packed[position++] = argument;
  return ask(method, packed);
}

py::object announce_read(py::handle tensor, const char* what) {
  return tracing() ? ask_tracer("read", {tensor, py::str(what)}) : py::none();
}

void announce(std::span<const Tensor> tensors, const char* action) {
  if (!tracing()) return;
  for (const Tensor& tensor : tensors) announce_read(py::cast(tensor), action);
}

void bind_tracing(py::module_& module) {
  using py::arg;
  py::class_<UnknownNumber>(module, "UnknownNumber")
      .def(py::init<DType>(), arg("dtype"))
      .def_readonly("dtype", &UnknownNumber::dtype);
  module.attr("UnknownValueError") = py::handle(unknown_value_error());
  module.def("set_tracer", &exchange_tracer, arg("tracer"));
  module.def("get_tracer", [] {
    return py::reinterpret_borrow<py::object>(tracing() ? thread_tracer : Py_None);
  });
  module.def("ask", &ask, arg("method"));
  module.def("announce_read", &announce_read, arg("tensor"), arg("what"));
  module.def("placeholder", &make_placeholder, arg("shape"), arg("dtype"), arg("place"));
  module.def("infer", &infer, arg("name"), arg("arguments"));
  module.def("op_schema", &op_schema, arg("name"));
  module.def("op_names", &op_names);
}

}  // namespace oarlock::python
