// The tests that every back end faces. docs/adding-a-backend.md says how to run them on a new one.
#pragma once

#include <gtest/gtest.h>

#include <cstdint>
#include <type_traits>

#include "cc/core/backend.h"

namespace oarlock {

struct BackendUnderTest {
  DeviceType (*type)();
  // The tests that need these two are skipped without them.
  int64_t (*driver_calls)() = nullptr;   // How many calls the driver has had.
  void (*fail_next_switch)() = nullptr;  // Makes the next change of device throw.
};

class BackendTest : public testing::TestWithParam<BackendUnderTest> {
 protected:
  DeviceBackend& backend() const;
  Device at(int index) const;
  int current() const;
  int64_t stream_id(int index) const;
};

// These need one device.
class Tensors : public BackendTest {};

// These need three, on which 0 to 6 are stream ids and 999 is not. Each test must end as it began,
// on device 0 and the default streams.
class Guards : public BackendTest {
 protected:
  void SetUp() override;
  void TearDown() override;
};

template <class... Types>
constexpr bool kAreScopes =
    ((!std::is_copy_constructible_v<Types> && !std::is_move_constructible_v<Types> &&
      !std::is_copy_assignable_v<Types> && !std::is_move_assignable_v<Types> &&
      std::is_nothrow_destructible_v<Types>) &&
     ...);

}  // namespace oarlock
