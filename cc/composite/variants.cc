// Other ops with an argument more, or with another target.
#include <cmath>

#include "cc/composite/rows.h"
#include "cc/core/composite_call.h"

namespace oarlock::composite {

Tensor& write_out_(Tensor& x, const Tensor& result) {
  detail::check_result_fits(x, result);
  return copy_(x, result);
}

Tensor scale_activated(const Tensor& x, const Scalar& factor, const Scalar& bias,
                       bool bias_after_scale, const std::string& act) {
  const Tensor scaled = scale(x, factor, bias, bias_after_scale);
  if (act.empty()) return scaled;
  if (act == "relu") return relu(scaled);
  if (act == "sigmoid") return sigmoid(scaled);
  if (act == "softmax") return softmax(scaled);
  OARLOCK_CHECK(act == "tanh", ValueError, "act must be relu, sigmoid, softmax or tanh, got '", act,
                "'");
  return tanh(scaled);
}

Tensor mean_as(const Tensor& x, const IntArray& axis, bool keepdim, DType dtype) {
  OARLOCK_CHECK(dtype == DType::UNDEFINED || is_floating(dtype), TypeError,
                "dtype must be floating, got ", dtype);
  return mean(with_dtype(x, dtype_or(dtype, x.dtype())), axis, keepdim);
}

Tensor var_corrected(const Tensor& x, const IntArray& axis, const std::vector<Scalar>& unbiased,
                     bool keepdim, const Scalar& correction) {
  OARLOCK_CHECK(unbiased.empty() || value_or(correction, 1) == 1, ValueError,
                "give unbiased or correction, not both");
  const double lost = value_or(given_or("unbiased", unbiased, correction), 1);
  if (lost == 0 || lost == 1) return var(x, axis, lost == 1, keepdim);
  const DType dtype = floating_type(x.dtype());
  const Tensor biased = var(widened(x, dtype), axis, /*unbiased=*/false, keepdim);
  const bool is_counted = is_known(x.numel()) && biased.numel() > 0;
  const double count = is_counted ? static_cast<double>(x.numel() / biased.numel()) : 1;
  return with_dtype(biased * (count / std::max(count - lost, 0.0)), dtype);
}

Tensor searchsorted_by(const Tensor& sorted_sequence, const Tensor& values, bool out_int32,
                       bool right, const std::string& side, const std::optional<Tensor>& sorter) {
  OARLOCK_CHECK(side.empty() || side == "left" || side == "right", ValueError,
                "side must be left or right, got '", side, "'");
  OARLOCK_CHECK(!right || side != "left", ValueError, "side is left, but right is true");
  if (sorter) check_shape_is("sorter", sorter->meta(), sorted_sequence.shape());
  return searchsorted(sorter ? take_along_axis(sorted_sequence, *sorter, -1) : sorted_sequence,
                      values, out_int32, right || side == "right");
}

Tensor& paddle_where_(const Tensor& condition, Tensor& x, const Tensor& y) {
  return oarlock::write_out_(x, where(condition, x, y));
}

Tensor positive(const Tensor& x) { return unsqueeze(x, {}); }

Tensor inclusive_range(const Scalar& start, const std::vector<Scalar>& end, const Scalar& step,
                       DType dtype, const Device& device) {
  const Scalar first = end.empty() ? 0 : start;
  const Scalar last = given_or("end", end, start);
  Scalar beyond = Scalar::unknown(DType::FLOAT64);
  if (first.known() && last.known() && step.known()) {
    const double from = first.to<double>(), by = step.to<double>();
    beyond = by == 0 ? from : from + (std::floor((last.to<double>() - from) / by) + 0.5) * by;
  }
  const DType chosen = full({}, 0.0, dtype, device).dtype();
  return with_dtype(arange(first, beyond, step, DType::FLOAT64, device), chosen);
}

Tensor new_full(const Tensor& x, const IntArray& shape, const Scalar& fill_value, DType dtype) {
  return full(shape, fill_value, dtype_or(dtype, x.dtype()), x.device());
}

Tensor& normal_(Tensor& x, const Scalar& mean, const Scalar& deviation) {
  return copy_(
      x, gaussian(x.shape(), value_or(mean, 0), value_or(deviation, 1), x.dtype(), x.device()));
}

}  // namespace oarlock::composite
