#include <algorithm>
#include <cmath>

#include "cc/core/copy.h"
#include "cc/core/parallel.h"
#include "cc/kernels/cpu/common/selection.h"
#include "cc/kernels/cpu/common/views.h"
#include "cc/kernels/cpu/common/widening.h"

namespace oarlock::cpu {
namespace {

// Fills a vector with `value(i)`, which rises or falls steadily, computed as T.
template <class T, class Value>
void generate(const Tensor& out, Value value) {
  const int64_t count = out.numel();
  if (count == 0) return;
  // These throw if the dtype cannot hold the extremes.
  scalar_tensor(value(0), out.dtype());
  scalar_tensor(value(count - 1), out.dtype());
  parallel_for(count, kMoveGrain, [&](int64_t begin, int64_t end) {
    Window<T> window(out);
    for_each_stretch_of(begin, end, [&](int64_t start, int64_t length) {
      T* values = window.write(start, length);
      for (int64_t i = 0; i < length; ++i) values[i] = value(start + i);
    });
  });
}

}  // namespace

void full(const Scalar& fill_value, Tensor* out) { fill_with(*out, fill_value); }

void arange(const Scalar& start, const Scalar& step, Tensor* out) {
  if (start.is_floating() || step.is_floating()) {
    const auto first = start.to<double>();
    const auto gap = step.to<double>();
    generate<double>(*out, [=](int64_t i) { return first + static_cast<double>(i) * gap; });
  } else {
    // Unsigned, because the product can overflow where the sum does not.
    const auto first = static_cast<uint64_t>(start.to<int64_t>());
    const auto gap = static_cast<uint64_t>(step.to<int64_t>());
    generate<int64_t>(*out, [=](int64_t i) { return static_cast<int64_t>(first + i * gap); });
  }
}

void linspace(const Scalar& start, const Scalar& stop, Tensor* out) {
  const auto first = start.to<double>();
  const auto last = stop.to<double>();
  const int64_t gaps = std::max<int64_t>(out->numel() - 1, 1);
  // Ends whose difference overflows are halved, which is exact.
  const double scale = std::isinf(last - first) ? 2 : 1;
  const double gap = (last / scale - first / scale) / static_cast<double>(gaps);
  generate<double>(*out, [=, origin = first / scale](int64_t i) {
    return i == 0 ? first : i == gaps ? last : (origin + static_cast<double>(i) * gap) * scale;
  });
  // A double may have rounded them.
  if (out->dtype() != DType::INT64 || out->numel() == 0) return;
  out->data<int64_t>()[out->numel() - 1] = stop.to<int64_t>();
  out->data<int64_t>()[0] = start.to<int64_t>();
}

void eye(const Scalar&, Tensor* out) {
  fill_with(*out, 0);
  fill_with(diagonal_view(*out, 0, 0, 1), 1);
}

void one_hot(const Tensor& x, Tensor* out) {
  int64_t classes = out->shape().back();
  const Tensor checked = checked_ids(x, is_known(classes) ? classes : INT64_MAX);
  const int64_t* ids = checked.data<int64_t>();
  if (!is_known(classes)) {
    Shape shape = x.shape();
    classes = x.numel() == 0 ? 0 : *std::max_element(ids, ids + x.numel()) + 1;
    shape.push_back(classes);
    *out = Tensor::empty(shape, DType::FLOAT32);
  }
  fill_with(*out, 0);
  float* rows = out->data<float>();
  for (int64_t i = 0; i < x.numel(); ++i) rows[i * classes + ids[i]] = 1;
}

void shape(const Tensor& input, Tensor* out) {
  std::copy(input.shape().begin(), input.shape().end(), out->data<int64_t>());
}

}  // namespace oarlock::cpu
