// Finding CANN, its errors, and the ways round what an older one lacks.

#include <dlfcn.h>
#include <gmock/gmock.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "cc/core/copy.h"
#include "cc/npu/adapter/codes.h"
#include "cc/npu/adapter/loader.h"
#include "cc/npu/caching_allocator.h"
#include "cc/npu/event.h"
#include "cc/npu/launch.h"
#include "tests/npu/harness.h"

namespace oarlock::npu {
namespace {

using testing::HasSubstr;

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
  EXPECT_THAT(message_of<Error>(SysCtrl::initialize), HasSubstr("set_env.sh"));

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
  EXPECT_THAT(driver_info().problem, HasSubstr("ASCEND_RT_VISIBLE_DEVICES"));
}

UNCHECKED_SIM_TEST(Loader, CountsAsTheRuntimeWillWithoutStartingIt) {
  for (const char* list :
       {"0,1,2,3", "2", "1,3,8", "0,", "1,x,2", "1,2x", "3,1", "1,1", "-1", ""}) {
    SCOPED_TRACE(list);
    setenv("ASCEND_RT_VISIBLE_DEVICES", list, 1);
    run_in_child([] {
      const int expected = device_count();
      uint32_t counted = 0;
      loader::runtime().aclrtGetDeviceCount(&counted);
      EXPECT_EQ(expected, static_cast<int>(counted));
    });
  }
  unsetenv("ASCEND_RT_VISIBLE_DEVICES");
  EXPECT_TRUE(device_count() == 4 && device_name(0).starts_with("Ascend910B4"));
  setenv("ASCEND_RT_VISIBLE_DEVICES", "2", 1);
  SysCtrl::initialize();
  setenv("ASCEND_RT_VISIBLE_DEVICES", "0,1", 1);
  EXPECT_EQ(device_count(), 1);
}

// Installs the simulator as CANN's runtime, and returns the folder for operator libraries.
std::string install_runtime() {
  const std::string root = install_as("/lib64", "libascendcl.so");
  setenv("ASCEND_HOME_PATH", root.c_str(), 1);
  setenv("ASCEND_OPP_PATH", root.c_str(), 1);
  return root + "/lib64/";
}

UNCHECKED_SIM_TEST(Loader, OpensOperatorLibrariesInOrderAndOnlyAsFarAsNeeded) {
  static const std::string folder = install_runtime();
  static std::vector<std::string> left = {
      "libopapi_math.so",   "libopapi_nn.so", "libopapi_transformer.so",
      "libopapi_legacy.so", "libopapi.so",    "libaclnn_math.so"};
  for (const std::string& name : left)
    std::filesystem::copy_file(folder + "libascendcl.so", folder + name);
  for (; !left.empty(); left.erase(left.begin())) {
    run_in_child([] {
      EXPECT_TRUE(loader::find_operator_symbol("aclnnAdd"));
      for (const std::string& name : left) {
        const bool opened = dlopen((folder + name).c_str(), RTLD_LAZY | RTLD_NOLOAD);
        EXPECT_EQ(opened, name == left.front()) << name;
      }
      EXPECT_EQ(driver_info().operator_problems, "");
    });
    std::filesystem::remove(folder + left.front());
  }
}

UNCHECKED_SIM_TEST(Loader, SaysWhyOperatorsCannotRun) {
  const std::string folder = install_runtime();
  run_in_child([] {
    setenv("OARLOCK_NPU_SIMULATOR_HIDE", "aclnnAdd", 1);
    EXPECT_THAT(driver_info().operator_problems, HasSubstr("no operator library is beside"));
  });
  for (const char* name : {"libopapi_math.so", "libopapi_nn.so"})
    std::ofstream(folder + name) << "x";
  unsetenv("ASCEND_OPP_PATH");
  for (const char* part :
       {"libopapi_math.so could not be loaded", "libopapi_nn.so could not be loaded",
        "file too short", "ASCEND_OPP_PATH is not set", "set_env.sh"}) {
    EXPECT_THAT(driver_info().operator_problems, HasSubstr(part));
  }
}

SIM_TEST(Adapter, AFailedLaunchIsClassifiedByTheRuntimesCode) {
  const Tensor x = tensor_on(0, {1});
  const auto fail_with = [&](int code) {
    SIM(Fail)("aclnnAdds", 1, code);
    queue_add(x, 1, x);
  };
  EXPECT_THROW(fail_with(207001), OutOfMemoryError);
  for (const int code : {507013, 507016, 507017, 507034, 507036, 507042, 507043, 507044, 507045,
                         507048, 507049, 507054, 507055}) {
    EXPECT_THAT(message_of<DeviceFaultError>([&] { fail_with(code); }), HasSubstr("ACL_ERROR_RT_"));
  }
  EXPECT_THAT(message_of<DriverError>([&] { fail_with(561107); }), HasSubstr("set_env.sh"));
  EXPECT_THAT(message_of<DriverError>([&] { fail_with(561112); }), HasSubstr("ops) package"));
}

SIM_TEST(Adapter, WithNoLastErrorAFailedLaunchKeepsItsOwnCode) {
  setenv("OARLOCK_NPU_SIMULATOR_HIDE", "aclrtGetLastError", 1);
  const Tensor x = tensor_on(0, {1});
  SIM(Fail)("aclnnAdds", 1, 507015);
  EXPECT_THAT(message_of<DriverError>([&] { queue_add(x, 1, x); }), HasSubstr("(361001)"));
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
  for (const char* hidden :
       {OARLOCK_ACL_OPTIONAL_FUNCTIONS(NAME) OARLOCK_HAL_FUNCTIONS(NAME) "optional"}) {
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

}  // namespace
}  // namespace oarlock::npu
