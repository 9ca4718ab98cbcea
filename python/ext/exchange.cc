// `_C.exchange`: elements into and out of tensors, unrecorded. See also dlpack.cc.

#include <cstring>

#include "cc/core/checking.h"
#include "cc/core/copy.h"
#include "cc/core/dispatch.h"
#include "python/ext/casters.h"

namespace oarlock::python {
namespace {

// Contiguous memory that a Python object lends.
class Buffer {
 public:
  Buffer(py::handle owner, int flags) {
    if (PyObject_GetBuffer(owner.ptr(), &view_, flags) < 0) throw py::error_already_set();
  }
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  ~Buffer() { PyBuffer_Release(&view_); }

  void* data() const { return view_.buf; }
  void check_holds(const TensorMeta& meta) const {
    const int64_t bytes = multiply_dims(meta.numel(), static_cast<int64_t>(size_of(meta.dtype)));
    OARLOCK_CHECK(view_.len == bytes, ValueError, meta, " takes ", bytes, " bytes, got ",
                  view_.len);
  }

 private:
  Py_buffer view_;
};

Tensor from_bytes(py::handle source, const Shape& shape, DType dtype, Device device) {
  const Buffer buffer(source, PyBUF_C_CONTIGUOUS);
  buffer.check_holds({shape, dtype});
  const Tensor host = Tensor::empty(shape, dtype);
  const LongKernelScope scope(host.numel());
  if (host.numel() > 0) std::memcpy(host.bytes(), buffer.data(), host.nbytes());
  if (dtype == DType::BOOL) {
    // Kernels may assume that a bool is 0 or 1.
    auto* flags = reinterpret_cast<uint8_t*>(host.bytes());
    for (int64_t i = 0; i < host.numel(); ++i) flags[i] = flags[i] != 0;
  }
  return oarlock::to_device(host, device);
}

// The target is a NumPy array of that shape and of `dtype`'s size, and so is aligned.
void read_into(py::handle target, const Tensor& tensor, DType dtype) {
  const Buffer buffer(target, PyBUF_C_CONTIGUOUS | PyBUF_WRITABLE);
  buffer.check_holds({tensor.shape(), dtype});
  Storage borrowed(buffer.data(), tensor.numel() * size_of(dtype), Device::cpu(), nullptr, nullptr);
  const LongKernelScope scope(tensor.numel());
  copy_into(
      Tensor::from_storage(borrowed, dtype, tensor.shape(), contiguous_strides(tensor.shape())),
      tensor);
}

// Not an op, so no tracer hears of it.
Tensor converted(const Tensor& tensor, DType dtype, Device device) {
  return oarlock::to_device(oarlock::to_dtype(tensor, dtype), device);
}

// The same, but always into new and contiguous memory of the host.
Tensor copied(const Tensor& tensor, DType dtype) {
  const Tensor result = Tensor::empty(tensor.shape(), dtype);
  const LongKernelScope scope(tensor.numel());
  copy_into(result, tensor);
  return result;
}

py::object fill_new_memory(const py::object& byte) {
  const auto previous = oarlock::detail::fill_new_memory(
      byte.is_none() ? std::nullopt : std::optional(byte.cast<uint8_t>()));
  return previous ? py::object(py::int_(*previous)) : py::none();
}

py::dict sparse_parts(const Tensor& tensor) {
  const SparseParts& parts = tensor.sparse();
  py::dict named;
  if (parts.crows.defined()) named["crows"] = parts.crows.alias();
  named[parts.crows.defined() ? "cols" : "indices"] = parts.indices.alias();
  named["values"] = parts.values.alias();
  return named;
}

bool is_widened_weight(const Tensor& tensor) {
  return tensor.storage() && tensor.storage().is_widened_weight();
}

void overwrite(const Tensor& target, const Tensor& source) {
  oarlock::detail::check_takes_writes(target);
  const LongKernelScope scope(target.numel());
  copy_into(target, source);
  target.bump_version();
}

}  // namespace

void bind_exchange(py::module_& module) {
  using py::arg;
  module.def("from_bytes", &from_bytes, arg("source"), arg("shape"), arg("dtype"), arg("place"));
  module.def("read_into", &read_into, arg("target"), arg("tensor"), arg("dtype"));
  module.def("converted", &converted, arg("tensor"), arg("dtype"), arg("place"));
  module.def("copied", &copied, arg("tensor"), arg("dtype"));
  module.def("fill_new_memory", &fill_new_memory, arg("byte"));
  module.def("sparse_parts", &sparse_parts, arg("tensor"));
  module.def("is_widened_weight", &is_widened_weight, arg("tensor"));
  module.def("overwrite", &overwrite, arg("target"), arg("source"));
  module.def(
      "rebind", [](const Tensor& target, const Tensor& source) { target.rebind(source); },
      arg("target"), arg("source"));
}

}  // namespace oarlock::python
