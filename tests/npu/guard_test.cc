// Core's guards on the NPU and on a second back end, and the NPU's own guards.

#include "cc/npu/guard.h"

#include <thread>
#include <type_traits>

#include "cc/core/backend.h"
#include "cc/core/copy.h"
#include "tests/npu/harness.h"
#include "tests/npu/toy_backend.h"

namespace oarlock {
namespace {

template <class... Guards>
constexpr bool kAreScopes =
    ((!std::is_copy_constructible_v<Guards> && !std::is_move_constructible_v<Guards> &&
      !std::is_copy_assignable_v<Guards> && !std::is_move_assignable_v<Guards> &&
      std::is_nothrow_destructible_v<Guards>) &&
     ...);
static_assert(
    kAreScopes<DeviceGuard, OptionalDeviceGuard, StreamGuard, OptionalStreamGuard, MultiStreamGuard,
               npu::NPUGuard, npu::OptionalNPUGuard, npu::NPUStreamGuard>);

struct Backend {
  const char* name;
  DeviceType (*type)();
  DeviceType (*other_type)();
  // These two are null where a real driver is under test.
  int64_t (*driver_calls)();
  void (*fail_next_switch)();
};

const Backend kToy = {"toy", toy::device_type, npu::device_type,
                      []() -> int64_t { return toy::switches(); }, toy::fail_next_switch};
const Backend kSimulatedNpu = {"npu", npu::device_type, toy::device_type,
                               [] { return SIM(Calls)("*"); }, [] { SIM(Fail)("*", 1, 507899); }};
const Backend kRealNpu = {"npu", npu::device_type, toy::device_type, nullptr, nullptr};

class Guards : public testing::TestWithParam<Backend> {
 protected:
  void SetUp() override {
    ASSERT_GT(npu::device_count_ensure_non_zero(), 0);
    if (backend().device_count() < 3) GTEST_SKIP() << "needs three devices";
    backend().set_device(0);
  }
  void TearDown() override {
    if (IsSkipped()) return;
    EXPECT_EQ(current(), 0);
    for (int index = 0; index < 3; ++index) EXPECT_EQ(stream_id(index), 0);
  }

  DeviceBackend& backend() const { return backend_for(GetParam().type()); }
  Device at(int index) const { return Device(GetParam().type(), index); }
  int current() const { return backend().current_device(); }
  int64_t stream_id(int index) const { return current_stream(at(index)).id; }
};

TEST_P(Guards, NestAndRestore) {
  const DeviceGuard outer(at(1));
  {
    const DeviceGuard inner(at(2));
    EXPECT_EQ(current(), 2);
    EXPECT_TRUE(inner.original_device() == at(1) && inner.current_device() == at(2));
  }
  EXPECT_EQ(current(), 1);
}

TEST_P(Guards, RestoreWhenAnExceptionPasses) {
  const auto fail = [&] {
    const StreamGuard guard({at(1), 3});
    OARLOCK_THROW(ValueError, "on ", current(), " and stream ", stream_id(1));
  };
  EXPECT_EQ(npu::message_of<ValueError>(fail), "on 1 and stream 3");
}

TEST_P(Guards, RetargetAndKeepTheOriginal) {
  DeviceGuard guard(at(1));
  guard.set_index(2);
  EXPECT_EQ(current(), 2);
  guard.set_device(at(1));
  EXPECT_EQ(current(), 1);
  guard.reset_device(at(2));
  EXPECT_TRUE(guard.original_device() == at(0) && guard.current_device() == at(2));
  EXPECT_THROW(guard.set_device(Device::cpu()), ValueError);
}

TEST_P(Guards, ResetToAnotherTypeRestoresTheFirst) {
  DeviceGuard guard(at(1));
  const Device other(GetParam().other_type(), 0);
  guard.reset_device(other);
  EXPECT_EQ(current(), 0);
  EXPECT_TRUE(guard.current_device() == other);
  guard.reset_device(at(2));
  EXPECT_EQ(current(), 2);
  guard.reset_device(Device::cpu());
  EXPECT_EQ(current(), 0);
}

TEST_P(Guards, UndoWhatTheScopeSets) {
  const DeviceGuard guard{Device(GetParam().type())};
  EXPECT_TRUE(guard.current_device() == at(0));
  backend().set_device(2);
}

TEST_P(Guards, ForTheCurrentDeviceCallNoDriver) {
  if (!GetParam().driver_calls) GTEST_SKIP() << "simulator only";
  const DeviceGuard outer(at(1));
  const int64_t before = GetParam().driver_calls();
  {
    DeviceGuard same(at(1));
    same.set_index(1);
    const OptionalDeviceGuard optional(at(1));
    const StreamGuard stream({at(1), 2});
  }
  EXPECT_EQ(GetParam().driver_calls(), before);
  const DeviceGuard other(at(2));
  EXPECT_GT(GetParam().driver_calls(), before);
}

TEST_P(Guards, ThatFailChangeNothing) {
  if (!GetParam().fail_next_switch) GTEST_SKIP() << "simulator only";
  StreamGuard guard({at(1), 3});
  GetParam().fail_next_switch();
  EXPECT_THROW(DeviceGuard{at(2)}, Error);
  GetParam().fail_next_switch();
  EXPECT_THROW(guard.reset_stream({at(2), 4}), Error);
  EXPECT_THROW(StreamGuard({at(2), 999}), ValueError);
  EXPECT_TRUE(current() == 1 && stream_id(1) == 3 && stream_id(2) == 0);
}

TEST_P(Guards, RefuseAnIndexOutOfRange) {
  DeviceGuard guard(at(1));
  for (const int64_t index : {int64_t{backend().device_count()}, -1L, 256L, 65536L, 1L << 32}) {
    EXPECT_THROW(guard.set_index(index), IndexError) << index;
  }
  EXPECT_EQ(current(), 1);
}

TEST_P(Guards, OptionalOnesWaitForADeviceAndCanBeReset) {
  OptionalDeviceGuard guard;
  EXPECT_FALSE(guard.original_device() || guard.current_device());
  EXPECT_THROW(guard.set_index(1), ValueError);
  guard.set_device(at(1));
  guard.set_index(2);
  EXPECT_TRUE(current() == 2 && guard.original_device() == at(0));
  guard.reset();
  EXPECT_TRUE(current() == 0 && !guard.current_device());
  guard.reset_device(at(1));
  EXPECT_EQ(current(), 1);
}

TEST_P(Guards, AStreamGuardRestoresTheDeviceThatItLeaves) {
  StreamGuard guard({at(1), 3});
  guard.reset_stream({at(1), 4});
  EXPECT_TRUE(stream_id(1) == 4 && guard.original_stream() == (Stream{at(1), 0}));
  guard.reset_stream({at(2), 5});
  EXPECT_TRUE(current() == 2 && stream_id(1) == 0 && stream_id(2) == 5);
  EXPECT_TRUE(guard.original_device() == at(0) && guard.current_stream() == (Stream{at(2), 5}));
}

TEST_P(Guards, AnOptionalStreamGuardCanBeReset) {
  OptionalStreamGuard guard;
  EXPECT_FALSE(guard.current_stream());
  guard.reset_stream({at(1), 3});
  EXPECT_TRUE(current() == 1 && stream_id(1) == 3);
  guard.reset();
  EXPECT_TRUE(current() == 0 && stream_id(1) == 0 && !guard.original_stream());
}

TEST_P(Guards, AMultiStreamGuardLeavesTheDeviceAlone) {
  const Stream streams[] = {{at(1), 3}, {at(2), 4}, {at(1), 5}};
  const MultiStreamGuard guard(streams);
  EXPECT_TRUE(current() == 0 && stream_id(1) == 5 && stream_id(2) == 4);
  const Stream half_bad[] = {{at(2), 6}, {at(1), 999}};
  EXPECT_THROW(MultiStreamGuard{half_bad}, ValueError);
  EXPECT_EQ(stream_id(2), 4);
}

TEST_P(Guards, BelongToTheirThread) {
  const StreamGuard guard({at(1), 3});
  std::thread([&] {
    EXPECT_TRUE(current() == 0 && stream_id(1) == 0);
    backend().set_device(2);
  }).join();
  EXPECT_EQ(current(), 1);
}

TEST_P(Guards, TensorsTravelThroughTheBackend) {
  const Tensor there = to_device(npu::tensor_on(0, {1, 2, 3, 4}), at(2));
  EXPECT_TRUE(there.device() == at(2));
  EXPECT_EQ(npu::values_of(to_device(there.as_strided({2}, {2}, 1), at(1))),
            (std::vector<float>{2, 4}));
}

INSTANTIATE_TEST_SUITE_P(, Guards,
                         testing::Values(kToy,
                                         npu::simulator_requested() ? kSimulatedNpu : kRealNpu),
                         [](const auto& test) { return test.param.name; });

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
