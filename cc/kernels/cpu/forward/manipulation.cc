#include <algorithm>
#include <cstring>

#include "cc/core/copy.h"
#include "cc/kernels/cpu/common/remapping.h"
#include "cc/kernels/cpu/common/views.h"

namespace oarlock::cpu {
namespace {

enum class Side { BEFORE, FROM };

// Copies `x`, and zeroes each row before, or from, the column that is `shift` past its diagonal.
void zero_triangle(const Tensor& x, int64_t shift, Side side, const Tensor& out) {
  if (!is_same_view(out, x)) copy_into(out, x);
  if (out.numel() == 0) return;
  const int64_t rows = out.size(-2);
  const int64_t columns = out.size(-1);
  const size_t width = out.element_size();
  for (int64_t row = 0; row < out.numel() / columns; ++row) {
    const int64_t edge = std::clamp<int64_t>(row % rows + shift, 0, columns);
    const int64_t begin = side == Side::BEFORE ? 0 : edge;
    const int64_t end = side == Side::BEFORE ? edge : columns;
    std::memset(out.bytes() + (row * columns + begin) * width, 0, (end - begin) * width);
  }
}

int64_t clamp_diagonal(const Tensor& x, int64_t diagonal) {
  return std::clamp(diagonal, -x.size(-2), x.size(-1));
}

}  // namespace

void concat(const std::vector<Tensor>& x, int axis, Tensor* out) {
  const int64_t along = normalize_axis(axis, out->rank());
  int64_t start = 0;
  for (const Tensor& part : x) {
    copy_into(narrow(*out, along, start, part.shape()[along]), part);
    start += part.shape()[along];
  }
}

void stack(const std::vector<Tensor>& x, int axis, Tensor* out) {
  const int64_t along = normalize_axis(axis, out->rank());
  for (size_t i = 0; i < x.size(); ++i) copy_into(slice_at(*out, along, i), x[i]);
}

void tile(const Tensor& x, Tensor* out) {
  const auto stretches = [](int64_t from, int64_t to) { return from == to || from == 1; };
  if (std::equal(x.shape().begin(), x.shape().end(), out->shape().end() - x.rank(), stretches)) {
    return copy_into(*out, x);
  }
  Remapping::tiled(x, out->shape()).read(*out);
}

void repeat_indices(const Tensor& repeats, Tensor* out) {
  const Tensor own = copy_of(to_dtype(repeats, DType::INT64));
  const int64_t* counts = own.data<int64_t>();
  int64_t total = 0;
  for (int64_t i = 0; i < own.numel(); ++i) {
    OARLOCK_CHECK(counts[i] >= 0, ValueError, "repeats must not be negative, got ", counts[i]);
    total = add_dims(total, counts[i]);
  }
  *out = Tensor::empty({total}, DType::INT64);
  int64_t* next = out->data<int64_t>();
  for (int64_t i = 0; i < own.numel(); ++i) next = std::fill_n(next, counts[i], i);
}

void flip(const Tensor& x, const IntArray& axis, Tensor* out) {
  Remapping::flipped(x, axis).read(*out);
}

void roll(const Tensor& x, const IntArray& shifts, const IntArray& axis, Tensor* out) {
  Remapping::rolled(x, shifts, axis).read(*out);
}

void pad(const Tensor& x, const IntArray& paddings, const std::string& mode, const Scalar& value,
         Tensor* out) {
  if (mode != "constant") return Remapping::padded(x, out->shape(), paddings, mode).read(*out);
  fill_with(*out, value);
  copy_into(without_padding(*out, paddings), x);
}

void tril(const Tensor& x, int64_t diagonal, Tensor* out) {
  zero_triangle(x, clamp_diagonal(x, diagonal) + 1, Side::FROM, *out);
}

void triu(const Tensor& x, int64_t diagonal, Tensor* out) {
  zero_triangle(x, clamp_diagonal(x, diagonal), Side::BEFORE, *out);
}

}  // namespace oarlock::cpu
