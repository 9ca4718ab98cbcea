// `oarlock._C`: the Tensor type, the op function type, process settings, and one submodule a topic.

#include "cc/core/checking.h"
#include "cc/core/host_allocator.h"
#include "cc/core/parallel.h"
#include "cc/kernels/cpu/common/blas.h"
#include "cc/kernels/cpu/simd/isa.h"
#include "cc/ops/load_library.h"
#include "python/ext/casters.h"
#include "python/ext/interpreter.h"
#include "python/ext/op_function.h"
#include "python/ext/tracer.h"

namespace oarlock::python {

// Each is in the file of its name.
void bind_autograd(py::module_& module);
void bind_dlpack(py::module_& module);
void bind_exchange(py::module_& module);
void bind_files(py::module_& module);
void bind_graph(py::module_& module);
void bind_guards(py::module_& module);
void bind_jit(py::module_& module);
void bind_npu(py::module_& module);
void bind_distributed(py::module_& module);
void bind_observers(py::module_& module);
void bind_precision(py::module_& module);
void bind_py_layer(py::module_& module);
void bind_random(py::module_& module);
void bind_training(py::module_& module);

namespace {

PyObject* keep(py::handle object) { return object.inc_ref().ptr(); }

void register_tensor_class(const py::type& type) {
  auto* tensor = reinterpret_cast<PyTypeObject*>(type.ptr());
  OARLOCK_CHECK(PyType_IsSubtype(tensor, tensor_base_type), TypeError, "expected a TensorBase");
  python_types.tensor = reinterpret_cast<PyTypeObject*>(keep(type));
}

void register_dtypes(const py::type& type, const py::function& as_dtype) {
  for (DType dtype : kDTypes) {
    python_types.dtypes[static_cast<size_t>(dtype)] = keep(type.attr(to_string(dtype).c_str()));
  }
  python_types.as_dtype = keep(as_dtype);
}

py::dict dtype_traits(DType dtype) {
  using py::arg;
  return py::dict(arg("size") = size_of(dtype), arg("is_floating") = is_floating(dtype),
                  arg("is_integer") = is_integer(dtype), arg("computed_in") = compute_dtype(dtype),
                  arg("largest") = is_floating(dtype) ? py::cast(largest_finite(dtype))
                                                      : py::cast(highest_integer(dtype)));
}

void load_library(const std::string& path) {
  try {
    load_op_library(path);
  } catch (const Error& error) {
    throw py::import_error(error.what());
  }
}

void add_settings(py::module_& module) {
  using py::arg;
  module.def("default_device", &default_device, py::call_guard<FollowsTask>());
  module.def("set_default_device", &set_default_device, arg("place"));
  module.def("device_types", [] {
    py::list names;
    for (const std::string& name : oarlock::detail::device_type_names()) names.append(name);
    return names;
  });
  module.def("resolve_device", &resolve_device, arg("place"));
  module.def("canonical_device", [](Device device) { return to_string(device); }, arg("place"));
  module.def("num_threads", &num_threads);
  module.def("set_num_threads", &set_num_threads, arg("count"));
  module.def("simd_level", &cpu::simd_level);
  module.def("blas_description", &cpu::blas_description);
  module.def("host_memory_stats", [] {
    const HostMemoryStats stats = host_memory_stats();
    return py::dict(py::arg("in_use") = stats.in_use, py::arg("peak_in_use") = stats.peak_in_use,
                    py::arg("cached") = stats.cached);
  });
}

void add_topic(py::module_& module, const char* name, auto... bind) {
  py::module_ topic = module.def_submodule(name);
  (bind(topic), ...);
}

}  // namespace

PYBIND11_MODULE(_C, module) {
  connect_core_to_interpreter();
  add_tensor_base(module);
  add_op_function(module);
  add_settings(module);
  module.def("load_library", &load_library, py::arg("path"));
  module.def("register_tensor_class", &register_tensor_class, py::arg("cls"));
  module.def("register_dtypes", &register_dtypes, py::arg("cls"), py::arg("as_dtype"));
  module.def("dtype_traits", &dtype_traits, py::arg("dtype"));
  module.def("promote_types", &promote_types, py::arg("a"), py::arg("b"));
  module.def(
      "register_place_class", [](const py::type& type) { python_types.place = keep(type); },
      py::arg("cls"));

  add_topic(module, "guards", &bind_guards);
  add_topic(module, "tracing", &bind_tracing);
  add_topic(module, "precision", &bind_precision);
  add_topic(module, "observers", &bind_observers);
  add_topic(module, "exchange", &bind_exchange, &bind_dlpack);
  add_topic(module, "random", &bind_random);
  add_topic(module, "autograd", &bind_autograd, &bind_py_layer);
  add_topic(module, "npu", &bind_npu);
  add_topic(module, "distributed", &bind_distributed);
  add_topic(module, "files", &bind_files);
  add_topic(module, "graph", &bind_graph);
  add_topic(module, "jit", &bind_jit);
  add_topic(module, "training", &bind_training);
}

}  // namespace oarlock::python
