// Core's guards, registries and fallback, on the toy back end.

#include "cc/core/copy.h"
#include "cc/core/dispatch.h"
#include "cc/core/stream_guard.h"
#include "tests/core/backend_suite.h"
#include "tests/core/toy_backend.h"

namespace oarlock {
namespace {

static_assert(kAreScopes<DeviceGuard, OptionalDeviceGuard, StreamGuard, OptionalStreamGuard,
                         MultiStreamGuard>);

const BackendUnderTest kToy = {toy::device_type, toy::switches, toy::fail_next_switch};
INSTANTIATE_TEST_SUITE_P(Toy, Guards, testing::Values(kToy));
INSTANTIATE_TEST_SUITE_P(Toy, Tensors, testing::Values(kToy));

TEST(Backends, NeedANameThatIsFreeAndParses) {
  DeviceBackend* backend = &backend_for(toy::device_type());
  for (const char* name : {"toy", "cpu", "", "a:b", "a_name_that_has_32_characters___"}) {
    EXPECT_THROW(register_backend(name, backend), ValueError) << name;
  }
  EXPECT_THROW(register_backend("other", nullptr), ValueError);
  EXPECT_TRUE(Device::parse("toy:3") == Device(toy::device_type(), 3));
}

// Stand-ins for an op's CPU kernel, which show that they ran.
void write_seven(const Tensor&, Tensor* out) { fill_with(*out, 7); }
void write_attribute(const Tensor&, int value, Tensor* out) { fill_with(*out, value); }

template <class Kernel, class... Attributes>
double run_relu(DType dtype, Kernel* cpu_kernel, Attributes... attributes) {
  const Tensor x = scalar_tensor(-2, dtype, Device(toy::device_type(), 1));
  const TensorArgument inputs[] = {{"x", x}};
  const OpCall call(inputs);
  Tensor out = call.output(x.meta());
  call.run("relu", cpu_kernel, x, attributes..., &out);
  return item_of(out).to<double>();
}

TEST(Kernels, RunOnTheDeviceOrLeaveTheCallToTheCpu) {
  EXPECT_EQ(run_relu(DType::FLOAT32, &write_seven), 0);
  EXPECT_EQ(run_relu(DType::FLOAT64, &write_seven), 7);
}

TEST(Kernels, NeedAFreeNameAndTheOpsParameters) {
  bool (*const declines)() = [] { return false; };
  EXPECT_THROW(register_kernel("relu", toy::device_type(), declines), ValueError);
  EXPECT_THROW(register_kernel("other", DeviceType::CPU, declines), ValueError);
  EXPECT_THROW(run_relu(DType::FLOAT32, &write_attribute, 7), TypeError);
}

}  // namespace
}  // namespace oarlock
