#include "cc/kernels/npu/work.h"

#include <algorithm>

#include "cc/core/copy.h"
#include "cc/core/host_values.h"
#include "cc/infer_meta/numeric.h"

namespace oarlock::npu {
namespace {

Scalar rounded(const Scalar& value, DType dtype) { return item_of(scalar_tensor(value, dtype)); }

// aclnn's scalar forms round a number to a half, in which a loss scale would overflow.
bool loses_bits(const Tensor& tensor, DType half) {
  const std::optional<Scalar> value = number_in(tensor);
  if (!value) return tensor.dtype() != half;
  return rounded(*value, half).to<double>() != value->to<double>();
}

}  // namespace

bool is_wanted(const std::vector<Tensor*>& outputs) {
  return std::any_of(outputs.begin(), outputs.end(), [](Tensor* out) { return is_wanted(out); });
}

void zero(std::initializer_list<Tensor*> outputs) {
  for (const Tensor* out : outputs) {
    if (is_wanted(out)) fill_with(*out, 0);
  }
}

void require_dtype(DType dtype, DTypeSet allowed) {
  OARLOCK_CHECK(allowed.contains(dtype), Declined, "it takes no ", dtype);
  require_chip_takes(dtype);
}

void require_dtypes(const Tensor& input, DTypeSet allowed) {
  require_dtype(input.dtype(), allowed);
}

void require_dtypes(const std::optional<Tensor>& input, DTypeSet allowed) {
  if (input) require_dtypes(*input, allowed);
}

void require_dtypes(const std::vector<Tensor>& inputs, DTypeSet allowed) {
  for (const Tensor& input : inputs) require_dtypes(input, allowed);
}

void require_dtypes(const Tensor* out, DTypeSet allowed) {
  if (is_wanted(out)) require_dtypes(*out, allowed);
}

void require_dtypes(const std::vector<Tensor*>& outputs, DTypeSet allowed) {
  for (const Tensor* out : outputs) require_dtypes(out, allowed);
}

DType common_dtype(std::initializer_list<TensorArgument> inputs) {
  std::optional<TensorMeta> common;
  for (const TensorArgument& input : inputs) {
    for (const Tensor& tensor : input.tensors) {
      const DType dtype = common ? comparison_type(*common, tensor.meta()) : tensor.dtype();
      if (!common || common->rank() < tensor.rank()) common = tensor.meta();
      common->dtype = dtype;
    }
  }
  return common ? common->dtype : DType::FLOAT32;
}

Tensor converted(const Tensor& tensor, DType dtype) {
  if (tensor.dtype() == dtype) return tensor;
  // Only a cast wraps a number that an integer dtype cannot hold.
  const std::optional<Scalar> value = is_floating(dtype) ? number_in(tensor) : std::nullopt;
  if (value) return number_tensor(*value, dtype, tensor.device());
  require_chip_takes(tensor.dtype());
  return to_dtype(tensor, dtype);
}

Work::Work(DType result, DTypeSet allowed, std::initializer_list<TensorArgument> inputs)
    : dtype_(result) {
  const DType wide = compute_dtype(result);
  require_chip_takes(result);
  if (!allowed.contains(wide)) {
    require_dtype(result, allowed);
    return;
  }
  if (!allowed.contains(result)) dtype_ = wide;
  if (!is_floating(result) || dtype_ == wide) return;
  for (const TensorArgument& input : inputs) {
    for (const Tensor& tensor : input.tensors) {
      if (loses_bits(tensor, result)) dtype_ = wide;
    }
  }
}

Work::~Work() = default;

Tensor Work::input(const std::optional<Tensor>& tensor) const {
  return tensor ? input(*tensor) : Tensor();
}

std::vector<Tensor> Work::input(const std::vector<Tensor>& tensors) const {
  std::vector<Tensor> inputs;
  inputs.reserve(tensors.size());
  for (const Tensor& tensor : tensors) inputs.push_back(input(tensor));
  return inputs;
}

std::optional<Scalar> Work::number(const Tensor& tensor) const {
  const std::optional<Scalar> value = number_in(tensor);
  return value ? std::optional(rounded(*value, dtype_)) : std::nullopt;
}

Tensor Work::output(const Tensor* out) {
  if (!out || !out->defined() || out->dtype() == dtype_) return or_null(out);
  deferred_.push_back({*out, Tensor::empty(out->shape(), dtype_, out->device())});
  return deferred_.back().result;
}

void Work::finish() const {
  for (const Deferred& each : deferred_) copy_into(each.target, each.result);
}

}  // namespace oarlock::npu
