// Features combined with, or moved among, others.
#include "cc/composite/data_format.h"
#include "cc/composite/rows.h"

namespace oarlock::composite {

Tensor bilinear(const Tensor& x1, const Tensor& x2, const Tensor& weight,
                const std::optional<Tensor>& bias) {
  check_rank_is("x1", x1.meta(), 2);
  check_rank_is("weight", weight.meta(), 3);
  check_shape_is("x2", x2.meta(), {x1.size(0), weight.size(2)});
  const DType dtype = result_type(x1.meta(), weight.meta());
  const Tensor halfway = matmul(widened(x1, dtype), widened(weight, dtype));
  Tensor out = transpose(sum(halfway * x2, {-1}), {1, 0});
  if (bias) {
    check_broadcasts_to("bias", bias->shape(), {1, weight.size(0)});
    out = out + *bias;
  }
  return with_dtype(out, result_type(x2.meta(), {x2.shape(), dtype}));
}

Tensor swiglu(const Tensor& x, const std::optional<Tensor>& y) {
  if (y) return silu(x) * *y;
  const int64_t half = equal_share(x.size(axis_of(x, -1)), "the number of halves", 2);
  const std::vector<Tensor> halves = unbind(oarlock::unflatten(x, -1, {2, half}), -2);
  return silu(halves[0]) * halves[1];
}

Tensor temporal_shift(const Tensor& x, int seg_num, const Scalar& shift_ratio,
                      const std::string& data_format) {
  check_rank_is("x", x.meta(), 4);
  const double ratio = value_or(shift_ratio, 0);
  OARLOCK_CHECK(ratio >= 0 && ratio <= 0.5, ValueError, "shift_ratio must be from 0 to 0.5, got ",
                shift_ratio);
  const bool last = is_channels_last(data_format);
  const int64_t count = equal_share(x.size(0), "seg_num", seg_num);
  if (!is_known(x.shape()) || x.numel() == 0) return assign(x);
  const Tensor clips = oarlock::unflatten(to_channels_first(x, last), 0, {count, seg_num});
  const Tensor padded = pad(clips, {0, 0, 1, 1, 0, 0, 0, 0, 0, 0});
  // In float32, as Paddle rounds it.
  const float share = static_cast<float>(clips.size(2)) * static_cast<float>(ratio);
  const auto early = static_cast<int64_t>(share), late = static_cast<int64_t>(2 * share);
  const Tensor out = concat({part(part(padded, 1, 0, seg_num), 2, 0, early),
                             part(part(padded, 1, 2), 2, early, late), part(clips, 2, late)},
                            2);
  return from_channels_first(flatten(out, 0, 1), last);
}

Tensor zeropad2d(const Tensor& x, const IntArray& padding, const std::string& data_format) {
  check_rank_is("x", x.meta(), 4);
  OARLOCK_CHECK(padding.size() == 4, ValueError, "padding must be four numbers, got ", padding);
  return oarlock::paddle_pad(x, padding, "constant", 0, data_format);
}

Tensor softmax_by_rank(const Tensor& input, const IntArray& dim, DataType dtype) {
  const int64_t axis = axis_or(dim, input.rank() <= 1 || input.rank() == 3 ? 0 : 1);
  return softmax(input, is_known(axis) ? static_cast<int>(normalize_axis(axis, input.rank())) : 0,
                 dtype);
}

Tensor scale_gradient(const Tensor& x, const Tensor& factor) {
  check_broadcasts_to("factor", factor.shape(), x.shape());
  return assign(x);
}

}  // namespace oarlock::composite
