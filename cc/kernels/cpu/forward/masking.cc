#include "cc/core/copy.h"
#include "cc/core/parallel.h"
#include "cc/kernels/cpu/common/choose.h"
#include "cc/kernels/cpu/common/selection.h"
#include "cc/kernels/cpu/common/views.h"

namespace oarlock::cpu {

void where(const Tensor& condition, const Tensor& x, const Tensor& y, Tensor* out) {
  choose(condition, x, y, *out);
}

void masked_fill(const Tensor& x, const Tensor& mask, const Tensor& value, Tensor* out) {
  choose(mask, value, x, *out);
}

void masked_select(const Tensor& x, const Tensor& mask, Tensor* out) {
  const Shape shape = broadcast_shapes(x.shape(), mask.shape());
  const Selection selection =
      Selection::indexed(x.broadcast_to(shape), {mask.broadcast_to(shape)}, {0}, 0);
  *out = Tensor::empty(selection.shape(), x.dtype());
  selection.read(*out);
}

void nonzero(const Tensor& x, Tensor* out) {
  const Tensor found = true_positions(to_dtype(x, DType::BOOL));
  const auto rank = static_cast<int64_t>(x.rank());
  *out = Tensor::empty({found.numel(), rank}, DType::INT64);
  const int64_t* positions = found.data<int64_t>();
  int64_t* coordinates = out->data<int64_t>();
  if (rank == 0) return;
  parallel_for(found.numel(), kMoveGrain, [&](int64_t begin, int64_t end) {
    // Only the first element of a row takes divisions.
    const int64_t last = rank - 1, row_length = x.size(-1);
    int64_t row_start = -row_length;
    for (int64_t i = begin; i < end; ++i) {
      int64_t* place = coordinates + i * rank;
      if (positions[i] - row_start < row_length) {
        for (int64_t axis = 0; axis < last; ++axis) place[axis] = place[axis - rank];
        place[last] = positions[i] - row_start;
        continue;
      }
      int64_t rest = positions[i];
      for (int64_t axis = rank; axis-- > 0; rest /= x.shape()[axis]) {
        place[axis] = rest % x.shape()[axis];
      }
      row_start = positions[i] - place[last];
    }
  });
}

}  // namespace oarlock::cpu
