// Checks of values that are on the device, which the host learns of when it next waits anyway.
#pragma once

#include "cc/core/tensor.h"

namespace oarlock::npu {

// Throws the error for a check that failed.
using Complaint = void (*)();

// Notes, on the current stream, whether any element of the bool tensor `failed` is true.
void check_later(const Tensor& failed, Complaint complaint);

// Waits for the device's checks, forgets them, and makes the complaint of the first that failed.
void finish_checks(DeviceIndex index);
// Forgets them, and frees their memory.
void drop_checks(DeviceIndex index);

}  // namespace oarlock::npu
