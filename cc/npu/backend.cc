// The NPU as core sees it, and copies to, from and between devices.

#include "cc/core/backend.h"

#include <atomic>

#include "cc/core/dispatch.h"
#include "cc/npu/caching_allocator.h"
#include "cc/npu/internal.h"
#include "cc/npu/later_checks.h"
#include "cc/npu/launch.h"

namespace oarlock::npu {
namespace {

constinit std::atomic<uint64_t> enabled_peers[kMaxDevices] = {};
static_assert(kMaxDevices <= 64);

// Returns false if `device` cannot reach the memory of `peer`.
bool reach_peer(DeviceIndex device, DeviceIndex peer) {
  const uint64_t bit = uint64_t{1} << peer;
  const ContextScope context(device);
  if (enabled_peers[device] & bit) return true;
  if (!driver::can_access_peer(device, peer)) return false;
  driver::enable_peer_access(peer);
  enabled_peers[device] |= bit;
  return true;
}

// The driver's blocking copies wait for no stream, so the host waits first.
void finish_current_stream(DeviceIndex index) {
  const ContextScope context(index);
  driver::synchronize_stream(current_stream(index).handle());
}

template <class Copy>
void blocking_copy(const char* action, DeviceIndex index, const Copy& copy) {
  note_synchronization(action);
  const LongKernelScope waiting;
  const ContextScope context(index);
  finish_current_stream(index);
  copy();
}

bool is_aligned_for_queued_copy(const Tensor& tensor) {
  return reinterpret_cast<uintptr_t>(tensor.address()) % 64 == 0;
}

class NpuBackend final : public DeviceBackend {
 public:
  int device_count() noexcept override { return npu::device_count(); }
  void check_device(DeviceIndex index) override { npu::check_device(index); }

  DeviceIndex current_device() override { return npu::current_device(); }
  void set_device(DeviceIndex index) override { npu::set_device(index); }
  void restore_device(DeviceIndex index) noexcept override { npu::restore_device(index); }

  Stream current_stream(DeviceIndex index) override { return npu::current_stream(index); }
  void set_stream(Stream stream) override { set_current_stream(NPUStream(stream)); }
  // The stream came from current_stream, so checking it again cannot throw.
  void restore_stream(Stream stream) noexcept override { set_stream(stream); }

  void wait_stream(Stream waiter, Stream producer) override {
    NPUStream(waiter).wait_stream(NPUStream(producer));
  }
  void record_stream(const Storage& storage, Stream stream) override {
    npu::record_stream(storage, NPUStream(stream));
  }
  void synchronize(DeviceIndex index) override { device_synchronize(index); }

  Storage allocate(size_t bytes, DeviceIndex index) override { return npu::allocate(bytes, index); }

  void copy_to_host(void* host, const void* source, size_t bytes, DeviceIndex index) override {
    blocking_copy("a copy to the host", index, [&] {
      finish_checks(index);
      driver::copy_to_host(host, source, bytes);
    });
  }

  void copy_from_host(void* target, const void* host, size_t bytes, DeviceIndex index) override {
    blocking_copy("a copy from the host", index,
                  [&] { driver::copy_from_host(target, host, bytes); });
  }

  bool copy_tensor(const Tensor& target, const Tensor& source) override {
    if (target.numel() == 0) return true;
    const DeviceIndex to = target.device().index();
    const DeviceIndex from = source.device().index();
    const bool same_dtype = target.dtype() == source.dtype();
    const bool same_bytes = same_dtype && target.is_contiguous() && source.is_contiguous();
    if (to != from) {
      if (!same_bytes || !reach_peer(to, from) || !reach_peer(from, to)) return false;
      blocking_copy("a copy between devices", to, [&] {
        finish_current_stream(from);
        finish_checks(from);
        driver::copy_between_devices(target.address(), source.address(), target.nbytes());
      });
      return true;
    }
    if (same_bytes && is_aligned_for_queued_copy(target) && is_aligned_for_queued_copy(source)) {
      const ContextScope context(to);
      driver::queue_copy(target.address(), source.address(), target.nbytes(),
                         npu::current_stream(to).handle());
      return true;
    }
    return same_dtype ? launch(aclnn::kInplaceCopy, target, source)
                      : launch(aclnn::kCast, source, target.dtype(), target);
  }

  bool fill(const Tensor& target, const Scalar& value) override {
    const Tensor flat =
        target.is_contiguous() ? target.as_strided({target.numel()}, {1}, target.offset()) : target;
    return launch(aclnn::kInplaceFillScalar, flat, value);
  }
};

// So that "npu" is a device's name from the start. It loads nothing.
[[maybe_unused]] const DeviceType registered = device_type();

}  // namespace

DeviceType device_type() {
  static DeviceBackend* const backend = new NpuBackend;
  static const DeviceType type = register_backend("npu", backend);
  return type;
}

void internal::forget_peers(DeviceIndex device) { enabled_peers[device] = 0; }

}  // namespace oarlock::npu
