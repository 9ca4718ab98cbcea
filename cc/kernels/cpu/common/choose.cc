#include "cc/kernels/cpu/common/choose.h"

#include "cc/kernels/cpu/common/elementwise.h"
#include "cc/kernels/cpu/common/views.h"

namespace oarlock::cpu {
namespace {

// Input number `index` of a SpanLoop.
template <class T>
class Span {
 public:
  Span(const void* const* inputs, unsigned repeated, int index)
      : data_(static_cast<const T*>(inputs[index])), step_((repeated >> index & 1) == 0) {}
  T operator[](int64_t i) const { return data_[i * step_]; }

 private:
  const T* data_;
  int64_t step_;
};

template <class Word>
void choose_words(const void* const* inputs, unsigned repeated, void* out, int64_t count) {
  const Span<uint8_t> flags(inputs, repeated, 0);
  const Span<Word> if_true(inputs, repeated, 1), if_false(inputs, repeated, 2);
  for (int64_t i = 0; i < count; ++i) {
    // Masks are often random, so a branch would be mispredicted half of the time.
    const auto chosen = static_cast<Word>(-static_cast<int64_t>(flags[i] != 0));
    static_cast<Word*>(out)[i] = (if_true[i] & chosen) | (if_false[i] & ~chosen);
  }
}

SpanLoop choosing_loop(DType dtype) {
  SpanLoop loop = nullptr;
  visit_word(dtype, [&]<class Word>() { loop = &choose_words<Word>; });
  return loop;
}

template <class T>
void scale_kept(const void* const* inputs, unsigned repeated, void* out, int64_t count) {
  const Span<uint8_t> kept(inputs, repeated, 0);
  const Span<T> values(inputs, repeated, 1);
  const T factors[] = {0, *static_cast<const T*>(inputs[2])};
  for (int64_t i = 0; i < count; ++i) static_cast<T*>(out)[i] = values[i] * factors[kept[i] != 0];
}

SpanLoop dropout_loop(DType dtype) {
  if (dtype == DType::FLOAT32) return &scale_kept<float>;
  return dtype == DType::FLOAT64 ? &scale_kept<double> : nullptr;
}

}  // namespace

void choose(const Tensor& condition, const Tensor& x, const Tensor& y, const Tensor& out) {
  map_elements(&choosing_loop, {Operand::mask(condition), x, y}, out, Grain::kCheap);
}

void apply_dropout_mask(const Tensor& mask, const Tensor& x, double p, bool upscale,
                        const Tensor& out) {
  const double factor = upscale && p < 1 ? 1 / (1 - p) : 1;
  map_elements(&dropout_loop, {Operand::mask(mask), x, factor}, out, Grain::kCheap);
}

}  // namespace oarlock::cpu
