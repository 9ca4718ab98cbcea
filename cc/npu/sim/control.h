#pragma once

#include <cstdint>

// What the simulator exports beyond CANN's interface, for tests. Look these up with dlsym.
extern "C" {

// Marks the library as the simulator, whatever its file is called.
const char* oarlockSimVersion();

// How often `function` was called. "*" counts every function.
int64_t oarlockSimCalls(const char* function);

// Makes the nth call of `function` from now on return `code`, once. "*" stands for any function,
// and an nth of 0 cancels. A function that returns a pointer returns null.
void oarlockSimFail(const char* function, int64_t nth, int32_t code);

// The function that oarlockSimFail made fail, or "" if its turn has not come.
const char* oarlockSimFailedFunction();

// Makes the next piece of queued work that runs end in the device fault `code`.
void oarlockSimFaultNextTask(int32_t code);

// Alive now: "allocations", "host_allocations", "streams", "events", "descriptors", "executors",
// "device_references" and "init_count". So far: "host_waits", "copies_to_device", "copies_to_host"
// and "rejections", which are calls refused as misuse and indices that were out of range.
// Gives -1 for another name.
int64_t oarlockSimCount(const char* what);

// How many contexts were ever created on `device`.
int64_t oarlockSimContextsCreated(int32_t device);

// Sets the memory of every device.
void oarlockSimSetCapacity(uint64_t bytes);
}
