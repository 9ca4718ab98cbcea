// Runs NPU tests in processes of their own, and reaches the simulator's controls.
#pragma once

#include <gtest/gtest.h>

#include <string>

#include "cc/core/tensor.h"
#include "cc/npu/sim/control.h"
#include "tests/core/floats.h"

namespace oarlock::npu {

// False when the tests were asked to run on a card.
bool simulator_requested();
void* simulator_symbol(const char* name);

// Runs `body` in a forked child, which then exits as a program would, and expects it to pass.
void run_in_child(void (*body)());
// Finalises, and expects that the simulator saw no misuse and has nothing left.
void expect_clean_shutdown();

Tensor tensor_on(int device, const Floats& values);
// Queues out = x + amount on the current stream of x's device.
void queue_add(const Tensor& x, double amount, const Tensor& out);
// The device that CANN itself has this thread bound to, or -1.
int bound_device();

// The message of the E that `body` throws.
template <class E, class Body>
std::string message_of(const Body& body) {
  try {
    body();
  } catch (const E& error) {
    return error.what();
  }
  return "nothing was thrown";
}

}  // namespace oarlock::npu

// SIM(Calls)("aclInit") calls oarlockSimCalls.
#define SIM(name)                                \
  reinterpret_cast<decltype(&oarlockSim##name)>( \
      ::oarlock::npu::simulator_symbol("oarlockSim" #name))

#define NPU_TEST_WITH(Suite, Name, needs_simulator, finish)                          \
  static void Suite##_##Name();                                                      \
  TEST(Suite, Name) {                                                                \
    if (needs_simulator && !simulator_requested()) GTEST_SKIP() << "simulator only"; \
    run_in_child([] {                                                                \
      Suite##_##Name();                                                              \
      finish;                                                                        \
    });                                                                              \
  }                                                                                  \
  static void Suite##_##Name()

// Runs on one device of any kind.
#define NPU_TEST(Suite, Name) NPU_TEST_WITH(Suite, Name, false, expect_clean_shutdown())
// Needs the simulator's controls, its four devices or its timing.
#define SIM_TEST(Suite, Name) NPU_TEST_WITH(Suite, Name, true, expect_clean_shutdown())
// The same, for a test that misuses CANN or ends it in its own way.
#define UNCHECKED_SIM_TEST(Suite, Name) NPU_TEST_WITH(Suite, Name, true, )
