// The safetensors format: the length of a JSON header, the header, and then the elements.
#pragma once

#include <string>
#include <vector>

#include "cc/core/tensor.h"

namespace oarlock::graph {

class InputFile;
class OutputFile;

struct NamedTensor {
  std::string name;
  Tensor tensor;
};

// The tensors are on the CPU. Throws ValueError for a damaged file, and never allocates more than
// the file holds.
std::vector<NamedTensor> read_safetensors(const std::string& path);
std::vector<NamedTensor> read_safetensors(InputFile& file);

// The file is replaced only once it is complete.
void write_safetensors(const std::string& path, std::vector<NamedTensor> tensors);
void write_safetensors(OutputFile& file, std::vector<NamedTensor> tensors);

}  // namespace oarlock::graph
