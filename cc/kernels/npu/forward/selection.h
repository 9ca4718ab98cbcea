// Chosen elements of a tensor, for the ops that gather or scatter and for their gradients.
//
// A device may follow a bad index into other memory, so every index is clamped there first. One
// that the host knows is an IndexError at once, and any other when the host next waits.
#pragma once

#include <string>
#include <vector>

#include "cc/kernels/npu/forward/arithmetic.h"

namespace oarlock::npu {

// The indices as int64, from 0 to `size` - 1.
Tensor checked_ids(const Tensor& ids, int64_t size);
// The same with no error, for indices that the forward op has checked or made.
Tensor confined_ids(const Tensor& ids, int64_t size);

// The factories' arguments are those of cpu::Selection's. It applies to any tensor of `shape`.
class Selection {
 public:
  // A gradient's indices were reported by its forward op.
  enum class Checks : uint8_t { kReport, kConfine };
  enum class Write : uint8_t { kReplace, kAdd, kClearThenAdd };

  // A mask makes the host wait, since its count is the result's size.
  static Selection indexed(const Shape& shape, const std::vector<Tensor>& indices,
                           const IntArray& axes, int position, Checks checks);
  static Selection slices(const Shape& shape, const Tensor& index, int axis, Checks checks);
  static Selection coordinates(const Shape& shape, const Tensor& index, Checks checks);
  static Selection along_axis(const Shape& shape, const Tensor& indices, int axis, bool broadcast,
                              Checks checks);
  // `picks` are places in the `covered` axes, taken as one, and are known to be inside them.
  Selection(const Shape& shape, const Shape& covered, size_t position, const Tensor& picks);

  static Write write_for(const std::string& reduce, bool include_self);

  const Shape& shape() const { return shape_; }

  // `out` is contiguous, with as many elements as the selection.
  void read(const Tensor& x, const Tensor& out) const;
  // `values` is converted and broadcast to fit. Of several that replace one element, any may win.
  void write(const Tensor& x, Write how, const Tensor& values) const;
  // The gradient of `read`: makes `x` zero, and adds `values`.
  void sum_back(const Tensor& x, const Tensor& values) const;
  // Zeroes those of `values`, of the selection's shape, that another replaces when it is written.
  Tensor without_overwritten(const Tensor& values) const;

 private:
  // As [before, covered, after], and [before, picks, after].
  Tensor packed(const Tensor& x) const;
  Shape packed_shape() const { return {before_, picks_.numel(), after_}; }
  void replace(const Tensor& target, const Tensor& values) const;

  IntArray order_;  // Of the axes, with those that are covered together.
  int64_t before_ = 1;
  int64_t covered_ = 1;
  int64_t after_ = 1;
  Tensor picks_;
  Shape shape_;
};

// For each place along one axis of a padded tensor, the place in the original that it shows.
Tensor padding_sources(int64_t size, int64_t before, int64_t after, const std::string& mode,
                       Device device);

}  // namespace oarlock::npu
