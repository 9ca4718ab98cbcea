#pragma once

// aclnn's descriptors and executors, and element access for the simulated operators.

#include <cstdint>
#include <functional>
#include <vector>

#include "cc/npu/sim/machine.h"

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

const View& view_at(Handle tensor);
long double scalar_at(Handle scalar);
const Dims& int_array_at(Handle array);
const Dims& bool_array_at(Handle array);

// What the first phase of an operator hands to the second.
struct Plan {
  std::vector<View> inputs;
  std::vector<View> outputs;
  std::function<void(const std::vector<View>& inputs, const std::vector<View>& outputs)> run;
};

void create_executor(const char* op, Plan plan, uint64_t* workspace_size, Handle* executor);
int launch(const char* op, void* workspace, uint64_t workspace_size, Handle executor,
           Handle stream);

}  // namespace npu_sim
