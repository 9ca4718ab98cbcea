#include "tests/npu/harness.h"

#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>

#include "cc/npu/adapter/loader.h"
#include "cc/npu/guard.h"
#include "cc/npu/launch.h"

namespace oarlock::npu {

bool simulator_requested() { return std::getenv("OARLOCK_NPU_SIMULATOR") != nullptr; }

void* simulator_symbol(const char* name) {
  void* symbol = loader::find_operator_symbol(name);
  OARLOCK_CHECK(symbol, Error, "the library has no ", name);
  return symbol;
}

void run_in_child(void (*body)()) {
  std::fflush(nullptr);
  const pid_t child = fork();
  ASSERT_GE(child, 0);
  if (child == 0) {
    try {
      body();
    } catch (const std::exception& error) {
      ADD_FAILURE() << "uncaught: " << error.what();
    }
    std::exit(testing::Test::HasFailure());
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0) << "the test's process failed";
}

void expect_clean_shutdown() {
  SysCtrl::finalize();
  if (!is_simulated()) return;
  for (const char* kind : {"rejections", "allocations", "streams", "events", "descriptors",
                           "executors", "device_references", "init_count"}) {
    EXPECT_EQ(SIM(Count)(kind), 0) << kind;
  }
}

Tensor tensor_on(int index, const Floats& values) {
  return oarlock::tensor_on(device(index), values);
}

void queue_add(const Tensor& x, double amount, const Tensor& out) {
  const NPUGuard guard(x.device());
  ASSERT_TRUE(launch(aclnn::kAdds, x, amount, 1, out));
}

int bound_device() {
  static const auto get_device =
      reinterpret_cast<int (*)(int32_t*)>(simulator_symbol("aclrtGetDevice"));
  int32_t index = -1;
  return get_device(&index) == 0 ? index : -1;
}

}  // namespace oarlock::npu
