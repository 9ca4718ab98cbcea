// Chosen elements of a tensor. Every op that gathers or scatters, and its gradient, says which
// elements it means by making a Selection, and then reads or writes through it.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "cc/core/tensor.h"

namespace oarlock::cpu {

// The factories check every index, so that a failed op has written nothing. Shapes and axes are
// the shape rules' to check.
class Selection {
 public:
  // As the `index` operator.
  static Selection indexed(const Tensor& x, const std::vector<Tensor>& indices,
                           const IntArray& axes, int position);
  // `index` is 0-d, a vector or one column.
  static Selection slices(const Tensor& x, const Tensor& index, int axis);
  static Selection coordinates(const Tensor& x, const Tensor& index);
  static Selection along_axis(const Tensor& x, const Tensor& indices, int axis, bool broadcast);
  // Every combination of one offset from each vector. They stand for the axes from `first_axis` on.
  static Selection grid(const Tensor& x, size_t first_axis, const std::vector<Tensor>& offsets);

  // along_axis(...).read(out), which may have written to `out` by the time it meets a bad index.
  static void read_along_axis(const Tensor& x, const Tensor& indices, int axis, bool broadcast,
                              const Tensor& out);

  const Shape& shape() const { return shape_; }

  // `out` is contiguous, with the tensor's dtype and as many elements as the selection.
  void read(const Tensor& out) const;
  // Reads and zeroes. Of several positions that choose one element, the last gets its value: this
  // is the gradient of `write`.
  void extract(const Tensor& out) const;

  // `values` is converted and broadcast to fit.
  void write(const Tensor& values) const;
  void add(const Tensor& values) const;
  void clear() const;
  // `how` is mul, amax or amin, which pass NaN on. The tensor holds float32, float64 or int64.
  void reduce(const Tensor& values, const std::string& how) const;

 private:
  // `picks` holds offsets in `x` along the `covered` axes. Its own axes go at `position` among
  // those of `x` that are not covered.
  Selection(const Tensor& x, const Shape& covered, size_t position, const Tensor& picks);
  // With no table of offsets. The indices are checked only as they are used.
  static Selection in_each_lane(const Tensor& x, const Tensor& indices, size_t axis);

  // The offsets of the long picks that one thread writes to.
  struct Share {
    int64_t lowest, highest;
  };
  static constexpr Share kEveryPick{0, INT64_MAX};

  template <class Visit>
  void for_each_run(int64_t begin, int64_t end, Visit visit, Share share = kEveryPick) const;
  template <class Visit>
  void for_each_written_run(Visit visit) const;
  Tensor dense(const Tensor& values) const;
  void add_halves(const Tensor& source) const;

  // The selection is [before, picks, after, run]: three tables of offsets, and adjacent elements.
  Tensor x_;
  Shape shape_;
  Tensor before_, picks_, after_;
  int64_t run_ = 1;
  int64_t rows_ = 0;  // before x picks, or 0 if the selection is empty.
  // If it is defined, `picks_` is unread, and element i of the selection lies indices_[i] strides
  // along the axis.
  Tensor indices_;
  size_t index_axis_ = 0;
};

// What a scatter does to the elements that it chooses.
enum class Write : uint8_t { REPLACE, ADD, CLEAR_THEN_ADD };
void apply_write(const Selection& selection, Write how, const Tensor& values);
Write put_along_axis_write(const std::string& reduce, bool include_self);

// The positions in the flattened tensor at which a bool tensor is true, as an int64 vector.
Tensor true_positions(const Tensor& mask);

// Throws IndexError unless each element is from 0 to `size` - 1. Returns them as contiguous int64.
Tensor checked_ids(const Tensor& ids, int64_t size);

}  // namespace oarlock::cpu
