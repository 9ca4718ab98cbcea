// The files of one call. Each is a safetensors file, NAME=FILE.npy, or FILE.npy for the next
// tensor that has no file by name.
#pragma once

#include <string>
#include <vector>

#include "cc/graph/saved_program.h"

namespace oarlock::graph::run {

std::vector<NamedTensor> read_inputs(const std::vector<std::string>& files,
                                     const Signature& signature);

// No file is replaced until all are complete.
void write_outputs(const std::vector<std::string>& files, const std::vector<NamedTensor>& outputs);

}  // namespace oarlock::graph::run
