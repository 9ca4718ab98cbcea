// `_C.graph`: compiling, running, saving and loading programs.

#include "cc/core/dispatch.h"
#include "cc/graph/format/files.h"
#include "cc/graph/saved_program.h"
#include "python/ext/casters.h"
#include "python/ext/graph_data.h"
#include "python/ext/interpreter.h"
#include "python/ext/settings.h"

// It needs Python.h first.
#include <frameobject.h>

namespace oarlock::python {
namespace {

using graph::Datum;

// Its `__dict__` holds the objects that it borrows, where the cycle collector can see them.
struct CompiledProgram {
  CompiledProgram(Lowered& lowered, bool optimize)
      : program(std::move(lowered.graph), python_environment(), optimize),
        captured(std::move(lowered.captured)),
        locations(std::move(lowered.locations)) {}

  graph::Program program;
  TensorObjects captured;
  LocationObjects locations;
};

// Makes the user's line the innermost entry in the traceback of the exception being raised. The
// entry's global `__location__` tells apart the nodes of one line.
void add_to_traceback(const graph::Location& location, const CompiledProgram* compiled) {
  py::object frame;
  {
    const py::error_scope pending;
    const auto code = py::reinterpret_steal<py::object>(reinterpret_cast<PyObject*>(
        PyCode_NewEmpty(location.file.c_str(), location.function.c_str(), location.line)));
    if (!code) return;
    py::dict globals;
    if (compiled && compiled->locations.contains(&location)) {
      globals["__location__"] = compiled->locations.at(&location);
    }
    frame = py::reinterpret_steal<py::object>(reinterpret_cast<PyObject*>(PyFrame_New(
        PyThreadState_Get(), reinterpret_cast<PyCodeObject*>(code.ptr()), globals.ptr(), nullptr)));
  }
  if (frame) PyTraceBack_Here(reinterpret_cast<PyFrameObject*>(frame.ptr()));
}

template <class Run>
py::tuple call(PyObject* arguments, const CompiledProgram* compiled, const Run& run) {
  const std::span<PyObject* const> objects(PySequence_Fast_ITEMS(arguments),
                                           PyTuple_GET_SIZE(arguments));
  std::vector<Datum> inputs, results;
  inputs.reserve(objects.size());
  for (PyObject* object : objects) {
    if (is_tensor(object))
      inputs.emplace_back(tensor_of(object));
    else
      inputs.push_back(to_datum(object));
  }
  const graph::Location* failed_at = nullptr;
  try {
    const LentSetting recording(gradient_setting());
    results = run(inputs, &failed_at);
  } catch (const std::exception&) {
    raise_current_exception();
    if (failed_at) add_to_traceback(*failed_at, compiled);
    throw py::error_already_set();
  }
  ResultConverter converter(objects, compiled ? &compiled->captured : nullptr);
  py::tuple outputs(results.size());
  for (size_t i = 0; i < results.size(); ++i) {
    PyTuple_SET_ITEM(outputs.ptr(), i, converter.convert(results[i]).release().ptr());
  }
  return outputs;
}

// A slot of the C API, since pybind11's dispatch would cost more than a small program.
PyObject* call_compiled(PyObject* object, PyObject* arguments, PyObject* keywords) {
  return guarded([&] {
    OARLOCK_CHECK(!keywords || PyDict_GET_SIZE(keywords) == 0, TypeError,
                  "a program takes its inputs by position");
    const auto& self = py::handle(object).cast<const CompiledProgram&>();
    const auto run = [&](auto& inputs, auto at) { return self.program.run(inputs, at); };
    return call(arguments, &self, run).release().ptr();
  });
}

py::tuple call_saved(const graph::SavedProgram& self, const py::args& arguments) {
  return call(arguments.ptr(), nullptr,
              [&](auto& inputs, auto at) { return self.call(inputs, at); });
}

// An instance that Python made by itself would have no program in it.
void forbid_construction(PyHeapTypeObject* type) {
  type->ht_type.tp_flags |= Py_TPFLAGS_DISALLOW_INSTANTIATION;
}

void set_up_program_type(PyHeapTypeObject* type) {
  forbid_construction(type);
  type->ht_type.tp_call = &call_compiled;
}

py::object compile(py::handle main, const py::type& value_class, bool optimize,
                   const py::list& inputs) {
  Lowered lowered = lower(main, value_class, inputs);
  py::object program = py::cast(std::make_unique<CompiledProgram>(lowered, optimize));
  program.attr("_borrowed") = py::make_tuple(py::tuple(lowered.tensors), lowered.objects);
  return program;
}

py::object captured_tensors(const py::object& self) { return self.attr("_borrowed")[py::int_(0)]; }

void save(const CompiledProgram& self, const std::string& path, const py::list& inputs,
          const py::list& outputs, const std::string& nesting, const py::list& weights,
          Device device) {
  graph::Signature signature{.nesting = nesting, .device = resolve_device(device)};
  for (const py::handle entry : inputs) {
    const auto [name, dtype, sizes] = entry.cast<std::tuple<py::str, DType, py::list>>();
    Shape shape;
    for (const py::handle size : sizes) {
      shape.push_back(size.is_none() ? kUnknownDim : size.cast<int64_t>());
    }
    signature.inputs.push_back({text_of(name), {shape, dtype}});
  }
  for (const py::handle name : outputs) signature.outputs.push_back(text_of(name));
  for (const py::handle entry : weights) {
    const auto [name, role, tensor] = entry.cast<std::tuple<py::str, py::str, Tensor>>();
    signature.weights.push_back({text_of(name), text_of(role), tensor});
  }
  graph::write_program(path, {self.program.source(), std::move(signature)});
}

std::unique_ptr<graph::SavedProgram> load(const std::string& path, Device device) {
  const LongKernelScope release_gil;
  return std::make_unique<graph::SavedProgram>(path, device, python_environment());
}

std::unique_ptr<graph::SavedProgram> with_weights(const graph::SavedProgram& self,
                                                  const py::list& weights) {
  graph::ProgramFile file{self.program().source(), self.signature()};
  OARLOCK_CHECK(weights.size() == file.signature.weights.size(), ValueError,
                "with_weights needs one tensor for each weight");
  std::unordered_map<const void*, Tensor> replacements;
  for (size_t i = 0; i < weights.size(); ++i) {
    Tensor& weight = file.signature.weights[i].tensor;
    const auto replacement = weights[i].cast<Tensor>();
    replacements[weight.identity()] = replacement;
    weight = replacement;
  }
  for (graph::ValueInfo& value : file.graph.values) {
    if (const Tensor* weight = value.constant ? value.constant->as<Tensor>() : nullptr) {
      value.constant = std::make_shared<const Datum>(replacements.at(weight->identity()));
    }
  }
  return std::make_unique<graph::SavedProgram>(std::move(file), python_environment());
}

py::dict describe(const graph::SavedProgram& self) {
  const graph::Signature& signature = self.signature();
  py::list inputs, weights;
  for (const auto& [name, meta] : signature.inputs) {
    inputs.append(py::make_tuple(name, meta.dtype, meta.shape));
  }
  for (const auto& [name, role, tensor] : signature.weights) {
    weights.append(py::make_tuple(name, role, tensor));
  }
  return py::dict(py::arg("inputs") = inputs, py::arg("weights") = weights,
                  py::arg("output_count") = signature.outputs.size(),
                  py::arg("nesting") = signature.nesting);
}

void translate_file_error(std::exception_ptr exception) {
  try {
    std::rethrow_exception(exception);
  } catch (const graph::FileError& error) {
    errno = error.code;
    PyErr_SetFromErrnoWithFilename(PyExc_OSError, error.path.c_str());
  }
}

}  // namespace

void bind_graph(py::module_& module) {
  using py::arg;
  py::register_local_exception_translator(&translate_file_error);
  module.attr("UNDEFINED") = undefined_object();

  py::class_<CompiledProgram>(module, "Program", py::dynamic_attr(), py::is_final(),
                              py::custom_type_setup(&set_up_program_type))
      .def("__str__",
           [](const CompiledProgram& self) { return to_string(self.program.optimized()); })
      .def("source", [](const CompiledProgram& self) { return to_string(self.program.source()); })
      .def("captured_tensors", &captured_tensors)
      .def("save", &save, arg("path"), arg("inputs"), arg("outputs"), arg("nesting"),
           arg("weights"), arg("device"));
  module.def("compile", &compile, arg("main"), arg("value_class"), arg("optimize"), arg("inputs"));
  bind_parts(module);
  bind_types(module);

  py::class_<graph::SavedProgram>(module, "SavedProgram", py::is_final(),
                                  py::custom_type_setup(&forbid_construction))
      .def("__call__", &call_saved)
      .def("__str__",
           [](const graph::SavedProgram& self) { return to_string(self.program().source()); })
      .def("describe", &describe)
      .def("reset_state", &graph::SavedProgram::reset_state)
      .def("with_weights", &with_weights, arg("weights"));
  module.def("load", &load, arg("path"), arg("device"));
}

}  // namespace oarlock::python
