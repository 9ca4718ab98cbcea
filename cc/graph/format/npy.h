// NumPy's .npy format: a header that is a Python dict, and then the elements of one array.
#pragma once

#include <string>

#include "cc/core/tensor.h"

namespace oarlock::graph {

class OutputFile;

// A contiguous CPU tensor, from any version, byte order and element order. Throws ValueError for
// a damaged file or a dtype that we lack, and never allocates more than twice what the file holds.
Tensor read_npy(const std::string& path);

// The tensor may have any strides and any device. Throws ValueError for what NumPy cannot hold.
void write_npy(OutputFile& file, const Tensor& tensor);

}  // namespace oarlock::graph
