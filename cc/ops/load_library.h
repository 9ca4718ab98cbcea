// Loads a user's library of operators, as made by `op_library` or `oarlock-gen build`, or a back
// end.
#pragma once

#include <string>

namespace oarlock {

// The library's ops join the op tables, and it stays loaded. Throws Error if it was built for
// another version of oarlock (before any of its code runs), if the system cannot load it, or if it
// declares an op whose name is taken or a kernel that no op would call. Loading a library again has
// the same outcome as before.
void load_op_library(const std::string& path);

}  // namespace oarlock
