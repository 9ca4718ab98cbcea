// Cuts a shape into boxes, for kernels that are made of other kernels and whose temporaries must
// not be as large as their tensors:
//
//   for (Boxes box(x.shape(), axes, limit); box.next();) process(box.part(x), box.part(out));
#pragma once

#include <cstdint>

#include "cc/core/tensor.h"
#include "cc/infer_meta/numeric.h"

namespace oarlock::cpu {

class Boxes {
 public:
  // A box has at most `limit` elements, as far as cuts along `axes` can see to that. Outer axes are
  // cut first. There is always at least one box.
  Boxes(const Shape& shape, AxisSet axes, int64_t limit);
  // Leaves a tensor whole unless its dtype is narrow. Then a widened box fits in the cache.
  static Boxes to_widen(const Tensor& x);
  // The same, for kernels that need every other axis whole, and much work at a time.
  static Boxes to_widen_along(const Tensor& x, size_t axis);

  // Moves to the first box, then to each of the others.
  bool next();

  int64_t start(size_t axis) const { return starts_[axis]; }
  int64_t size(size_t axis) const;
  // The view of `x`, which broadcasts to the shape, that lies in the box.
  Tensor part(const Tensor& x) const;

 private:
  Shape shape_;
  Shape steps_;
  Shape starts_;
  bool begun_ = false;
};

// Memory in which to compute `target`: its own if that is contiguous and needs no widening.
class WideResult {
 public:
  explicit WideResult(const Tensor& target);

  const Tensor& wide() const { return wide_; }
  // Rounds the values into the target, unless they are there.
  void finish() const;

 private:
  Tensor target_;
  Tensor wide_;
};

}  // namespace oarlock::cpu
