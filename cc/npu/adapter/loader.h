// Finds CANN, or the simulator, at run time. Nothing is loaded until it is needed.
#pragma once

#include <string>
#include <vector>

#include "cc/npu/adapter/abi.h"

namespace oarlock::npu::loader {

struct Search {
  bool found = false;
  bool simulated = false;
  std::string library;
  std::vector<std::string> searched;
  std::string problem;  // Why nothing was found.
};

// Loads the runtime library unless that is done. A search that failed is repeated next time.
Search search();

// Throws Error, with the search's problem, if there is no runtime.
const abi::Runtime& runtime();

// Opens the operator libraries in turn, until one has the symbol. Null if none has.
void* find_operator_symbol(const char* name);

// From libhccl.so, which is opened at the first call. Throws Error if either is missing.
void* hccl_symbol(const char* name);

// Whether this thread has looked for a symbol of either kind since it last asked.
bool take_operator_search() noexcept;

// What is known to keep operators from running, such as the `dlerror` of each library that could
// not be opened. Empty if nothing is.
std::string operator_problems();

}  // namespace oarlock::npu::loader
