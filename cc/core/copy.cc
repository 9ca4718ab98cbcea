#include "cc/core/copy.h"

#include <cstring>

#include "cc/core/backend.h"
#include "cc/core/composite_call.h"
#include "cc/core/device_guard.h"
#include "cc/core/host_copy.h"
#include "cc/core/host_values.h"

namespace oarlock {
namespace {

// Above this a plain copy is worth sharing among threads.
constexpr size_t kSmallCopyBytes = 1 << 18;

// From the first element to the last, gaps included.
int64_t elements_spanned(const Tensor& tensor) {
  if (tensor.is_contiguous()) return tensor.numel();
  int64_t count = 1;
  for (size_t axis = 0; axis < tensor.rank(); ++axis) {
    count += (tensor.shape()[axis] - 1) * tensor.strides()[axis];
  }
  return count;
}

bool is_plain_copy(const Tensor& target, const Tensor& source) {
  return target.is_contiguous() && source.is_contiguous() && target.dtype() == source.dtype();
}

// Host memory for all that a device tensor spans, viewed with its strides.
Tensor host_mirror(const Tensor& tensor) {
  return Tensor::empty({elements_spanned(tensor)}, tensor.dtype())
      .as_strided(tensor.shape(), tensor.strides(), 0);
}

void download(const Tensor& host, const Tensor& tensor) {
  const Device device = tensor.device();
  const DeviceGuard guard(device);
  backend_for(device.type())
      .copy_to_host(host.bytes(), tensor.address(),
                    elements_spanned(tensor) * tensor.element_size(), device.index());
}

void upload(const Tensor& tensor, const Tensor& host) {
  const Device device = tensor.device();
  const DeviceGuard guard(device);
  backend_for(device.type())
      .copy_from_host(tensor.address(), host.bytes(),
                      elements_spanned(tensor) * tensor.element_size(), device.index());
}

bool copy_within_backend(const Tensor& target, const Tensor& source) {
  if (target.device().type() != source.device().type()) return false;
  const DeviceGuard guard(target.device());
  return backend_for(target.device().type()).copy_tensor(target, source);
}

void copy_from_host(const Tensor& target, const Tensor& source) {
  if (target.is_contiguous()) return upload(target, contiguous(source, target.dtype()));
  // Scattering on the device leaves the gaps alone, which other streams may be using.
  const Tensor packed = Tensor::empty(target.shape(), target.dtype(), target.device());
  copy_from_host(packed, source);
  if (copy_within_backend(target, packed)) return;
  const Tensor mirror = host_mirror(target);
  download(mirror, target);
  detail::copy_on_host(mirror, source);
  upload(target, mirror);
}

// They have one shape, are not empty, and do not overlap.
void copy_elements(const Tensor& target, const Tensor& source) {
  if (source.device().is_cpu()) {
    if (!target.device().is_cpu()) return copy_from_host(target, source);
    if (is_plain_copy(target, source) && target.nbytes() <= kSmallCopyBytes) {
      std::memcpy(target.bytes(), source.bytes(), target.nbytes());
      return;
    }
    return detail::copy_on_host(target, source);
  }
  if (copy_within_backend(target, source)) return;
  if (target.device().is_cpu() && is_plain_copy(target, source)) return download(target, source);
  const Tensor mirror = host_mirror(source);
  download(mirror, source);
  copy_elements(target, mirror);
}

Tensor converted_copy(const Tensor& tensor, DType dtype, Device device) {
  detail::check_copy_needs_no_record(tensor);
  if (tensor.is_sparse()) {
    SparseParts parts = tensor.sparse();
    parts.values = converted_copy(parts.values, dtype, device);
    parts.indices = to_device(parts.indices, device);
    if (parts.crows.defined()) parts.crows = to_device(parts.crows, device);
    return Tensor::from_sparse(tensor.layout(), tensor.shape(), std::move(parts));
  }
  tensor.address();  // Throws for a placeholder.
  Tensor result = Tensor::empty(tensor.shape(), dtype, device);
  if (result.numel() == 0) return result;
  copy_elements(result, tensor);
  if (!device.is_cpu() && tensor.device().is_cpu() && is_integer(dtype) &&
      result.numel() <= detail::HostValues::kMostElements) {
    detail::HostValues::attach(result, converted_copy(tensor, dtype, Device::cpu()),
                               detail::HostValues::Origin::UPLOAD);
  }
  return result;
}

bool fill_on_device(const Tensor& target, const Tensor& element) {
  if (target.device().is_cpu() || target.numel() == 0 || repeats_elements(target)) return false;
  const DeviceGuard guard(target.device());
  detail::HostValues::forget(target);
  return backend_for(target.device().type()).fill(target, item_of(element));
}

}  // namespace

void copy_into(const Tensor& target, const Tensor& source) {
  detail::check_copy_needs_no_record(source);
  const Tensor stretched =
      source.shape() == target.shape() ? source : source.broadcast_to(target.shape());
  if (target.address() == stretched.address() && is_same_view(target, stretched)) return;
  OARLOCK_CHECK(!repeats_elements(target), ValueError, "cannot write to ", target,
                ": it is a broadcast view, whose elements share memory; clone it first");
  if (target.numel() == 0) return;
  if (may_overlap(target, source)) return copy_into(target, copy_of(source));
  detail::HostValues::forget(target);
  copy_elements(target, stretched);
}

void fill_with(const Tensor& target, const Scalar& value) {
  const Tensor element = scalar_tensor(value, target.dtype());
  if (!fill_on_device(target, element)) copy_into(target, to_device(element, target.device()));
}

Tensor copy_of(const Tensor& tensor) {
  return converted_copy(tensor, tensor.dtype(), tensor.device());
}

Tensor contiguous(const Tensor& tensor) { return contiguous(tensor, tensor.dtype()); }

Tensor contiguous(const Tensor& tensor, DType dtype) {
  return tensor.is_contiguous() && tensor.dtype() == dtype
             ? tensor
             : converted_copy(tensor, dtype, tensor.device());
}

Tensor to_dtype(const Tensor& tensor, DType dtype) {
  return tensor.dtype() == dtype ? tensor : converted_copy(tensor, dtype, tensor.device());
}

Tensor to_device(const Tensor& tensor, Device device) {
  device = resolve_device(device);
  return tensor.device() == device ? tensor : converted_copy(tensor, tensor.dtype(), device);
}

Tensor scalar_tensor(const Scalar& value, DType dtype, Device device) {
  Tensor host = Tensor::empty({}, dtype);
  visit_element_type(dtype, [&]<class T>() { *host.data<T>() = value.to<T>(); });
  if (device.is_cpu()) return host;
  Tensor tensor = Tensor::empty({}, dtype, device);
  if (!fill_on_device(tensor, host)) copy_elements(tensor, host);
  return tensor;
}

Scalar item_of(const Tensor& tensor) {
  OARLOCK_CHECK(tensor.numel() == 1, ValueError, "expected a tensor of one element, got ", tensor);
  const Tensor host = to_device(tensor, Device::cpu());
  Scalar value;
  visit_element_type(host.dtype(), [&]<class T>() {
    using Wide = std::conditional_t<is_floating(dtype_of<T>), double, T>;
    value = convert_element<Wide>(*host.data<T>());
  });
  return value;
}

bool may_overlap(const Tensor& a, const Tensor& b) {
  if (a.storage().is_apart_from(b.storage()) || a.device() != b.device()) return false;
  if (a.numel() == 0 || b.numel() == 0) return false;
  const auto a_begin = reinterpret_cast<uintptr_t>(a.address());
  const auto b_begin = reinterpret_cast<uintptr_t>(b.address());
  return a_begin < b_begin + elements_spanned(b) * b.element_size() &&
         b_begin < a_begin + elements_spanned(a) * a.element_size();
}

bool is_same_view(const Tensor& a, const Tensor& b) {
  return a.storage() && b.storage() && a.device() == b.device() && a.address() == b.address() &&
         a.meta() == b.meta() &&
         ((a.is_contiguous() && b.is_contiguous()) || a.strides() == b.strides());
}

bool repeats_elements(const Tensor& tensor) {
  if (tensor.is_contiguous() || tensor.is_sparse()) return false;
  for (size_t axis = 0; axis < tensor.rank(); ++axis) {
    if (tensor.shape()[axis] > 1 && tensor.strides()[axis] == 0) return true;
  }
  return elements_spanned(tensor) < tensor.numel();
}

}  // namespace oarlock
