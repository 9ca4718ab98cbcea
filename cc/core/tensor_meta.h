// What shape rules know of a tensor.
#pragma once

#include <string>

#include "cc/core/dtype.h"
#include "cc/core/shape.h"

namespace oarlock {

enum class Layout : uint8_t { STRIDED, SPARSE_COO, SPARSE_CSR };

struct TensorMeta {
  Shape shape;
  DType dtype = DType::UNDEFINED;  // Left so by a rule, the output is not made.
  Layout layout = Layout::STRIDED;
  bool is_number = false;  // It stands for a number, and widens no tensor of its own kind.

  size_t rank() const { return shape.size(); }
  int64_t numel() const { return numel_of(shape); }
  int64_t size(int64_t axis) const;  // The axis may count from the end. Throws IndexError.

  friend bool operator==(const TensorMeta&, const TensorMeta&) = default;
};

std::string to_string(Layout layout);
std::string to_string(const TensorMeta& meta);  // "float32[2, 3]"

}  // namespace oarlock
