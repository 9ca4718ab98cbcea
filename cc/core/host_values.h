// What the host knows of a device tensor's elements without waiting for the device.
#pragma once

#include <atomic>
#include <optional>

#include "cc/core/tensor.h"

namespace oarlock {

// A 0-d tensor for a number that is an op's operand. A device's kernel can take the value from
// `number_in`, so the memory is written only if something asks for its address.
Tensor number_tensor(const Scalar& value, DType dtype, Device device);
// The value, if `number_tensor` made this tensor for a device.
std::optional<Scalar> number_in(const Tensor& tensor);

// The elements on the host, or an undefined tensor. They are known for a number, and for a small
// tensor of integers that was copied from the host, until an op or a copy writes to it.
Tensor values_on_host(const Tensor& tensor);

namespace detail {

class HostValues {
 public:
  static constexpr int64_t kMostElements = 1 << 16;

  enum class Origin : uint8_t { NUMBER, UPLOAD };

  // `tensor` is new and on a device. `host` is a contiguous twin that nothing else can reach.
  static void attach(const Tensor& tensor, Tensor host, Origin origin);
  static void forget(const Tensor& tensor);
  // Null if there are none, or they are out of date.
  static const HostValues* of(const Tensor& tensor);

  const Tensor& host() const { return host_; }
  Origin origin() const { return origin_; }
  void write_if_owed(const Storage& storage);

 private:
  HostValues(Tensor host, Origin origin);

  Tensor host_;
  Origin origin_;
  std::atomic<bool> is_owed_;
  std::atomic<bool> is_current_ = true;
};

}  // namespace detail
}  // namespace oarlock
