// Prints the seconds that it takes to enter and leave a device guard. It needs two NPUs.
#include <algorithm>
#include <array>
#include <chrono>
#include <cstdio>

#include "cc/core/device_guard.h"
#include "cc/core/tensor.h"

namespace {

void report(const char* name, oarlock::Device device) {
  constexpr int kCalls = 200'000;
  std::array<double, 9> samples;
  for (double& sample : samples) {
    const auto start = std::chrono::steady_clock::now();
    for (int i = 0; i < kCalls; ++i) {
      asm volatile("" : "+m"(device));  // Keeps the compiler from hoisting the guard's test.
      const oarlock::DeviceGuard guard(device);
      asm volatile("" : : "r"(&guard) : "memory");
    }
    sample = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  }
  std::sort(samples.begin(), samples.end());
  std::printf("%s %g\n", name, samples[samples.size() / 2] / kCalls);
}

}  // namespace

int main() try {
  using oarlock::Device;
  report("the CPU", Device::cpu());
  // A guard asks nothing of the driver for a device that was never used.
  for (const char* name : {"npu:0", "npu:1"})
    oarlock::Tensor::empty({1}, oarlock::DType::FLOAT32, Device::parse(name));
  report("the current simulated NPU", Device::parse("npu:0"));
  report("another simulated NPU", Device::parse("npu:1"));
  return 0;
} catch (const oarlock::Error& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
