// Activations that are not element-wise.
#include <numeric>

#include "cc/composite/data_format.h"

namespace oarlock::composite {
namespace {

// Up to so many, a pass for each is quicker than a search.
constexpr int kFewGroups = 16;

int64_t axis_of(const Tensor& x, int axis) {
  check_rank_at_least("x", x.meta(), 1);
  return normalize_axis(axis, x.rank());
}

Tensor with_axis_split(const Tensor& x, int64_t axis, int64_t outer, int64_t inner) {
  Shape shape = x.shape();
  shape[axis] = inner;
  shape.insert(shape.begin() + axis, outer);
  return reshape(x, shape);
}

}  // namespace

Tensor prelu(const Tensor& x, const Tensor& weight, const std::string& data_format) {
  const bool channels_last = is_channels_last(data_format);
  OARLOCK_CHECK(weight.rank() <= 1, ValueError, "weight must be a vector, got the shape ",
                weight.shape());
  const int64_t count = weight.meta().numel();
  Shape shape(x.rank(), 1);
  if (x.rank() > 1) shape[channels_last ? x.rank() - 1 : 1] = count;
  const Tensor slope = reshape(with_dtype(weight, x.dtype()), shape);
  check_broadcasts_to("weight", slope.shape(), x.shape());
  return rectify(x, slope);
}

Tensor gelu_by_word(const Tensor& x, const std::string& approximate) {
  OARLOCK_CHECK(approximate == "tanh" || approximate == "none", ValueError,
                "approximate must be a bool, 'tanh' or 'none', got '", approximate, "'");
  return gelu(x, approximate == "tanh");
}

Tensor glu(const Tensor& x, int axis) {
  const int64_t along = axis_of(x, axis);
  const int64_t half = equal_share(x.size(along), "the number of halves", 2);
  const std::vector<Tensor> halves =
      unbind(with_axis_split(widened(x, x.dtype()), along, 2, half), along);
  return with_dtype(gated(halves[0], halves[1]), x.dtype());
}

Tensor maxout(const Tensor& x, int groups, int axis) {
  const int64_t along = axis_of(x, axis);
  const Tensor runs =
      with_axis_split(x, along, equal_share(x.size(along), "groups", groups), groups);
  if (groups > 0 && groups <= kFewGroups) {
    const std::vector<Tensor> members = unbind(runs, along + 1);
    return std::accumulate(members.begin() + 1, members.end(), members[0], &first_larger);
  }
  const Tensor winners = argmax(runs, {along + 1}, true);
  return squeeze(take_along_axis(runs, winners, along + 1, false), {along + 1});
}

}  // namespace oarlock::composite
