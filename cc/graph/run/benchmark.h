// `oarlock-run --benchmark`.
#pragma once

#include "cc/graph/run/options.h"
#include "cc/graph/saved_program.h"

namespace oarlock::graph::run {

// Prints how long calls take, and writes the outputs of the first.
void benchmark(const SavedProgram& program, const Options& options);

}  // namespace oarlock::graph::run
