#include "cc/core/host_values.h"

#include <utility>

#include "cc/core/copy.h"

namespace oarlock {

using detail::HostValues;

HostValues::HostValues(Tensor host, Origin origin)
    : host_(std::move(host)), origin_(origin), is_owed_(origin == Origin::NUMBER) {}

void HostValues::attach(const Tensor& tensor, Tensor host, Origin origin) {
  tensor.storage().block_->host_values = new HostValues(std::move(host), origin);
}

void HostValues::forget(const Tensor& tensor) {
  const Storage& storage = tensor.storage();
  if (storage && storage.block_->host_values) storage.block_->host_values->is_current_ = false;
}

const HostValues* HostValues::of(const Tensor& tensor) {
  const Storage& storage = tensor.storage();
  const HostValues* values = storage ? storage.block_->host_values : nullptr;
  const bool holds = values && values->is_current_ && storage.version() == 0 &&
                     values->host_.dtype() == tensor.dtype();
  return holds ? values : nullptr;
}

// Threads that race here write the same value, each before its own use of the memory.
void HostValues::write_if_owed(const Storage& storage) {
  if (!is_owed_) return;
  const Storage borrowed(storage.block_->data, storage.bytes(), storage.device(), nullptr, nullptr);
  fill_with(Tensor::from_storage(borrowed, host_.dtype(), {}, {}), item_of(host_));
  is_owed_ = false;
}

Tensor number_tensor(const Scalar& value, DType dtype, Device device) {
  Tensor host = scalar_tensor(value, dtype);
  if (device.is_cpu()) return host;
  Tensor tensor = Tensor::empty({}, dtype, device);
  if (tensor.device().is_cpu()) return host;
  HostValues::attach(tensor, std::move(host), HostValues::Origin::NUMBER);
  return tensor;
}

std::optional<Scalar> number_in(const Tensor& tensor) {
  const HostValues* values = tensor.rank() == 0 ? HostValues::of(tensor) : nullptr;
  if (!values || values->origin() != HostValues::Origin::NUMBER) return std::nullopt;
  return item_of(values->host());
}

Tensor values_on_host(const Tensor& tensor) {
  const HostValues* values = HostValues::of(tensor);
  return values ? values->host().as_strided(tensor.shape(), tensor.strides(), tensor.offset())
                : Tensor();
}

}  // namespace oarlock
