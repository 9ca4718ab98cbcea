// `_C.files`: safetensors files, for `save` and `load`.

#include "cc/graph/format/files.h"

#include "cc/core/dispatch.h"
#include "cc/graph/format/safetensors.h"
#include "python/ext/casters.h"
#include "python/ext/interpreter.h"

namespace oarlock::python {
namespace {

// Taking the GIL can mean waiting for another thread, so it is not done for every piece.
constexpr size_t kBytesBetweenSignalChecks = 64 << 20;

void check_signals() {
  if (!Py_IsInitialized()) return;
  const py::gil_scoped_acquire gil;
  if (PyErr_CheckSignals() < 0) throw py::error_already_set();
}

graph::Observer stop_on_signals() {
  return [unchecked = size_t{0}](std::string_view bytes) mutable {
    if ((unchecked += bytes.size()) < kBytesBetweenSignalChecks) return;
    unchecked = 0;
    check_signals();
  };
}

// The array is aligned, and its strides are not negative. It may be read-only, as the tensor is
// only ever written to a file.
Tensor view_of_array(const py::buffer& array, DType dtype) {
  const py::buffer_info buffer = array.request();
  Shape shape, strides;
  int64_t bytes = buffer.itemsize;
  for (py::ssize_t axis = 0; axis < buffer.ndim; ++axis) {
    shape.push_back(buffer.shape[axis]);
    strides.push_back(buffer.strides[axis] / buffer.itemsize);
    bytes += (buffer.shape[axis] - 1) * buffer.strides[axis];
  }
  if (buffer.size == 0) return Tensor::empty(shape, dtype);
  using Owner = std::shared_ptr<py::object>;
  const auto release = [](void* owner) noexcept { delete static_cast<Owner*>(owner); };
  Storage storage(buffer.ptr, bytes, Device::cpu(), release, new Owner(hold(array)));
  return Tensor::from_storage(std::move(storage), dtype, shape, strides);
}

void write_tensors(const std::string& path, const py::dict& tensors, const py::dict& metadata) {
  std::vector<graph::NamedTensor> named;
  for (const auto [name, tensor] : tensors) {
    named.push_back({name.cast<std::string>(), tensor.cast<Tensor>().alias()});
  }
  graph::FileMetadata texts;
  for (const auto [key, text] : metadata) texts[key.cast<std::string>()] = text.cast<std::string>();

  const LongKernelScope release_gil;
  graph::OutputFile file(path, stop_on_signals());
  graph::write_safetensors(file, std::move(named), texts);
  file.flush();
  check_signals();  // The last moment at which Ctrl-C can keep the old file.
  file.publish();
}

graph::TensorFile read_without_gil(int descriptor, const std::string& path, Device device) {
  const LongKernelScope release_gil;
  graph::InputFile file(descriptor, path, stop_on_signals());
  try {
    return graph::read_safetensors(file, device);
  } catch (const ValueError& error) {
    OARLOCK_THROW(ValueError, path, ": ", error.what());
  }
}

py::tuple read_tensors(int descriptor, const std::string& path, Device device) {
  const graph::TensorFile content = read_without_gil(descriptor, path, device);
  py::dict tensors, metadata;
  for (const auto& [name, tensor] : content.tensors) tensors[py::str(name)] = tensor;
  for (const auto& [key, text] : content.metadata) metadata[py::str(key)] = py::str(text);
  return py::make_tuple(tensors, metadata);
}

}  // namespace

void bind_files(py::module_& module) {
  using py::arg;
  module.def("view_of_array", &view_of_array, arg("array"), arg("dtype"));
  module.def("write_tensors", &write_tensors, arg("path"), arg("tensors"), arg("metadata"));
  module.def("read_tensors", &read_tensors, arg("descriptor"), arg("path"), arg("place"));
}

}  // namespace oarlock::python
