// The ops in which each index of the result comes from one index of `x`, axis by axis.
#pragma once

#include <cstdint>
#include <string>

#include "cc/core/tensor.h"

namespace oarlock::cpu {

class Remapping {
 public:
  static Remapping tiled(const Tensor& x, const Shape& result);
  static Remapping flipped(const Tensor& x, const IntArray& axes);
  static Remapping rolled(const Tensor& x, const IntArray& shifts, const IntArray& axes);
  static Remapping padded(const Tensor& x, const Shape& result, const IntArray& paddings,
                          const std::string& mode);

  // `out` is contiguous, with the dtype of `x` and as many elements as the result.
  void read(const Tensor& out) const;
  // The gradient of `read`: makes each element of `x` the sum of the values that came from it.
  void sum_back(const Tensor& values) const;

 private:
  // What stands for an index that lies outside `x`.
  enum class Edge : uint8_t { kWrap, kReflect, kReplicate };

  // Index i of the result comes from index i - shifts[axis].
  Remapping(const Tensor& x, const Shape& result, const Shape& shifts, Edge edge)
      : x_(x), result_(result), shifts_(shifts), edge_(edge) {}

  int64_t source(size_t axis, int64_t index) const;
  bool is_unchanged(size_t axis) const {
    return result_[axis] == x_.shape()[axis] && shifts_[axis] == 0;
  }
  void read_rows(const Tensor& out, size_t last, int64_t cell) const;
  template <class Visit>
  void for_each_piece(const Tensor& values, const Visit& visit) const;

  Tensor x_;
  Shape result_;
  Shape shifts_;
  Edge edge_;
};

}  // namespace oarlock::cpu
