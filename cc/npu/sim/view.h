#pragma once

// Reading and writing the elements of a tensor in simulated device memory.

#include <cstddef>
#include <cstdint>
#include <vector>

namespace npu_sim {

enum DataType : int {
  kFloat = 0,
  kFloat16 = 1,
  kInt8 = 2,
  kInt32 = 3,
  kUint8 = 4,
  kInt16 = 6,
  kInt64 = 9,
  kDouble = 11,
  kBool = 12,
  kBfloat16 = 27,
};

using Dims = std::vector<int64_t>;
using Values = std::vector<double>;

int64_t product(const Dims& dims);
size_t size_of(int type);  // Refuses an unknown type.
long double element_at(const void* host, int type);

struct View {
  Dims dims;
  Dims strides;
  int64_t offset = 0;
  int type = kFloat;
  const void* storage = nullptr;
  size_t storage_bytes = 0;

  int64_t rank() const { return std::ssize(dims); }
  // The same elements, repeated to `shape`. Refuses if they do not broadcast.
  View broadcast_to(const Dims& shape) const;

  // For queued work only. Values are in row-major order.
  Values read() const;
  void write(const Values& values) const;
  // These two are exact for 64-bit integers too.
  void assign(const View& source) const;
  void fill(long double value) const;
};

}  // namespace npu_sim
