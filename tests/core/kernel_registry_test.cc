// Registration against tables of kernels, in each order of loading.

#include "cc/core/kernel_registry.h"

#include <gtest/gtest.h>

#include <string>

#include "cc/core/kernel_table.h"
#include "cc/core/registration_faults.h"
#include "cc/core/tensor.h"
#include "tests/core/toy_backend.h"

namespace oarlock::detail {
namespace {

bool unary(const Tensor&, Tensor*) { return true; }
bool scaled(const Tensor&, double, Tensor*) { return true; }

constexpr KernelInfo unary_kernel(const char* name, const char* op = "some_op") {
  return {name, op, "const Tensor& x, Tensor* out", &typeid(unary)};
}

constexpr KernelInfo kBuiltIn[] = {unary_kernel("relu"), unary_kernel("norm"),
                                   unary_kernel("copy", "assign"), unary_kernel("sparse.abs")};
constexpr KernelInfo kSnake[] = {unary_kernel("snake")};
constexpr KernelInfo kTwin[] = {unary_kernel("twin")};
constexpr KernelInfo kLate[] = {unary_kernel("late")};
constexpr KernelInfo kSlope[] = {unary_kernel("slope")};
constexpr KernelInfo kScaledNorm[] = {{"norm", "norm", "", &typeid(scaled)}};

template <class Action>
std::string faults_of(Action action) {
  const RegistrationFaults faults;
  action();
  return faults.messages();
}

std::string load(const char* library, std::span<const KernelInfo> forward,
                 std::span<const KernelInfo> gradients = {}) {
  return faults_of([&] {
    declare_kernels(library, KernelTable::FORWARD, forward);
    check_waiting_kernels();
    declare_kernels(library, KernelTable::GRADIENTS, gradients);
    check_waiting_kernels();
  });
}

std::string add(const char* name, auto* kernel) {
  return faults_of([&] { oarlock::register_kernel(name, toy::device_type(), kernel); });
}

bool has(const char* name) { return has_kernel(name, toy::device_type()); }
bool says(const std::string& faults, const char* part) { return faults.find(part) != faults.npos; }

struct Kernels : testing::Test {
  // The toy back end has registered "relu" before any table.
  static void SetUpTestSuite() { ASSERT_EQ(load("oarlock", kBuiltIn), ""); }
};

TEST_F(Kernels, WithAWrongNameOrParametersAreNotRegistered) {
  EXPECT_THROW(oarlock::register_kernel("nrom", toy::device_type(), unary), ValueError);
  EXPECT_THROW(oarlock::register_kernel("copy", toy::device_type(), scaled), TypeError);
  EXPECT_FALSE(has("nrom") || has("copy"));
  EXPECT_EQ(add("copy", unary) + add("sparse.abs", unary), "");
  EXPECT_TRUE(has("relu") && has("copy") && has("sparse.abs"));
}

TEST_F(Kernels, GetASuggestion) {
  EXPECT_PRED2(says, add("nrom", unary), "did you mean 'norm'?");
  EXPECT_PRED2(says, add("assign", unary), "did you mean 'copy', which the op 'assign' calls?");
  EXPECT_PRED2(says, add("unheard_of", unary), "'LIBRARY.unheard_of'");
}

TEST_F(Kernels, OfALoadedLibraryNeedNotNameIt) {
  load("reptiles", kSnake);
  EXPECT_PRED2(says, add("reptiles.snak", unary), "did you mean 'reptiles.snake'?");
  EXPECT_EQ(add("snake", unary), "");
  EXPECT_TRUE(has("reptiles.snake"));
  EXPECT_PRED2(says, add("reptiles.snake", unary), "already registered");
}

TEST_F(Kernels, OfTwoLibrariesMustNameOne) {
  load("castor", kTwin);
  load("pollux", kTwin);
  EXPECT_PRED2(says, add("twin", unary), "could be 'castor.twin' or 'pollux.twin'");
  EXPECT_EQ(add("pollux.twin", unary), "");
  EXPECT_FALSE(has("castor.twin"));
}

TEST_F(Kernels, WithTheNameOfABuiltInOneAreToldApartByTheirParameters) {
  load("norms", kScaledNorm);
  EXPECT_EQ(add("norm", scaled), "");
  EXPECT_TRUE(has("norms.norm"));
  EXPECT_FALSE(has("norm"));
}

TEST_F(Kernels, ThatComeBeforeTheirLibraryAreCheckedAsItLoads) {
  EXPECT_EQ(add("later.late", unary) + add("later.lat", unary), "");
  EXPECT_EQ(load("later", kLate),
            "no op would call the toy kernel 'later.lat'; did you mean 'later.late'?");
  EXPECT_TRUE(has("later.late"));
  EXPECT_FALSE(has("later.lat"));
}

TEST_F(Kernels, MayComeBetweenTheHalvesOfALibrary) {
  declare_kernels("halves", KernelTable::FORWARD, {});
  EXPECT_EQ(add("slope", unary), "");
  declare_kernels("halves", KernelTable::GRADIENTS, kSlope);
  check_waiting_kernels();
  EXPECT_TRUE(has("halves.slope"));
}

}  // namespace
}  // namespace oarlock::detail
