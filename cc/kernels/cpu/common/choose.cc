#include "cc/kernels/cpu/common/choose.h"

#include "cc/core/copy.h"
#include "cc/core/parallel.h"
#include "cc/kernels/cpu/common/views.h"
#include "cc/kernels/cpu/common/widening.h"

namespace oarlock::cpu {
namespace {

// One element, or as many as `out` has, contiguous.
Tensor operand(const Tensor& input, const Tensor& out) {
  const Tensor converted = to_dtype(input, out.dtype());
  return input.numel() == 1 ? converted : contiguous(converted.broadcast_to(out.shape()));
}

}  // namespace

void choose(const Tensor& condition, const Tensor& x, const Tensor& y, const Tensor& out) {
  const Tensor flags = contiguous(condition.broadcast_to(out.shape()));
  const Tensor if_true = operand(x, out);
  const Tensor if_false = operand(y, out);
  visit_word(out.dtype(), [&]<class Word>() {
    parallel_for(out.numel(), kMoveGrain, [&](int64_t begin, int64_t end) {
      const uint8_t* flag = words<uint8_t>(flags);
      const Word* a = words<Word>(if_true);
      const Word* b = words<Word>(if_false);
      const int64_t a_step = if_true.numel() != 1;
      const int64_t b_step = if_false.numel() != 1;
      Word* result = words<Word>(out);
      for (int64_t i = begin; i < end; ++i) {
        // Masks are often random, so a branch would be mispredicted half of the time.
        const auto chosen = static_cast<Word>(-static_cast<int64_t>(flag[i] != 0));
        result[i] = (a[i * a_step] & chosen) | (b[i * b_step] & ~chosen);
      }
    });
  });
}

void apply_dropout_mask(const Tensor& mask, const Tensor& x, double p, bool upscale,
                        const Tensor& out) {
  const Tensor flags = contiguous(mask.broadcast_to(out.shape()));
  const Tensor input = contiguous(x);
  visit_compute_float(out.dtype(), [&]<class T>() {
    const T factors[] = {0, static_cast<T>(upscale && p < 1 ? 1 / (1 - p) : 1)};
    parallel_for(out.numel(), kMoveGrain, [&](int64_t begin, int64_t end) {
      Window<T> from(input), to(out);
      for_each_stretch_of(begin, end, [&](int64_t start, int64_t length) {
        const uint8_t* kept = words<uint8_t>(flags) + start;
        const T* values = from.read(start, length);
        T* result = to.write(start, length);
        for (int64_t i = 0; i < length; ++i) result[i] = values[i] * factors[kept[i] != 0];
      });
    });
  });
}

}  // namespace oarlock::cpu
