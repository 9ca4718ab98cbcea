// Compares the adapter's declarations with the real ACL headers.

#include "cc/npu/adapter/abi.h"

#include <gtest/gtest.h>

#include <cstddef>
#include <type_traits>

#include "acl/acl.h"
#include "cc/npu/adapter/codes.h"

#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

namespace oarlock::npu::abi {
namespace {

// CANN's type with each enumeration and struct replaced by ours.
template <class T>
struct Translate : std::type_identity<T> {};
template <class T>
using Ours = typename Translate<T>::type;
template <class T>
struct Translate<T*> : std::type_identity<Ours<T>*> {};
template <class Result, class... Parameters>
struct Translate<Result(Parameters...)> : std::type_identity<Ours<Result>(Ours<Parameters>...)> {};
template <>
struct Translate<aclCANNPackageVersion> : std::type_identity<PackageVersion> {};

#define ENUMERATIONS(X)                       \
  X(aclrtMemcpyKind, CopyKind)                \
  X(aclrtMemMallocPolicy, MallocPolicy)       \
  X(aclrtMemAttr, MemoryKind)                 \
  X(aclrtStreamStatus, StreamStatus)          \
  X(aclrtEventStatus, EventStatus)            \
  X(aclrtEventRecordedStatus, RecordedStatus) \
  X(aclrtLastErrLevel, ErrorLevel)            \
  X(aclCANNPackageName, Package)              \
  X(aclDataType, DataType)                    \
  X(aclFormat, Format)

#define TRANSLATE(Original, Type) \
  template <>                     \
  struct Translate<Original> : std::type_identity<Type> {};
ENUMERATIONS(TRANSLATE)

template <class Original, class Type>
constexpr bool kMatches = std::is_same_v<Ours<std::remove_const_t<Original>>, Type>;

TEST(AclHeaders, FunctionsHaveOurTypes) {
#define COMPARE_FUNCTION(name, Type) EXPECT_TRUE((kMatches<decltype(::name), Type>)) << #name;
  OARLOCK_ACL_REQUIRED_FUNCTIONS(COMPARE_FUNCTION)
  OARLOCK_ACL_OPTIONAL_FUNCTIONS(COMPARE_FUNCTION)
}

TEST(AclHeaders, EnumerationsHaveOurRepresentation) {
#define COMPARE_ENUMERATION(Original, Type)                                                     \
  EXPECT_TRUE((std::is_same_v<std::underlying_type_t<Original>, std::underlying_type_t<Type>>)) \
      << #Type;
  ENUMERATIONS(COMPARE_ENUMERATION)
}

struct Comparison {
  const char* name;
  bool same_type;
  long ours;
  long theirs;
};

TEST(AclHeaders, ConstantsAndCodesHaveOurTypesAndValues) {
#define CONSTANT(Type, name, original, value) \
  {#original, kMatches<decltype(original), Type>, static_cast<long>(name), original},
#define CODE(name, original, value) \
  {#original, kMatches<decltype(original), int>, code::name, original},
  const Comparison comparisons[] = {OARLOCK_ACL_CONSTANTS(CONSTANT) OARLOCK_ACL_CODES(CODE)};
  for (const auto& [name, same_type, ours, theirs] : comparisons) {
    EXPECT_TRUE(same_type) << name;
    EXPECT_EQ(ours, theirs) << name;
  }
  EXPECT_EQ(code::kSuccess, ACL_SUCCESS);
}

TEST(AclHeaders, TheVersionStructHasOurLayout) {
  EXPECT_EQ(sizeof(PackageVersion), sizeof(aclCANNPackageVersion));
  EXPECT_EQ(offsetof(PackageVersion, version), offsetof(aclCANNPackageVersion, version));
  EXPECT_EQ(kVersionSize, sizeof(aclCANNPackageVersion::version));
}

TEST(AclHeaders, TheComparisonNoticesSmallDifferences) {
  EXPECT_FALSE((kMatches<decltype(::aclrtGetDeviceCount), int(int32_t*)>));
  EXPECT_FALSE((kMatches<decltype(::aclrtFree), int(const void*)>));
  EXPECT_FALSE((kMatches<decltype(::aclrtQueryEventStatus), int(Handle, EventStatus*)>));
  EXPECT_FALSE((kMatches<decltype(ACL_HBM_MEM), CopyKind>));
}

}  // namespace
}  // namespace oarlock::npu::abi
