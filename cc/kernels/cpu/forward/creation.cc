#include <algorithm>
#include <cmath>
#include <type_traits>

#include "cc/core/copy.h"
#include "cc/core/parallel.h"
#include "cc/kernels/cpu/common/selection.h"
#include "cc/kernels/cpu/common/views.h"
#include "cc/kernels/cpu/common/widening.h"

namespace oarlock::cpu {
namespace {

// The step is an int, since vectors cannot convert an int64 to a double.
template <class T, class Value>
[[gnu::optimize("tree-vectorize", "vect-cost-model=dynamic", "unroll-loops")]] void fill_stretch(
    T* values, int64_t start, int length, Value value) {
  const auto first = static_cast<T>(start);
  if constexpr (std::is_integral_v<T>) {
    for (int64_t step = 0; step < length; ++step) values[step] = value(first + step);
  } else {
    for (int step = 0; step < length; ++step) values[step] = value(first + step);
  }
}

// Fills a vector with `value(i)`, which rises or falls steadily. Both it and `i` are a T.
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
      fill_stretch(window.write(start, length), start, static_cast<int>(length), value);
    });
  });
}

}  // namespace

void full(const Scalar& fill_value, Tensor* out) { fill_with(*out, fill_value); }

void arange(const Scalar& start, const Scalar& step, Tensor* out) {
  if (start.is_floating() || step.is_floating()) {
    const auto first = start.to<double>();
    const auto gap = step.to<double>();
    generate<double>(*out, [=](double i) { return first + i * gap; });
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
  if (out->numel() == 0) return;
  // The ends are exact, where the steps between would round.
  fill_with(slice_at(*out, 0, 0), first);
  if (out->numel() > 1) fill_with(slice_at(*out, 0, gaps), last);
  const Tensor between = narrow(*out, 0, 1, std::max<int64_t>(out->numel() - 2, 0));
  generate<double>(
      between, [=, origin = first / scale](double i) { return (origin + (i + 1) * gap) * scale; });
  // A double may have rounded them.
  if (out->dtype() != DType::INT64) return;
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
