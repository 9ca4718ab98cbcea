// The loader, the adapter's errors and fallbacks, SysCtrl and NPUFunctions.

#include <gmock/gmock.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>
#include <fstream>
#include <thread>

#include "cc/core/copy.h"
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
using Floats = std::vector<float>;

// Makes a folder in which `name` is the simulator, and leaves CANN's variables unset.
std::string install_as(const std::string& folder, const char* name) {
  const std::string root = testing::TempDir() + "/" + std::to_string(getpid());
  mkdir(root.c_str(), 0700);
  mkdir((root + folder).c_str(), 0700);
  const std::string simulator = realpath("cc/npu/sim/liboarlock_npu_sim.so", nullptr);
  EXPECT_EQ(symlink(simulator.c_str(), (root + folder + "/" + name).c_str()), 0);
  for (const char* variable : {"OARLOCK_NPU_SIMULATOR", "ASCEND_HOME_PATH", "LD_LIBRARY_PATH"}) {
    unsetenv(variable);
  }
  return root;
}

#define SKIP_IF_CANN_IS_INSTALLED() \
  if (access("/usr/local/Ascend", F_OK) == 0) GTEST_SKIP() << "CANN is installed"

UNCHECKED_SIM_TEST(Loader, WithNoDriverThereAreNoDevicesUntilOneIsInstalled) {
  SKIP_IF_CANN_IS_INSTALLED();
  const std::string root = install_as("/lib64", "libascendcl.so");
  int count = -1;
  EXPECT_EQ(device_count(), 0);
  EXPECT_EQ(raw::get_device_count(&count), code::kRtNoDevice);
  EXPECT_EQ(count, 0);
  EXPECT_FALSE(is_simulated());
  EXPECT_THAT(message_of<Error>(device_count_ensure_non_zero), HasSubstr("CANN was not found"));
  EXPECT_THAT(message_of<Error>(SysCtrl::initialize), HasSubstr("ASCEND_HOME_PATH"));

  setenv("ASCEND_HOME_PATH", root.c_str(), 1);
  EXPECT_EQ(values_of(tensor_on(0, {1})), Floats{1});
  EXPECT_EQ(driver_info().library, root + "/lib64/libascendcl.so");
  EXPECT_TRUE(is_simulated()) << "under any name";
}

UNCHECKED_SIM_TEST(Loader, SkipsTheStubFolderAndKnowsTheNewerName) {
  SKIP_IF_CANN_IS_INSTALLED();
  const std::string root = install_as("/devlib", "libascendcl.so");
  install_as("/lib64", "libacl_rt.so");
  setenv("LD_LIBRARY_PATH", (root + "/devlib").c_str(), 1);
  EXPECT_EQ(device_count(), 0);
  setenv("LD_LIBRARY_PATH", (root + "/devlib:" + root + "/lib64").c_str(), 1);
  EXPECT_EQ(driver_info().library, root + "/lib64/libacl_rt.so");
}

UNCHECKED_SIM_TEST(Loader, SaysWhatIsWrongWithALibraryOrASetting) {
  const std::string broken = testing::TempDir() + "/broken.so";
  std::ofstream(broken) << "not a library";
  setenv("OARLOCK_NPU_SIMULATOR_LIBRARY", broken.c_str(), 1);
  EXPECT_THAT(driver_info().problem, HasSubstr("broken.so could not be loaded"));
  setenv("OARLOCK_NPU_SIMULATOR_LIBRARY", "libm.so.6", 1);
  EXPECT_THAT(driver_info().problem, HasSubstr("lacks the function aclInit"));
  for (const char* setting : {"two", "-1", "65", "2x", "99999999999"}) {
    setenv("OARLOCK_NPU_SIMULATOR", setting, 1);
    EXPECT_EQ(device_count(), 0);
    EXPECT_THAT(driver_info().problem, HasSubstr(std::string("got '") + setting));
  }
}

UNCHECKED_SIM_TEST(Loader, ReportsDevicesThatAreHidden) {
  run_in_child([] {
    setenv("ASCEND_RT_VISIBLE_DEVICES", "1,3,8", 1);
    EXPECT_EQ(device_count(), 2);
  });
  setenv("ASCEND_RT_VISIBLE_DEVICES", "3,1", 1);
  EXPECT_EQ(device_count(), 0);
  EXPECT_THAT(driver_info().problem, HasSubstr("ACL_ERROR_RT_NO_DEVICE"));
}

SIM_TEST(Adapter, ErrorsCarryTheCallTheCodeAndCannsMessage) {
  SIM(Fail)("aclrtSetDevice", 1, 507033);
  try {
    set_device(1);
    ADD_FAILURE() << "nothing was thrown";
  } catch (const DriverError& error) {
    EXPECT_STREQ(error.call, "aclrtSetDevice");
    EXPECT_EQ(error.code, 507033);
    EXPECT_STREQ(error.what(),
                 "aclrtSetDevice failed with ACL_ERROR_RT_DEV_SETUP_ERROR (507033): "
                 "simulator: aclrtSetDevice: injected failure");
  }
  const auto fail_with = [](int code) {
    SIM(Fail)("aclrtGetMemInfo", 1, code);
    mem_get_info(0);
  };
  EXPECT_THROW(fail_with(207018), OutOfMemoryError);
  EXPECT_THROW(fail_with(207000), UnsupportedError);
  EXPECT_THROW(fail_with(507015), DeviceFaultError);
  EXPECT_THAT(message_of<DriverError>([&] { fail_with(42); }), HasSubstr("unknown code (42)"));
}

void use_everything() {
  EXPECT_TRUE(driver_info().found && device_name(0).starts_with("Ascend"));
  const Tensor x = tensor_on(1, {1});
  const NPUStream side = stream_from_pool(1);
  NPUEvent start(true), end(true);
  for (int i = 0; i < 1100; ++i) {  // More events than an older CANN allows at once.
    start.record(default_stream(1));
    queue_add(x, 1, x);
    end.record(default_stream(1));
  }
  EXPECT_FALSE(end.query());
  end.block(side);
  while (!side.query()) continue;
  EXPECT_TRUE(end.query());
  EXPECT_GE(start.elapsed_time(end), 0);
  EXPECT_EQ(values_of(to_device(x, device(0))), Floats{1101});
  SIM(Fail)("aclrtGetMemInfo", 1, 507899);
  EXPECT_THROW(mem_get_info(0), DriverError);
  empty_cache();
}

UNCHECKED_SIM_TEST(Adapter, WorksWithoutEachOptionalSymbolAndWithoutAll) {
#define NAME(name, type) #name,
  for (const char* hidden : {OARLOCK_ACL_OPTIONAL_FUNCTIONS(NAME) "optional"}) {
    if (hidden == std::string_view("aclrtQueryEvent")) continue;  // The fallback itself.
    SCOPED_TRACE(hidden);
    setenv("OARLOCK_NPU_SIMULATOR_HIDE", hidden, 1);
    run_in_child([] {
      const std::string name = std::getenv("OARLOCK_NPU_SIMULATOR_HIDE");
      EXPECT_FALSE(
          loader::find_operator_symbol(name == "optional" ? "aclrtGetSocName" : name.c_str()));
      use_everything();
      expect_clean_shutdown();
    });
  }
}

SIM_TEST(Adapter, ASymbolThatAnswersUnsupportedIsPassedOver) {
  SIM(Fail)("aclrtCreateStreamWithConfig", 1, 207000);
  EXPECT_EQ(values_of(tensor_on(0, {1})), Floats{1});
  EXPECT_EQ(SIM(Calls)("aclrtCreateStream"), 1);
}

SIM_TEST(Adapter, AnOperatorNeedsBothHalves) {
  setenv("OARLOCK_NPU_SIMULATOR_HIDE", "aclnnNeg,aclnnExpGetWorkspaceSize", 1);
  const Tensor x = tensor_on(0, {4});
  EXPECT_FALSE(launch(aclnn::kNeg, x, x) || launch(aclnn::kExp, x, x));
  EXPECT_TRUE(launch(aclnn::kSqrt, x, x));
  EXPECT_EQ(values_of(x), Floats{2});
}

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
