// What oarlock.testing asks of the core. It is not for hand-written code.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace oarlock::detail {

// From now on, host memory for tensors starts as copies of this byte, on every thread. Returns the
// setting from before.
std::optional<uint8_t> fill_new_memory(std::optional<uint8_t> byte);

// The names of the registered back ends.
std::vector<std::string> device_type_names();

}  // namespace oarlock::detail
