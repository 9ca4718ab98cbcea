// Ops that take one thing or a list.
#include <algorithm>
#include <numeric>

#include "cc/composite/rows.h"

namespace oarlock::composite {
namespace {

int horizontal_axis(const Tensor& x) { return x.rank() > 1 ? 1 : 0; }

int vertical_axis(const Tensor& x) {
  OARLOCK_CHECK(x.rank() >= 2, ValueError, "expected at least 2 axes, got the shape ", x.shape());
  return 0;
}

// `repeat(source, along)`, where no axis means the flattened `x`.
template <class Repeat>
Tensor repeated(const Tensor& x, const IntArray& axis, const IntArray& output_size, Repeat repeat) {
  const Tensor source = axis.empty() ? flatten(x) : x;
  OARLOCK_CHECK(source.rank() > 0, IndexError, "axis ", axis[0],
                " is out of range for the shape []");
  const int along = axis_of(source, axis_or(axis, 0));
  const Tensor result = repeat(source, along);
  OARLOCK_CHECK(output_size.empty() || shapes_agree(output_size, {result.size(along)}), ValueError,
                "the axis gets the size ", result.size(along), ", not ", output_size[0]);
  return result;
}

}  // namespace

std::vector<Tensor> hsplit(const Tensor& x, int count) {
  return oarlock::split_evenly(x, count, horizontal_axis(x));
}

std::vector<Tensor> hsplit_at(const Tensor& x, const IntArray& indices) {
  return oarlock::split_at(x, indices, horizontal_axis(x));
}

std::vector<Tensor> vsplit(const Tensor& x, int count) {
  return oarlock::split_evenly(x, count, vertical_axis(x));
}

std::vector<Tensor> vsplit_at(const Tensor& x, const IntArray& indices) {
  return oarlock::split_at(x, indices, vertical_axis(x));
}

Tensor repeat_interleave(const Tensor& x, int64_t repeats, const IntArray& axis,
                         const IntArray& output_size) {
  return repeated(x, axis, output_size, [&](const Tensor& source, int along) {
    IntArray times(source.rank() - along, 1);
    times[0] = repeats;
    return flatten(tile(unsqueeze(source, {along + 1}), times), along, along + 1);
  });
}

Tensor repeat_by_counts(const Tensor& x, const Tensor& repeats, const IntArray& axis,
                        const IntArray& output_size) {
  return repeated(x, axis, output_size, [&](const Tensor& source, int along) {
    return index_select(source, repeat_indices(expand(repeats, {source.size(along)})), along);
  });
}

Tensor add_all(const std::vector<Tensor>& inputs) {
  // A long sum is more accurate as a tree, and a narrow one if it is rounded once.
  const auto adds_plainly = [&](const Tensor& each) {
    const bool is_wide_float = each.dtype() == DType::FLOAT32 || each.dtype() == DType::FLOAT64;
    return is_wide_float && each.meta() == inputs[0].meta();
  };
  if (inputs.size() >= 2 && inputs.size() <= 4 && std::ranges::all_of(inputs, adds_plainly)) {
    return std::accumulate(inputs.begin() + 1, inputs.end(), inputs[0], &add);
  }
  const Tensor stacked = stack(inputs);
  return sum(stacked, {0}, stacked.dtype());
}

std::vector<Tensor> meshgrid(const std::vector<Tensor>& vectors) {
  Shape shape;
  for (const Tensor& each : vectors) {
    OARLOCK_CHECK(each.rank() <= 1, ValueError, "expected vectors, got the shape ", each.shape());
    shape.push_back(each.numel());
  }
  std::vector<Tensor> grids;
  for (size_t axis = 0; axis < vectors.size(); ++axis) {
    Shape column(vectors.size() - axis, 1);
    column[0] = shape[axis];
    grids.push_back(assign(expand(reshape(vectors[axis], column), shape)));
  }
  return grids;
}

}  // namespace oarlock::composite
