// The simulator is the only evidence for the rest, so these show that it refuses what it should.

#include <thread>

#include "cc/npu/adapter/loader.h"
#include "cc/npu/guard.h"
#include "cc/npu/launch.h"
#include "tests/npu/harness.h"

namespace oarlock::npu {
namespace {

const abi::Runtime& started() {
  const abi::Runtime& cann = loader::runtime();
  EXPECT_EQ(cann.aclInit(nullptr) + cann.aclrtSetDevice(0), 0);
  return cann;
}

void* allocated() { return driver::allocate(64); }

// For functions that the adapter does not use.
template <class... Arguments>
int call(const char* name, Arguments... arguments) {
  return reinterpret_cast<int (*)(Arguments...)>(simulator_symbol(name))(arguments...);
}

template <class Body>
int code_from(const Body& body) {
  try {
    body();
  } catch (const DriverFailure& failure) {
    return failure.code;
  }
  return 0;
}

UNCHECKED_SIM_TEST(Simulator, TheHostCannotReadDeviceMemory) {
  started();
  const auto* memory = static_cast<volatile char*>(allocated());
  EXPECT_DEATH(std::exit(*memory * 0), "");
}

UNCHECKED_SIM_TEST(Simulator, ContextsBelongToThreadsAndAreCounted) {
  const abi::Runtime& cann = started();
  std::thread([] { EXPECT_EQ(code_from(allocated), 107002); }).join();
  EXPECT_EQ(cann.aclrtSetDevice(4), 107001);
  EXPECT_EQ(cann.aclrtSetDevice(0) + cann.aclrtResetDevice(0) + cann.aclrtSynchronizeDevice(), 0);
  EXPECT_EQ(cann.aclrtResetDevice(0), 0);
  EXPECT_EQ(cann.aclrtSynchronizeDevice(), 107002);
  EXPECT_EQ(cann.aclrtResetDevice(0), 507007);
  EXPECT_EQ(cann.aclFinalize(), 0);
  EXPECT_EQ(cann.aclFinalize(), 100037);
  EXPECT_EQ(SIM(Count)("rejections"), 5);
}

UNCHECKED_SIM_TEST(Simulator, RefusesAnotherDevicesStreamAndMemory) {
  const abi::Runtime& cann = started();
  void* memory = allocated();
  const StreamHandle stream = driver::create_stream();
  cann.aclrtSetDevice(1);
  char host[64];
  EXPECT_EQ(code_from([&] { driver::queue_copy(allocated(), allocated(), 64, stream); }), 107003);
  EXPECT_EQ(code_from([&] { driver::copy_to_host(host, memory, 64); }), 107000);
  EXPECT_EQ(code_from([&] { driver::copy_between_devices(allocated(), memory, 64); }), 107000);
  driver::enable_peer_access(0);
  EXPECT_EQ(code_from([&] { driver::copy_between_devices(allocated(), memory, 64); }), 0);
}

UNCHECKED_SIM_TEST(Simulator, RefusesFreedPointersAndBadSizes) {
  started();
  void* memory = allocated();
  char host[128];
  EXPECT_EQ(code_from([] { driver::allocate(0); }), 100000);
  EXPECT_EQ(code_from([&] { driver::copy_to_host(host, memory, 65); }), 107000);
  EXPECT_EQ(code_from([&] { driver::copy_from_host(host, memory, 8); }), 107000);
  driver::queue_copy(allocated(), memory, 64, nullptr);
  driver::release(memory);
  EXPECT_EQ(code_from(driver::synchronize_device), 507053) << "freed under queued work";
  EXPECT_EQ(code_from(driver::synchronize_device), 0) << "reported once";
  EXPECT_EQ(code_from([&] { driver::copy_to_host(host, memory, 8); }), 107000);
  EXPECT_EQ(code_from([&] { driver::release(memory); }), 107000);
  EXPECT_EQ(SIM(Count)("allocations"), 1);
}

UNCHECKED_SIM_TEST(Simulator, ABlockingCopyWaitsForNoStream) {
  started();
  void *source = allocated(), *target = allocated();
  int value = 5;
  driver::copy_from_host(source, &value, sizeof value);
  driver::queue_copy(target, source, sizeof value, nullptr);
  driver::copy_to_host(&value, target, sizeof value);
  EXPECT_EQ(value, -1);
  driver::synchronize_stream(nullptr);
  driver::copy_to_host(&value, target, sizeof value);
  EXPECT_EQ(value, 5);
}

UNCHECKED_SIM_TEST(Simulator, QueuedCopiesAreLateOnlyWithPinnedMemory) {
  const abi::Runtime& cann = started();
  void* memory = allocated();
  void* pinned = nullptr;
  char pageable = 0;
  ASSERT_EQ(call("aclrtMallocHost", &pinned, size_t{1}), 0);
  EXPECT_EQ(call("aclrtMemsetAsync", memory, size_t{64}, 7, size_t{64}, nullptr), 0);
  EXPECT_EQ(cann.aclrtMemcpyAsync(pinned, 1, memory, 1, abi::kDeviceToHost, nullptr), 0);
  EXPECT_EQ(*static_cast<char*>(pinned), -1);
  EXPECT_EQ(cann.aclrtMemcpyAsync(&pageable, 1, memory, 1, abi::kDeviceToHost, nullptr), 0);
  EXPECT_TRUE(pageable == 7 && *static_cast<char*>(pinned) == 7);
  EXPECT_EQ(call("aclrtMemset", &pageable, size_t{1}, 0, size_t{1}), 107000);
  EXPECT_EQ(call("aclrtFreeHost", pinned) + SIM(Count)("host_allocations"), 0);
}

UNCHECKED_SIM_TEST(Simulator, AnExplicitContextHasItsOwnStreams) {
  started();
  const ContextHandle primary = driver::current_context();
  const StreamHandle stream = driver::create_stream();
  void* context = nullptr;
  ASSERT_EQ(call("aclrtCreateContext", &context, 0), 0);
  EXPECT_EQ(code_from([&] { driver::destroy_stream(stream); }), 107003);
  EXPECT_EQ(call("aclrtDestroyContext", primary), 107002);
  EXPECT_EQ(call("aclrtDestroyContext", context) + call("aclrtResetDeviceForce", 0), 0);
  EXPECT_EQ(SIM(Count)("streams"), 0);
}

OARLOCK_ACLNN_OPERATOR(Gelu, Tensor, Tensor);

SIM_TEST(Simulator, TheFirstGeluUsesTanhAsDevicesAreSaidTo) {
  const Tensor x = tensor_on(0, {5}), first = tensor_on(0, {0}), exact = tensor_on(0, {0});
  ASSERT_TRUE(launch(aclnn::kSubs, x, 2, 2, x) && launch(kGelu, x, first) &&
              launch(aclnn::kGeluV2, x, 0, exact));
  EXPECT_NEAR(values_of(first)[0], 0.841192, 1e-6);
  EXPECT_NEAR(values_of(exact)[0], 0.841345, 1e-6);
}

UNCHECKED_SIM_TEST(Simulator, TheTwoKindsOfEventDiffer) {
  const abi::Runtime& cann = started();
  void *older = nullptr, *newer = nullptr;
  cann.aclrtCreateEventWithFlag(&older, abi::kEventTimeLine);
  cann.aclrtCreateEventExWithFlag(&newer, abi::kEventSync);
  EXPECT_FALSE(driver::query_event(static_cast<EventHandle>(older)));
  EXPECT_TRUE(driver::query_event(static_cast<EventHandle>(newer)));
  EXPECT_EQ(cann.aclrtRecordEvent(older, nullptr) + cann.aclrtRecordEvent(newer, nullptr), 0);
  EXPECT_EQ(cann.aclrtStreamWaitEvent(nullptr, older), 207000);
  EXPECT_EQ(cann.aclrtRecordEvent(older, nullptr), 207000);
  EXPECT_EQ(cann.aclrtDestroyEvent(older), 507006);
  EXPECT_EQ(cann.aclrtDestroyEvent(newer), 0);
  EXPECT_EQ(cann.aclrtSynchronizeEvent(newer), 107017);
}

UNCHECKED_SIM_TEST(Simulator, OperatorsCheckShapesTypesAndDevices) {
  const Tensor x = tensor_on(0, {1, 2}), three = tensor_on(0, {1, 2, 3}),
               far = tensor_on(1, {1, 2});
  const Tensor whole = Tensor::empty({2}, DType::INT32, device(0));
  for (const Tensor& out : {three, whole, x.as_strided({2}, {0}, 0)}) {
    EXPECT_FALSE(launch(aclnn::kAdds, x, 1, 1, out));
  }
  EXPECT_EQ(code_from([&] { queue_add(x, 1, far); }), 161002) << "from the second phase";
  EXPECT_EQ(code_from([&] { queue_add(x, 1, Tensor()); }), 161001);
  EXPECT_EQ(SIM(Count)("descriptors") + SIM(Count)("executors"), 0);
}

UNCHECKED_SIM_TEST(Simulator, FailsTheNthCallOnce) {
  const abi::Runtime& cann = started();
  SIM(Fail)("aclrtSynchronizeDevice", 2, 507899);
  EXPECT_EQ(cann.aclrtSynchronizeDevice() + cann.aclrtSetDevice(0), 0);
  EXPECT_EQ(cann.aclrtSynchronizeDevice(), 507899);
  EXPECT_EQ(cann.aclrtSynchronizeDevice(), 0);
  EXPECT_EQ(SIM(Calls)("aclrtSynchronizeDevice"), 3);
  EXPECT_TRUE(cann.aclGetRecentErrMsg());
  EXPECT_FALSE(cann.aclGetRecentErrMsg());
}

}  // namespace
}  // namespace oarlock::npu
