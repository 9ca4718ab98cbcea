#include "cc/kernels/cpu/common/blending.h"

#include <algorithm>
#include <cstdint>

#include "cc/core/copy.h"
#include "cc/core/parallel.h"
#include "cc/kernels/cpu/common/offsets.h"
#include "cc/kernels/cpu/common/views.h"
#include "cc/kernels/cpu/simd/blend_loop.h"

namespace oarlock::cpu {
namespace {

// So many sums stay in the first cache while rows of terms are added to them.
constexpr int64_t kSumsAtOnce = 2048;

}  // namespace

Tensor blended(const Tensor& x, const Tensor& indices, const Tensor& weights, int axis) {
  const Tensor source = contiguous(x.alias()), factors = contiguous(weights.alias());
  const Lanes lanes(x.shape(), axis);
  const Tensor offsets = add_index_offsets({}, source, indices, axis);
  const int64_t rows = indices.size(0), count = indices.size(1), inner = lanes.inner;
  Shape shape = x.shape();
  shape[axis] = count;
  const Tensor out = Tensor::empty(shape, x.dtype());
  if (out.numel() == 0) return out;
  visit_dtype<float, double>(x.dtype(), [&]<class T>() {
    const int64_t grain = kMoveGrain / rows / inner + 1;
    parallel_for(lanes.outer * count, grain, [&](int64_t begin, int64_t end) {
      for (int64_t slice = begin, length; slice < end; slice += length) {
        const int64_t first = slice % count;
        length = std::min({kSumsAtOnce / inner + 1, count - first, end - slice});
        const T* block = source.data<T>() + slice / count * lanes.size * inner;
        const BlendTerms<T> terms{offsets.data<int64_t>() + first, factors.data<T>() + first, rows,
                                  count};
        OARLOCK_SIMD(blend_slices, T)(block, terms, length, inner, out.data<T>() + slice * inner);
      }
    });
  });
  return out;
}

}  // namespace oarlock::cpu
