// Eight threads on four devices run nested guard, allocate, launch and copy steps.
// Usage: stress_test [STEPS], counted over all threads. It avoids GoogleTest, so that the sanitizer
// configurations have little to compile.

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <random>
#include <thread>
#include <vector>

#include "cc/core/copy.h"
#include "cc/core/host_values.h"
#include "cc/npu/adapter/loader.h"
#include "cc/npu/caching_allocator.h"
#include "cc/npu/event.h"
#include "cc/npu/guard.h"
#include "cc/npu/later_checks.h"
#include "cc/npu/launch.h"
#include "cc/npu/sim/control.h"

namespace oarlock::npu {
namespace {

constexpr int kThreads = 8;
constexpr int kDevices = 4;

template <class Function>
Function* symbol(const char* name) {
  return reinterpret_cast<Function*>(loader::find_operator_symbol(name));
}

void expect_device(int wanted) {
  static const auto get_device = symbol<int(int32_t*)>("aclrtGetDevice");
  int32_t bound = -1;
  get_device(&bound);
  OARLOCK_CHECK(current_device() == wanted && bound == wanted, Error, "expected device ", wanted,
                ", but ", current_device(), " is current and CANN has ", bound);
}

// Adds a number through its memory, and has the host check later that no element became negative.
void add_one(const Tensor& x) {
  const Tensor failed = Tensor::empty(x.shape(), DType::BOOL, x.device());
  const Tensor joined = Tensor::empty(x.shape(), x.dtype(), x.device());
  run(aclnn::kCat, {x}, 0, joined);
  run(aclnn::kAdd, joined, number_tensor(1, x.dtype(), x.device()), 1, x);
  run(aclnn::kLtScalar, x, 0, failed);
  check_later(failed, [] { OARLOCK_THROW(Error, "a check of a sum failed"); });
}

void run_step(std::mt19937& random, int devices, NPUEvent& shared_event) {
  const int outer = random() % devices, inner = random() % devices;
  const auto value = static_cast<float>(random() % 100'000);
  const Tensor host = Tensor::empty({static_cast<int64_t>(1 + random() % 200)}, DType::FLOAT32);
  std::fill_n(host.data<float>(), host.numel(), value);

  const NPUGuard outer_guard(outer);
  const Tensor source = to_device(host, Device(device_type()));
  OARLOCK_CHECK(source.device() == device(outer), Error, "allocated on ", source.device());
  add_one(source);
  Tensor result;
  {
    // Few streams, so that threads meet on them.
    const NPUStream side({device(inner), 1 + stream_from_pool(inner).id() % 3});
    side.wait_stream(current_stream(inner));
    const NPUStreamGuard inner_guard(side);
    expect_device(inner);
    result = Tensor::empty(host.shape(), DType::FLOAT32, device(inner));
    copy_into(result, source);
    if (inner == outer) record_stream(source.storage(), side);
    {
      const OptionalNPUGuard innermost(random() % 2 ? std::optional<DeviceIndex>(outer)
                                                    : std::nullopt);
      shared_event.record();
    }
    expect_device(inner);
    shared_event.query();
    result = to_device(result, Device::cpu());
  }
  expect_device(outer);
  const auto right =
      std::count(result.data<float>(), result.data<float>() + result.numel(), value + 1);
  OARLOCK_CHECK(right == host.numel(), Error, "a copy from ", outer, " to ", inner, " went wrong");
  if (random() % 200 == 0) synchronize_used_devices();
}

int run_threads(long steps) {
  const int devices = std::min(device_count_ensure_non_zero(), kDevices);
  std::atomic<long> failures = 0;
  NPUEvent shared_event;
  std::vector<std::thread> threads;
  for (int t = 0; t < kThreads; ++t) {
    threads.emplace_back([&, t] {
      std::mt19937 random(t);
      try {
        set_device(t % devices);
        for (long step = t; step < steps; step += kThreads) {
          run_step(random, devices, shared_event);
          if (step % 10'000 == 1000) empty_cache();
          expect_device(t % devices);
        }
      } catch (const std::exception& error) {
        std::printf("thread %d: %s\n", t, error.what());
        ++failures;
      }
    });
  }
  for (std::thread& thread : threads) thread.join();
  for (int index = 0; index < devices; ++index) failures += memory_stats(index).allocations.current;
  SysCtrl::finalize();
  if (const auto count = symbol<decltype(oarlockSimCount)>("oarlockSimCount")) {
    for (const char* kind : {"rejections", "allocations", "streams", "events", "descriptors"}) {
      if (count(kind) != 0) std::printf("%ld %s\n", count(kind), kind);
      failures += count(kind);
    }
  }
  std::printf("%ld steps on %d threads and %d devices: %ld failures\n", steps, kThreads, devices,
              failures.load());
  return failures != 0;
}

}  // namespace
}  // namespace oarlock::npu

int main(int argc, char** argv) {
  const long steps = argc > 1 ? std::atol(argv[1]) : 2000;
  if (steps > 0) return oarlock::npu::run_threads(steps);
  std::puts("usage: stress_test [STEPS]");
  return 2;
}
