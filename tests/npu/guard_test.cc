// The tests that every back end faces, and the NPU's own guards.

#include "cc/npu/guard.h"

#include "tests/core/backend_suite.h"
#include "tests/core/toy_backend.h"
#include "tests/npu/harness.h"

namespace oarlock {
namespace {

static_assert(kAreScopes<npu::NPUGuard, npu::OptionalNPUGuard, npu::NPUStreamGuard>);

const BackendUnderTest kSimulated = {npu::device_type, [] { return SIM(Calls)("*"); },
                                     [] { SIM(Fail)("*", 1, 507899); }};
const BackendUnderTest kNpu =
    npu::simulator_requested() ? kSimulated : BackendUnderTest{npu::device_type};

INSTANTIATE_TEST_SUITE_P(Npu, Guards, testing::Values(kNpu));
INSTANTIATE_TEST_SUITE_P(Npu, Tensors, testing::Values(kNpu));

TEST(NpuGuards, SwitchTheDriversDeviceToo) {
  if (npu::device_count_ensure_non_zero() < 3) GTEST_SKIP() << "needs three devices";
  npu::set_device(0);
  {
    npu::NPUGuard guard(1);
    EXPECT_EQ(npu::bound_device(), 1);
    guard.reset_device(npu::device(2));
    EXPECT_TRUE(npu::bound_device() == 2 && guard.original_device() == npu::device(0));
    EXPECT_THROW(guard.set_device(Device(toy::device_type(), 1)), ValueError);
    EXPECT_THROW(npu::NPUGuard{Device::cpu()}, ValueError);

    npu::OptionalNPUGuard optional(std::nullopt);
    EXPECT_FALSE(optional.current_device());
    optional.set_index(1);
    EXPECT_TRUE(npu::bound_device() == 1 && optional.original_device() == npu::device(2));
    optional.reset();
    EXPECT_EQ(npu::bound_device(), 2);

    const npu::NPUStream side = npu::stream_from_pool(1);
    const npu::NPUStreamGuard streams(side);
    EXPECT_TRUE(npu::bound_device() == 1 && npu::current_stream() == side);
    EXPECT_TRUE(streams.original_stream() == npu::default_stream(1));
  }
  EXPECT_EQ(npu::bound_device(), 0);
}

}  // namespace
}  // namespace oarlock
