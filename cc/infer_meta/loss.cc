#include "cc/infer_meta/common.h"
#include "cc/infer_meta/dtypes.h"
#include "cc/infer_meta/numeric.h"

namespace oarlock {
namespace {

// Floating-point labels are distributions over the classes; others are indices.
void set_class_loss(const TensorMeta& input, const TensorMeta& label, const TensorMeta* weight,
                    const std::string& reduction, int64_t axis, TensorMeta* out) {
  check_rank_at_least("input", input, 1);
  axis = normalize_axis(axis, input.rank());
  if (weight != nullptr) {
    check_shape_is("weight", *weight, {input.shape[axis]});
  }
  const bool soft = is_floating(label.dtype);
  const Shape samples =
      reduced_shape(input.shape, AxisSet{1} << axis, label.rank() == input.rank());
  check_shape_is("label", label, soft ? input.shape : samples);
  const bool whole = parse_loss_reduction(reduction) == LossReduction::kNone;
  *out = {whole ? samples : Shape(), input.dtype};
}

}  // namespace

LossReduction parse_loss_reduction(const std::string& name) {
  if (name == "mean") return LossReduction::kMean;
  if (name == "sum") return LossReduction::kSum;
  OARLOCK_CHECK(name == "none", ValueError, "reduction must be mean, sum or none, got \"", name,
                "\"");
  return LossReduction::kNone;
}

void CrossEntropyInferMeta(const TensorMeta& input, const TensorMeta& label,
                           const TensorMeta* weight, int64_t, const std::string& reduction,
                           bool soft_label, int axis, bool, double label_smoothing,
                           TensorMeta* out) {
  OARLOCK_CHECK(label_smoothing >= 0 && label_smoothing <= 1, ValueError,
                "label_smoothing must be from 0 to 1, got ", label_smoothing);
  // With smoothing, Paddle takes either kind of label whatever soft_label says.
  if (label_smoothing > 0 ? is_floating(label.dtype) : soft_label) {
    check_dtype_among("a soft label", label.dtype, kFloatingDTypes);
  } else {
    check_dtype_among("label, unless soft_label is set,", label.dtype, kIndexDTypes);
  }
  set_class_loss(input, label, weight, reduction, axis, out);
}

void NllLossInferMeta(const TensorMeta& input, const TensorMeta& label, const TensorMeta* weight,
                      int64_t, const std::string& reduction, TensorMeta* out) {
  set_class_loss(input, label, weight, reduction, input.rank() > 1 ? 1 : 0, out);
}

void BceLossInferMeta(const TensorMeta& input, const TensorMeta& label, TensorMeta* out) {
  check_shape_is("label", label, input.shape);
  *out = input;
}

}  // namespace oarlock
