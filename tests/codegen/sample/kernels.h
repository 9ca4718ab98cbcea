#pragma once

#include <string>

namespace oarlock::sample {

// What the last kernel to run says it was given.
std::string& last_call();

}  // namespace oarlock::sample
