// `oarlock-run --serve`: many calls of one loaded program.
#pragma once

#include "cc/graph/saved_program.h"

namespace oarlock::graph::run {

// Answers each line of standard input until it ends. Returns whether every request succeeded.
bool serve(const SavedProgram& program);

}  // namespace oarlock::graph::run
