// A whole back end, for tests and as an example: four pretend devices whose memory is the host's.
#pragma once

#include <cstdint>

#include "cc/core/device.h"

namespace oarlock::toy {

DeviceType device_type();
// How often this thread made the back end switch device.
int64_t switches();
// Makes this thread's next switch throw.
void fail_next_switch();

}  // namespace oarlock::toy
