// Faults that other projects shipped. Each comment says where it was reported.

#include <atomic>
#include <cstdlib>
#include <thread>

#include "cc/npu/adapter/loader.h"
#include "cc/npu/caching_allocator.h"
#include "cc/npu/event.h"
#include "cc/npu/guard.h"
#include "tests/npu/harness.h"

namespace oarlock::npu {
namespace {

// pytorch/pytorch 91122 and 94864
SIM_TEST(KnownFault, LeavingAGuardCreatesNoContext) {
  {
    const NPUGuard guard(1);
    EXPECT_EQ(values_of(tensor_on(1, {1})), Floats{1});
  }
  EXPECT_EQ(current_device(), 0);
  EXPECT_EQ(SIM(ContextsCreated)(0), 0);
  // The index was remembered although CANN is still bound to device 1.
  const int64_t before = memory_stats(1).allocations.allocated;
  EXPECT_EQ(values_of(tensor_on(current_device(), {2})), Floats{2});
  EXPECT_EQ(memory_stats(1).allocations.allocated, before);
  EXPECT_EQ(bound_device(), 0);
}

// vllm-project/vllm-ascend 8041, sgl-project/sglang 30112
SIM_TEST(KnownFault, WorkerThreadsLeaveDeviceZeroAlone) {
  const Tensor x = tensor_on(2, {1, 2});
  std::thread([&] {
    EXPECT_EQ(current_device(), 0);
    EXPECT_TRUE(current_stream().query());
    device_synchronize();
    queue_add(x, 1, x);
    EXPECT_EQ(values_of(x), (Floats{2, 3}));
  }).join();
  EXPECT_EQ(SIM(ContextsCreated)(0), 0);
  EXPECT_EQ(SIM(Count)("device_references"), 1);
}

// lm-sys/FastChat 2843, Ascend/pytorch 8446
NPU_TEST(KnownFault, AThreadWithNoContextIsBoundFirst) {
  const Tensor x = tensor_on(0, {5});
  std::thread([] { EXPECT_TRUE(allocate(64 << 20, 0).data()); }).join();
  std::thread([] { EXPECT_GT(mem_get_info(0).total, 0u); }).join();
  std::thread([] { device_synchronize(0); }).join();
  std::thread([] { NPUEvent().record(stream_from_pool(0)); }).join();
  std::thread([&] { EXPECT_EQ(values_of(x), Floats{5}); }).join();
}

// Ascend/pytorch 1530. The stress test does the same under ThreadSanitizer.
SIM_TEST(KnownFault, UsedDevicesAreReadWhileOtherThreadsAddToThem) {
  std::atomic<int> arrived = 0;
  std::vector<std::thread> threads;
  for (int t = 0; t < 8; ++t) {
    threads.emplace_back([&, t] {
      for (++arrived; arrived < 8;) std::this_thread::yield();
      set_device(t % 4);
      for (const DeviceIndex index : used_devices()) EXPECT_TRUE(device_context(index));
      synchronize_used_devices();
    });
  }
  for (std::thread& thread : threads) thread.join();
  EXPECT_EQ(used_devices().size(), 4u);
  EXPECT_EQ(SIM(Calls)("aclrtSetDevice"), 4);
  EXPECT_EQ(SIM(Calls)("aclInit"), 1);
}

// opendatalab/MinerU 2547
UNCHECKED_SIM_TEST(KnownFault, AnotherLibraryInitialisedCannFirst) {
  const abi::Runtime& other = loader::runtime();
  void* memory = nullptr;
  ASSERT_EQ(other.aclInit(nullptr), 0);
  ASSERT_EQ(other.aclrtSetDevice(0), 0);
  EXPECT_EQ(values_of(tensor_on(1, {1})), Floats{1});
  EXPECT_EQ(bound_device(), 0);
  SysCtrl::finalize();
  EXPECT_EQ(SIM(Calls)("aclFinalize") + SIM(Calls)("aclFinalizeReference"), 0);
  EXPECT_EQ(other.aclrtMalloc(&memory, 64, abi::kHugePagesFirst), 0);
  EXPECT_EQ(SIM(Count)("device_references"), 1);
  EXPECT_EQ(other.aclFinalize(), 0);
}

// vllm-project/vllm-ascend 4502, tile-ai/tilelang-ascend 1694
NPU_TEST(KnownFault, QueriesLeaveForkingPossibleAndABadForkIsExplained) {
  EXPECT_GT(device_count(), 0);
  EXPECT_TRUE(device_name(0).starts_with("Ascend"));
  EXPECT_TRUE(driver_info().found && current_stream() == default_stream());
  EXPECT_EQ(memory_stats().segments.current, 0);
  EXPECT_FALSE(SysCtrl::is_initialized());
  run_in_child([] { EXPECT_EQ(values_of(tensor_on(0, {1})), Floats{1}); });

  static Tensor inherited;
  inherited = tensor_on(0, {1});
  run_in_child([] {
    EXPECT_TRUE(SysCtrl::is_in_bad_fork());
    EXPECT_NE(message_of<Error>([] { values_of(inherited); }).find("'spawn'"), std::string::npos);
    EXPECT_NE(message_of<Error>([] { tensor_on(0, {2}); }).find("forked"), std::string::npos);
    inherited = Tensor();
  });
  EXPECT_EQ(values_of(inherited), Floats{1});
}

// PaddlePaddle/Paddle 44013
SIM_TEST(KnownFault, WhatOutlivesTheRuntimeMakesNoCalls) {
  int64_t calls = 0;
  {
    const NPUGuard outer(1);
    const NPUStreamGuard inner(stream_from_pool(2));
    const Tensor x = tensor_on(2, {1});
    record_stream(x.storage(), default_stream(2));
    NPUEvent event;
    event.record();
    SysCtrl::finalize();
    calls = SIM(Calls)("*");
    EXPECT_EQ(message_of<Error>([&] { values_of(x); }), "the NPU runtime has been finalised");
  }
  EXPECT_EQ(SIM(Calls)("*"), calls);
}

// PaddlePaddle/PaddleCustomDevice 1026
SIM_TEST(KnownFault, NothingKeepsADestroyedStream) {
  const NPUStream side = stream_from_pool(0);
  NPUEvent event;
  event.record(side);
  record_stream(allocate(64, 0), side);
  allocate(64, 0);  // The allocator now has an event on `side` too.
  reset_used_devices();
  EXPECT_EQ(SIM(Count)("streams") + SIM(Count)("events"), 0);
  event.synchronize();
  event.block(side);
  EXPECT_TRUE(event.query());
  const NPUStreamGuard guard(side);
  EXPECT_EQ(values_of(tensor_on(0, {3})), Floats{3});
}

// PaddlePaddle/Paddle 56745
SIM_TEST(KnownFault, AnEventLivesUntilItsLastUserIsDone) {
  const Tensor x = tensor_on(0, {1});
  const NPUStream side = stream_from_pool(0);
  queue_add(x, 1, x);
  {
    NPUEvent event;
    event.record();
    event.block(side);
  }
  NPUEvent shared;
  std::thread recorder([&] {
    for (int i = 0; i < 200; ++i) shared.record(stream_from_pool(1));
  });
  for (int i = 0; i < 200; ++i) shared.query();
  recorder.join();
  NPUEvent().record(stream_from_pool(0));  // Takes over the first event's handle.
  const NPUStreamGuard guard(side);
  EXPECT_EQ(values_of(x), Floats{2});
}

// pytorch/pytorch 27366
Floats read_view_on_side_stream_after_free(bool record) {
  const NPUStream side = stream_from_pool(0);
  const Tensor out = tensor_on(0, {0, 0});
  {
    const Tensor view = tensor_on(0, {1, 2, 3, 4}).as_strided({2}, {1}, 2);
    const NPUStreamGuard guard(side);
    queue_add(view, 10, out);
    if (record) record_stream(view.storage(), side);
  }
  const Tensor next = tensor_on(0, {-1, -1, -1, -1});
  side.synchronize();
  return values_of(out);
}

SIM_TEST(KnownFault, RecordingAStreamOnAnOffsetViewProtectsItsBlock) {
  EXPECT_EQ(read_view_on_side_stream_after_free(false), (Floats{9, 9}));
  EXPECT_EQ(read_view_on_side_stream_after_free(true), (Floats{13, 14}));
}

// Ascend/pytorch 23351
SIM_TEST(KnownFault, EmptyingTheCacheWaitsForEachUsedDevice) {
  for (const int index : {1, 3}) {
    const Tensor x = tensor_on(index, {1});
    queue_add(x, 1, x);  // Would fault if its memory went first.
  }
  empty_cache();
  EXPECT_EQ(SIM(Count)("allocations"), 0);
  synchronize_used_devices();
  EXPECT_EQ(current_device(), 0);
  EXPECT_EQ(SIM(ContextsCreated)(0) + SIM(ContextsCreated)(2), 0);
}

}  // namespace
}  // namespace oarlock::npu
