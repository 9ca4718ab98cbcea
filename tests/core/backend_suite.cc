#include "tests/core/backend_suite.h"

#include <thread>

#include "cc/core/backend.h"
#include "cc/core/copy.h"
#include "cc/core/dispatch.h"
#include "cc/core/stream_guard.h"
#include "tests/core/floats.h"
#include "tests/core/toy_backend.h"

namespace oarlock {

DeviceBackend& BackendTest::backend() const { return backend_for(GetParam().type()); }
Device BackendTest::at(int index) const { return Device(GetParam().type(), index); }
int BackendTest::current() const { return backend().current_device(); }
int64_t BackendTest::stream_id(int index) const { return current_stream(at(index)).id; }

void Guards::SetUp() {
  backend().check_device(0);
  if (backend().device_count() < 3) GTEST_SKIP() << "needs three devices";
  backend().set_device(0);
}

void Guards::TearDown() {
  if (backend().device_count() < 3) return;
  EXPECT_EQ(current(), 0);
  for (int index = 0; index < 3; ++index) EXPECT_EQ(stream_id(index), 0);
}

namespace {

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
  try {
    const StreamGuard guard({at(1), 3});
    OARLOCK_THROW(ValueError, "on ", current(), " and stream ", stream_id(1));
  } catch (const ValueError& error) {
    EXPECT_STREQ(error.what(), "on 1 and stream 3");
  }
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
  for (const Device other : {Device(toy::device_type(), 1), Device::cpu()}) {
    if (other.type() == GetParam().type()) continue;
    guard.reset_device(other);
    EXPECT_EQ(current(), 0);
    EXPECT_TRUE(guard.current_device() == other);
    guard.reset_device(at(2));
    EXPECT_EQ(current(), 2);
    EXPECT_TRUE(other.is_cpu() || backend_for(other.type()).current_device() == 0);
  }
}

TEST_P(Guards, UndoWhatTheScopeSets) {
  const DeviceGuard guard{Device(GetParam().type())};
  EXPECT_TRUE(guard.current_device() == at(0));
  backend().set_device(2);
}

TEST_P(Guards, ForTheCurrentDeviceCallNoDriver) {
  if (!GetParam().driver_calls) GTEST_SKIP() << "needs a driver that the test controls";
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
  if (!GetParam().fail_next_switch) GTEST_SKIP() << "needs a driver that the test controls";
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

TEST_P(Guards, AStreamWithNoIndexIsOnTheCurrentDevice) {
  const DeviceGuard outer(at(1));
  const Device unnumbered(GetParam().type());
  StreamGuard guard({unnumbered, 3});
  EXPECT_TRUE(stream_id(1) == 3 && guard.current_stream() == (Stream{at(1), 3}));
  guard.reset_stream({unnumbered, 4});
  EXPECT_TRUE(stream_id(1) == 4 && guard.current_stream() == (Stream{at(1), 4}));
  const Stream streams[] = {{unnumbered, 5}};
  const MultiStreamGuard multiple(streams);
  EXPECT_EQ(stream_id(1), 5);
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

TEST_P(Tensors, TravelBetweenDevices) {
  const Device last = at(backend().device_count() - 1);
  const Tensor there = to_device(tensor_on(Device(toy::device_type(), 0), {1, 2, 3, 4}), last);
  EXPECT_TRUE(there.device() == last);
  EXPECT_EQ(values_of(to_device(there.as_strided({2}, {2}, 1), at(0))), (Floats{2, 4}));
}

TEST_P(Tensors, AWriteToAViewLeavesItsGapsAlone) {
  const Tensor whole = tensor_on(at(0), {1, 2, 3, 4, 5, 6});
  copy_into(whole.as_strided({2}, {3}, 1), tensor_on(Device::cpu(), {-1, -2}));
  copy_into(whole.as_strided({2}, {5}, 0), scalar_tensor(9, DType::INT64, at(0)));
  EXPECT_EQ(values_of(whole), (Floats{9, -1, 3, 4, -2, 9}));
}

TEST_P(Tensors, NeedADeviceThatExistsEvenWhenEmpty) {
  EXPECT_EQ(values_of(tensor_on(at(0), {})), Floats{});
  for (const int64_t size : {0, 1}) {
    EXPECT_THROW(Tensor::empty({size}, DType::FLOAT32, at(backend().device_count())), IndexError);
  }
}

void add_one(const Tensor& x, Tensor* out) {
  for (int64_t i = 0; i < x.numel(); ++i) out->data<float>()[i] = x.data<float>()[i] + 1;
}

TEST_P(Tensors, ReachACpuKernelByFallingBack) {
  const Tensor x = tensor_on(at(0), {1, 2, 3}).as_strided({2}, {2}, 0);
  const TensorArgument inputs[] = {{"x", x}};
  const OpCall call(inputs);
  Tensor out = call.output(x.meta());
  call.run("add_one", &add_one, x, &out);
  EXPECT_TRUE(out.device() == at(0));
  EXPECT_EQ(values_of(out), (Floats{2, 4}));
}

}  // namespace
}  // namespace oarlock
