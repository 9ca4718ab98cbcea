// Starting and ending the runtime (SysCtrl), and choosing and resetting devices (NPUFunctions).

#include <gmock/gmock.h>
#include <unistd.h>

#include <cstdlib>
#include <thread>

#include "cc/core/warnings.h"
#include "cc/npu/adapter/codes.h"
#include "cc/npu/adapter/loader.h"
#include "cc/npu/event.h"
#include "cc/npu/guard.h"
#include "cc/npu/launch.h"
#include "tests/npu/harness.h"

namespace oarlock::npu {
namespace {

using testing::HasSubstr;

SIM_TEST(SysCtrl, RetriesAfterAFailedStartAndThenStartsOnce) {
  SIM(Fail)("aclInit", 1, 500000);
  EXPECT_THROW(SysCtrl::initialize(), DriverError);
  EXPECT_FALSE(SysCtrl::is_initialized());
  SysCtrl::finalize();  // Nothing has started, so this ends nothing.
  SysCtrl::initialize();
  SysCtrl::initialize();
  EXPECT_TRUE(SysCtrl::is_initialized() && !SysCtrl::is_finalized() && used_devices().empty());
  EXPECT_EQ(SIM(Calls)("aclInit"), 2);
}

NPU_TEST(SysCtrl, HooksRunOnceInOrderWhileDevicesWork) {
  std::string order;
  const Tensor x = tensor_on(0, {7});
  SysCtrl::add_release_hook([&] { order += values_of(x) == Floats{7} ? 'c' : '?'; }, 5);
  SysCtrl::add_release_hook([&] { order += 'a', SysCtrl::finalize(); });
  SysCtrl::add_release_hook([&] { order += 'b'; });
  std::thread other(SysCtrl::finalize);
  SysCtrl::finalize();
  other.join();
  EXPECT_EQ(order, "abc");
  EXPECT_TRUE(SysCtrl::is_finalized() && !SysCtrl::is_initialized());
  EXPECT_THAT(message_of<Error>(SysCtrl::initialize), HasSubstr("finalised"));
}

SIM_TEST(SysCtrl, AFailingHookDoesNotStopTheRelease) {
  const Tensor x = tensor_on(0, {7});
  SysCtrl::add_release_hook([] { OARLOCK_THROW(ValueError, "from a hook"); });
  EXPECT_EQ(message_of<ValueError>(SysCtrl::finalize), "from a hook");
  EXPECT_FALSE(SysCtrl::is_finalized());
}

SIM_TEST(SysCtrl, FinalisingWaitsForThreadsThatAreInTheDriver) {
  const Tensor x = tensor_on(1, {0});
  std::thread worker([&] {
    EXPECT_EQ(message_of<Error>([&] {
                for (;;) queue_add(x, 1, x);
              }),
              "the NPU runtime has been finalised");
  });
  while (SIM(Calls)("aclnnAdds") < 50) std::this_thread::yield();
  SysCtrl::finalize();
  worker.join();
}

UNCHECKED_SIM_TEST(SysCtrl, ExitReleasesEverythingWithTensorsAlive) {
  static Tensor alive;
  device_count();
  std::atexit([] {  // Added before the runtime's own handler, so it runs after.
    if (!SysCtrl::is_finalized() || SIM(Count)("allocations") + SIM(Count)("rejections")) _exit(1);
  });
  alive = tensor_on(1, {1});
  queue_add(alive, 1, alive);
  // Each operator's static objects are younger than the handlers that were added before its use.
  const NPUGuard guard(1);
  EXPECT_TRUE(launch(aclnn::kNeg, alive, alive));
}

UNCHECKED_SIM_TEST(SysCtrl, ALaterUserOfCannKeepsItsDeviceAndItsRuntime) {
  const Tensor x = tensor_on(0, {1});
  const abi::Runtime& other = loader::runtime();
  EXPECT_EQ(other.aclInit(nullptr), code::kRepeatInitialize);
  EXPECT_EQ(other.aclrtSetDevice(3), 0);
  queue_add(x, 1, x);
  EXPECT_EQ(values_of(x), Floats{2});
  EXPECT_EQ(bound_device(), 3);
  SysCtrl::finalize();
  EXPECT_EQ(other.aclrtSynchronizeDevice(), 0);
  EXPECT_EQ(SIM(Count)("init_count"), 1);
  EXPECT_EQ(SIM(Count)("rejections"), 0);
}

SIM_TEST(Functions, SetExchangeAndRawForms) {
  EXPECT_EQ(exchange_device(2), 0);
  EXPECT_EQ(exchange_device(1), 2);
  EXPECT_EQ(bound_device(), 1);
  EXPECT_EQ(device_context(1), driver::current_context());
  EXPECT_THAT(message_of<Error>([] { device_context(0); }), HasSubstr("has not been used"));
  EXPECT_THAT(message_of<IndexError>([] { set_device(4); }), HasSubstr("npu:4 is out of range"));
  EXPECT_THROW(set_device(65537), IndexError);
  EXPECT_EQ(raw::set_device(4), code::kRtInvalidDeviceId);
  SIM(Fail)("aclrtSetDevice", 1, 507033);
  EXPECT_EQ(raw::set_device(3), 507033);
  DeviceIndex index;
  EXPECT_EQ(raw::get_device(&index) + raw::device_synchronize(1), 0);
  EXPECT_EQ(index, 1);
  EXPECT_EQ(raw::synchronize_used_devices() + raw::reset_used_devices(), 0);
  SysCtrl::finalize();
  EXPECT_EQ(raw::set_device(0), code::kUninitialize);
}

SIM_TEST(Functions, AFailedRestoreIsThrownByTheNextCall) {
  const Tensor x = tensor_on(0, {1});
  {
    const NPUGuard guard(1);
    SIM(Fail)("aclrtSetCurrentContext", 1, 507899);
  }
  EXPECT_EQ(current_device(), 0);
  EXPECT_THAT(message_of<DriverError>([&] { values_of(x); }), HasSubstr("previous device"));
  EXPECT_EQ(values_of(x), Floats{1});
}

SIM_TEST(Functions, ResetRefusesLiveTensorsAndRecoversFromAFault) {
  Tensor x = tensor_on(1, {1});
  EXPECT_THAT(message_of<Error>(reset_used_devices), HasSubstr("1 allocations are alive"));
  SIM(FaultNextTask)(507015);
  queue_add(x, 1, x);
  EXPECT_THROW(values_of(x), DeviceFaultError);
  EXPECT_THROW(values_of(x), DeviceFaultError) << "a lost result must never be read";
  x = Tensor();
  EXPECT_THROW(reset_used_devices(), DeviceFaultError);
  EXPECT_TRUE(used_devices().empty());
  EXPECT_EQ(values_of(tensor_on(1, {2})), Floats{2});
}

NPU_TEST(Functions, SyncDebugModeWarnsOrThrowsOnWaitsAlone) {
  static std::string warnings;
  set_warning_handler([](const std::string& message) { warnings += message; });
  const Tensor x = tensor_on(0, {1});
  set_sync_debug_mode(SyncDebugMode::kWarn);
  values_of(x);
  EXPECT_EQ(warnings, "a copy to the host makes the host wait for the NPU");
  set_sync_debug_mode(SyncDebugMode::kError);
  queue_add(x, 1, x);
  stream_from_pool().wait_stream(current_stream());
  EXPECT_THROW(device_synchronize(), Error);
  EXPECT_THROW(current_stream().synchronize(), Error);
  EXPECT_THROW(NPUEvent().synchronize(), Error);
  EXPECT_THROW(tensor_on(0, {1}), Error);
}

}  // namespace
}  // namespace oarlock::npu
