// A second back end, for tests: four pretend devices whose memory is the host's.
#pragma once

#include "cc/core/device.h"

namespace oarlock::toy {

DeviceType device_type();
// How often this thread made the back end switch device.
int switches();
// Makes this thread's next switch throw.
void fail_next_switch();

}  // namespace oarlock::toy
