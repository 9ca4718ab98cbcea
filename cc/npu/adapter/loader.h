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

// A symbol of the operator libraries, which are loaded by the first call. Null if none has it.
void* find_operator_symbol(const char* name);

}  // namespace oarlock::npu::loader
