// Padding and dropout, for Paddle's data formats.
#include <algorithm>

#include "cc/composite/common.h"
#include "cc/composite/data_format.h"

namespace oarlock::composite {
namespace {

// A before and an after count for every axis, from the first.
IntArray for_every_axis(const IntArray& counts, size_t rank, bool channels_last, bool from_left) {
  OARLOCK_CHECK(counts.size() % 2 == 0 && counts.size() <= 2 * rank, ValueError,
                "expected pairs for at most ", rank, " axes, got ", counts.size(), " numbers");
  const bool complete = counts.size() == 2 * rank;
  if (complete && from_left) return counts;
  IntArray all(2 * rank, 0);
  size_t axis = channels_last && !complete ? rank - 1 : rank;
  for (size_t pair = 0; pair < counts.size(); pair += 2) {
    std::copy_n(counts.begin() + pair, 2, all.begin() + 2 * --axis);
  }
  return all;
}

// Takes as many elements off the ends of each axis as `cuts` says.
Tensor cropped(const Tensor& x, const IntArray& cuts) {
  std::string key;
  IntArray bounds;
  for (size_t axis = 0; axis < x.rank(); ++axis) {
    const int64_t before = cuts[2 * axis];
    const int64_t after = cuts[2 * axis + 1];
    const int64_t size = x.shape()[axis];
    OARLOCK_CHECK(!is_known(size) || before <= size - after, ValueError, "cannot cut ", before,
                  " and ", after, " elements off axis ", axis, " of size ", size);
    key += axis == 0 ? "#:#" : ",#:#";
    bounds.push_back(before);
    bounds.push_back(add_dims(size, -after));
  }
  return subscript(x, key, bounds);
}

}  // namespace

Tensor paddle_pad(const Tensor& x, const IntArray& counts, const std::string& mode,
                  const Scalar& value, const std::string& data_format, bool pad_from_left_axis) {
  const bool channels_last = !data_format.empty() && is_channels_last(data_format);
  IntArray widths = for_every_axis(counts, x.rank(), channels_last, pad_from_left_axis);
  const auto is_cut = [](int64_t count) { return is_known(count) && count < 0; };
  if (std::ranges::none_of(widths, is_cut)) return pad(x, widths, mode, value);
  IntArray cuts;
  for (int64_t& width : widths) cuts.push_back(is_cut(width) ? -std::exchange(width, 0) : 0);
  // As in PyTorch, what wraps around is what the cuts leave.
  if (mode == "circular") return pad(cropped(x, cuts), widths, mode, value);
  return cropped(pad(x, widths, mode, value), cuts);
}

Tensor dropout2d(const Tensor& x, const Scalar& p, bool training, const std::string& data_format) {
  check_rank_is("x", x.meta(), 4);
  OARLOCK_CHECK(data_format == "NCHW" || data_format == "NHWC", ValueError,
                "data_format must be NCHW or NHWC, got '", data_format, "'");
  const double chance = value_or(p, 0.5);
  OARLOCK_CHECK(chance >= 0 && chance <= 1, ValueError, "p must be between 0 and 1, got ", p);
  if (!training || chance == 0) return subscript(x, "");
  return dropout(x, chance, {0, data_format == "NCHW" ? 1 : 3});
}

}  // namespace oarlock::composite
