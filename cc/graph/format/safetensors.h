// The safetensors format: the length of a JSON header, the header, and then the elements.
#pragma once

#include <map>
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

// The header's "__metadata__".
using FileMetadata = std::map<std::string, std::string>;

struct TensorFile {
  std::vector<NamedTensor> tensors;
  FileMetadata metadata;
};

// Throws ValueError for a damaged file, and never allocates more than the file holds. Tensors are
// on the CPU unless a device is given, which they reach one at a time.
std::vector<NamedTensor> read_safetensors(const std::string& path);
std::vector<NamedTensor> read_safetensors(InputFile& file);
TensorFile read_safetensors(InputFile& file, Device device);

// The file is replaced only once it is complete. Tensors may have any strides and any device.
void write_safetensors(const std::string& path, std::vector<NamedTensor> tensors);
void write_safetensors(OutputFile& file, std::vector<NamedTensor> tensors);
void write_safetensors(OutputFile& file, std::vector<NamedTensor> tensors,
                       const FileMetadata& metadata);

}  // namespace oarlock::graph
