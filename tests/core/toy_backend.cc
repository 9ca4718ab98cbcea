#include "tests/core/toy_backend.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <utility>

#include "cc/core/backend.h"
#include "cc/core/kernel_registry.h"
#include "cc/core/tensor.h"

namespace oarlock::toy {
namespace {

constexpr int kDevices = 4;
constexpr int kStreams = 8;

struct ThreadState {
  DeviceIndex device;
  int64_t streams[kDevices] = {};
  int64_t switches = 0;
  bool fail = false;
};
thread_local ThreadState state;

// Its work is done at once, so there is never anything to wait for.
class ToyBackend final : public DeviceBackend {
 public:
  int device_count() noexcept override { return kDevices; }

  DeviceIndex current_device() override { return state.device; }
  void set_device(DeviceIndex index) override {
    check_device(index);
    OARLOCK_CHECK(!std::exchange(state.fail, false), Error, "the toy device did not answer");
    restore_device(index);
  }
  void restore_device(DeviceIndex index) noexcept override {
    state.switches += std::exchange(state.device, index) != index;
  }

  Stream current_stream(DeviceIndex index) override {
    return {Device(device_type(), index), state.streams[index]};
  }
  void set_stream(Stream stream) override {
    OARLOCK_CHECK(stream.id >= 0 && stream.id < kStreams, ValueError, "no stream ", stream.id);
    restore_stream(stream);
  }
  void restore_stream(Stream stream) noexcept override {
    state.streams[stream.device.index()] = stream.id;
  }
  void wait_stream(Stream, Stream) override {}
  void record_stream(const Storage&, Stream) override {}
  void synchronize(DeviceIndex) override {}

  Storage allocate(size_t bytes, DeviceIndex index) override {
    void* memory = std::malloc(bytes);
    OARLOCK_CHECK(memory, MemoryError, "cannot allocate ", bytes, " bytes");
    return Storage(memory, bytes, Device(device_type(), index), &std::free, memory);
  }
  void copy_to_host(void* host, const void* source, size_t bytes, DeviceIndex) override {
    std::memcpy(host, source, bytes);
  }
  void copy_from_host(void* target, const void* host, size_t bytes, DeviceIndex) override {
    std::memcpy(target, host, bytes);
  }
};

bool relu(const Tensor& x, Tensor* out) {
  if (x.dtype() != DType::FLOAT32 || !x.is_contiguous()) return false;
  const auto* from = static_cast<const float*>(x.address());
  auto* to = static_cast<float*>(out->address());
  for (int64_t i = 0; i < x.numel(); ++i) to[i] = std::max(from[i], 0.0f);
  return true;
}

[[gnu::constructor]] void add_kernels() { register_kernel("relu", device_type(), relu); }

}  // namespace

DeviceType device_type() {
  static const DeviceType type = register_backend("toy", new ToyBackend);
  return type;
}
[[maybe_unused]] const DeviceType registered = device_type();

int64_t switches() { return state.switches; }
void fail_next_switch() { state.fail = true; }

}  // namespace oarlock::toy
