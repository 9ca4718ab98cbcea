// Losses of single elements, and their reduction.
#include "cc/composite/common.h"
#include "cc/composite/loss_reduction.h"
#include "cc/kernels/cpu/common/elementwise.h"

namespace oarlock::composite {
namespace {

Tensor error_of(const Tensor& input, const Tensor& label, DType dtype) {
  if (is_integer(dtype) && size_of(dtype) < 4) dtype = DType::INT64;  // These would wrap around.
  return widened(input, dtype) - widened(label, dtype);
}

// The gradient keeps the error, and not the operands, to which the caller may write. With no
// gradient to record, one pass gives the same numbers.
Tensor squared_error(const Tensor& input, const Tensor& label, DType dtype) {
  if (!is_floating(dtype) || !is_constant_on_host(input) || !is_constant_on_host(label)) {
    return square(error_of(input, label, dtype));
  }
  const Shape shape = broadcast_shapes(input.shape(), label.shape());
  const Tensor squares = Tensor::empty(shape, compute_dtype(dtype));
  cpu::map<cpu::Loop::squared_difference>({input, label}, squares);
  return squares;
}

DType with_weight(const Tensor& input, DType dtype, const std::optional<Tensor>& weight) {
  return weight ? result_type({input.shape(), dtype}, weight->meta()) : dtype;
}

Tensor weighted(const Tensor& x, const std::optional<Tensor>& weight, DType dtype) {
  return weight ? widened(x, dtype) * widened(*weight, dtype) : widened(x, dtype);
}

}  // namespace

Tensor mse_loss(const Tensor& input, const Tensor& label, const std::string& reduction) {
  const DType dtype = result_type(input.meta(), label.meta());
  return reduced(squared_error(input, label, dtype), reduction, dtype);
}

Tensor l1_loss(const Tensor& input, const Tensor& label, const std::string& reduction) {
  const DType dtype = result_type(input.meta(), label.meta());
  return reduced(abs(error_of(input, label, dtype)), reduction, dtype);
}

Tensor smooth_l1_loss(const Tensor& input, const Tensor& label, const std::string& reduction,
                      const Scalar& delta, bool is_huber) {
  const double limit = value_or(delta, 1);
  OARLOCK_CHECK(limit > 0, ValueError, "delta must be positive, got ", delta);
  const DType dtype = floating_type(result_type(input.meta(), label.meta()));
  const Tensor loss =
      huber(widened(input, dtype), widened(label, dtype), limit, is_huber ? 1 : 1 / limit);
  return reduced(loss, reduction, dtype);
}

Tensor binary_cross_entropy(const Tensor& input, const Tensor& label,
                            const std::optional<Tensor>& weight, const std::string& reduction) {
  const DType dtype = with_weight(input, input.dtype(), weight);
  const Tensor loss = bce_loss(widened(input, input.dtype()), widened(label, label.dtype()));
  return reduced(weighted(loss, weight, dtype), reduction, dtype);
}

Tensor binary_cross_entropy_with_logits(const Tensor& logit, const Tensor& label,
                                        const std::optional<Tensor>& weight,
                                        const std::string& reduction,
                                        const std::optional<Tensor>& pos_weight) {
  OARLOCK_CHECK(shapes_agree(logit.shape(), label.shape()), ValueError,
                "the shapes must be equal, got ", logit.shape(), " and ", label.shape());
  DType dtype = floating_type(result_type(logit.meta(), label.meta()));
  dtype = with_weight(logit, with_weight(logit, dtype, pos_weight), weight);
  const Tensor x = widened(logit, dtype);
  const Tensor loss = logistic_loss(x, widened(label, dtype),
                                    pos_weight ? widened(*pos_weight, dtype) : number(1, x));
  return reduced(weighted(loss, weight, dtype), reduction, dtype);
}

Tensor kl_div(const Tensor& input, const Tensor& label, const std::string& reduction,
              bool log_target) {
  const DType dtype = floating_type(result_type(input.meta(), label.meta()));
  const Tensor target = widened(label, dtype);
  const Tensor chance = log_target ? exp(target) : target;
  const Tensor impossible = equals(chance, 0);
  const Tensor log_chance = log_target ? target : log(replaced(target, impossible, 1));
  const Tensor loss = chance * replaced(log_chance - widened(input, dtype), impossible, 0);
  if (reduction != "batchmean") return reduced(loss, reduction, dtype);
  return with_dtype(sum(loss) / number(input.rank() > 0 ? input.size(0) : 1, loss), dtype);
}

}  // namespace oarlock::composite
