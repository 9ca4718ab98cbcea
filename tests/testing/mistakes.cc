// The rules and kernels of ops.yaml.
#include <optional>

#include "cc/core/copy.h"
#include "cc/core/random.h"
#include "cc/core/tensor.h"

namespace oarlock {

void SameShapesInferMeta(const TensorMeta& x, const TensorMeta& y, TensorMeta* out) {
  OARLOCK_CHECK(shapes_agree(x.shape, y.shape), ValueError, "the shapes differ");
  *out = x;
}

void MiscountingInferMeta(const TensorMeta& x, const TensorMeta& y, TensorMeta* out) {
  SameShapesInferMeta(x, y, out);
  for (int64_t& size : out->shape) size = size > 1 ? size : 1;
}

}  // namespace oarlock

namespace mistakes::cpu {

using oarlock::contiguous;
using oarlock::Tensor;

namespace {

void multiply(const Tensor& x, const Tensor& y, const Tensor& out, int64_t count) {
  oarlock::visit_dtype<double>(x.dtype(), [&]<class T>() {
    for (int64_t i = 0; i < count; ++i) out.data<T>()[i] = x.data<T>()[i] * y.data<T>()[i];
  });
}

// The optimiser may not assume that this is never null.
void crash_unless(bool condition) {
  volatile int nothing = 0;
  volatile int* volatile place = condition ? &nothing : nullptr;
  *place = 1;
}

}  // namespace

void right(const Tensor& x, const Tensor& y, Tensor* out) {
  multiply(contiguous(x), contiguous(y), *out, x.numel());
}

void ignores_strides(const Tensor& x, const Tensor& y, Tensor* out) {
  multiply(contiguous(x), y, *out, x.numel());
}

void ignores_repeats(const Tensor& x, const Tensor& y, Tensor* out) {
  multiply(contiguous(x), oarlock::repeats_elements(y) ? y : contiguous(y), *out, x.numel());
}

void ignores_shapes(const Tensor& x, const Tensor& y, Tensor* out) { right(x, y, out); }

void needs_elements(const Tensor& x, const Tensor& y, Tensor* out) {
  crash_unless(x.numel() > 0);
  right(x, y, out);
}

void needs_an_axis(const Tensor& x, const Tensor& y, Tensor* out) {
  crash_unless(x.rank() > 0);
  right(x, y, out);
}

void needs_its_option(const Tensor& x, const std::optional<Tensor>& y, Tensor* out) {
  crash_unless(y.has_value());
  right(x, y->broadcast_to(x.shape()), out);
}

void skips_the_last(const Tensor& x, const Tensor& y, Tensor* out) {
  multiply(contiguous(x), contiguous(y), *out, x.numel() - 1);
}

void scribbles(const Tensor& x, const Tensor& y, Tensor* out) {
  right(x, y, out);
  oarlock::fill_with(y, 0);
}

void clears_first(const Tensor& x, const Tensor& y, Tensor* out) {
  oarlock::fill_with(*out, 0);
  right(x, y, out);
}

// Its entry does not say `random`, so a program might compute it once, or drop it.
void hides_its_dice(const Tensor& x, const Tensor& y, Tensor* out) {
  right(x, y, out);
  if (out->numel() > 0) *out->data<double>() += oarlock::next_random_stream().uniform(0);
}

void differs_on_npu(const Tensor& x, const Tensor& y, Tensor* out) {
  Tensor wide = Tensor::empty(x.shape(), oarlock::DType::FLOAT64);
  right(contiguous(x, wide.dtype()), contiguous(y, wide.dtype()), &wide);
  oarlock::copy_into(*out, wide);
}

}  // namespace mistakes::cpu
