// Warnings go to standard error, or to a handler: Python's turns them into RuntimeWarning.
#pragma once

#include <string>

namespace oarlock {

using WarningHandler = void (*)(const std::string& message);

// May throw, since a handler can turn warnings into errors. Python's handler takes the GIL, so
// hold no lock across the call.
void warn(const std::string& message);

// Returns the previous handler.
WarningHandler set_warning_handler(WarningHandler handler);

}  // namespace oarlock
