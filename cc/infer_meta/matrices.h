// The shapes of stacks of matrices, which lie in the last two axes.
#pragma once

#include "cc/infer_meta/common.h"

namespace oarlock {

// The smaller size, which is unknown if either is.
constexpr int64_t smaller_dim(int64_t a, int64_t b) {
  return is_known(a) && is_known(b) ? (a < b ? a : b) : kUnknownDim;
}

struct MatrixStack {
  MatrixStack(const char* name, const TensorMeta& meta);
  static MatrixStack square(const char* name, const TensorMeta& meta);
  // That of the solutions of the systems `x`, which have `y` on the other side.
  static MatrixStack solutions(const char* x_name, const TensorMeta& x, const char* y_name,
                               const TensorMeta& y);

  int64_t diagonal() const { return smaller_dim(rows, columns); }
  // The batch's sizes, and then these.
  Shape shape_with(const Shape& last) const;
  Shape shape() const { return shape_with({rows, columns}); }

  Shape batch;
  int64_t rows, columns;
};

}  // namespace oarlock
