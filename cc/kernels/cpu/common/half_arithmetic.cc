#include "cc/kernels/cpu/common/half_arithmetic.h"

#ifdef __x86_64__
#include <immintrin.h>

#include <cstring>
#include <type_traits>

#define OARLOCK_WITH_F16C gnu::target("avx2,f16c")

namespace oarlock::cpu {
namespace {

constexpr int64_t kBlock = 16;

// A block, in the order that `rounded` expects.
struct Wide {
  __m256 parts[2];
};

template <class Half>
[[OARLOCK_WITH_F16C]] inline Wide widened(__m256i bits) {
  if constexpr (std::is_same_v<Half, float16>) {
    return {_mm256_cvtph_ps(_mm256_castsi256_si128(bits)),
            _mm256_cvtph_ps(_mm256_extracti128_si256(bits, 1))};
  } else {
    return {_mm256_castsi256_ps(_mm256_unpacklo_epi16(_mm256_setzero_si256(), bits)),
            _mm256_castsi256_ps(_mm256_unpackhi_epi16(_mm256_setzero_si256(), bits))};
  }
}

// As bfloat16's constructor does it.
[[OARLOCK_WITH_F16C]] inline __m256i bfloat16_bits(__m256 value) {
  using Words [[gnu::vector_size(32)]] = uint32_t;
  const auto wide = reinterpret_cast<Words>(value);
  return reinterpret_cast<__m256i>(value != value ? 0x7FC0
                                                  : (wide + 0x7FFF + (wide >> 16 & 1)) >> 16);
}

template <class Half>
[[OARLOCK_WITH_F16C]] inline __m256i rounded(const Wide& wide) {
  if constexpr (std::is_same_v<Half, float16>) {
    return _mm256_setr_m128i(_mm256_cvtps_ph(wide.parts[0], _MM_FROUND_TO_NEAREST_INT),
                             _mm256_cvtps_ph(wide.parts[1], _MM_FROUND_TO_NEAREST_INT));
  } else {
    return _mm256_packus_epi32(bfloat16_bits(wide.parts[0]), bfloat16_bits(wide.parts[1]));
  }
}

template <class Op, class Half>
[[OARLOCK_WITH_F16C]] inline void run_block(const void* first, const void* second, void* out) {
  Wide x = widened<Half>(_mm256_loadu_si256(static_cast<const __m256i*>(first)));
  const Wide y = widened<Half>(_mm256_loadu_si256(static_cast<const __m256i*>(second)));
#pragma GCC unroll 2
  for (int i = 0; i < 2; ++i) {
    if constexpr (std::is_same_v<Op, Loop::add>) x.parts[i] += y.parts[i];
    if constexpr (std::is_same_v<Op, Loop::subtract>) x.parts[i] -= y.parts[i];
    if constexpr (std::is_same_v<Op, Loop::multiply>) x.parts[i] *= y.parts[i];
    if constexpr (std::is_same_v<Op, Loop::divide>) x.parts[i] /= y.parts[i];
    if constexpr (std::is_same_v<Op, Loop::relu>) x.parts[i] = x.parts[i] < 0 ? 0 : x.parts[i];
  }
  _mm256_storeu_si256(static_cast<__m256i*>(out), rounded<Half>(x));
}

template <class Op, class Half>
[[OARLOCK_WITH_F16C]] void run(const void* const* inputs, unsigned, void* out, int64_t count) {
  const auto* x = static_cast<const Half*>(inputs[0]);
  const auto* y = static_cast<const Half*>(inputs[std::is_same_v<Op, Loop::relu> ? 0 : 1]);
  auto* results = static_cast<Half*>(out);
  int64_t i = 0;
  for (; i + kBlock <= count; i += kBlock) run_block<Op, Half>(x + i, y + i, results + i);
  if (i == count) return;
  uint16_t padded[2][kBlock] = {};
  const size_t bytes = (count - i) * sizeof(Half);
  std::memcpy(padded[0], x + i, bytes);
  std::memcpy(padded[1], y + i, bytes);
  run_block<Op, Half>(padded[0], padded[1], padded[0]);
  std::memcpy(static_cast<void*>(results + i), padded[0], bytes);
}

template <class Half>
[[OARLOCK_WITH_F16C]] void sum_rows(const void* x, int64_t rows, int64_t columns, int64_t stride,
                                    void* out) {
  for (int64_t row = 0; row < rows; ++row) {
    const Half* values = static_cast<const Half*>(x) + row * stride;
    __m256 sums[4] = {};
    int64_t i = 0;
    for (; i + 2 * kBlock <= columns; i += 2 * kBlock) {
      const auto* blocks = reinterpret_cast<const __m256i*>(values + i);
      const Wide first = widened<Half>(_mm256_loadu_si256(blocks));
      const Wide second = widened<Half>(_mm256_loadu_si256(blocks + 1));
      sums[0] += first.parts[0];
      sums[1] += first.parts[1];
      sums[2] += second.parts[0];
      sums[3] += second.parts[1];
    }
    const __m256 lanes = (sums[0] + sums[1]) + (sums[2] + sums[3]);
    float total = 0;
    for (int lane = 0; lane < 8; ++lane) total += lanes[lane];
    for (; i < columns; ++i) total += static_cast<float>(values[i]);
    static_cast<float*>(out)[row] = total;
  }
}

template <class Half, class... Ops>
SpanLoop among(LoopFinder op) {
  SpanLoop loop = nullptr;
  ((loop = op == &span_loop<Ops> ? &run<Ops, Half> : loop), ...);
  return loop;
}

template <class Half>
SpanLoop loop_of(LoopFinder op) {
  return among<Half, Loop::add, Loop::subtract, Loop::multiply, Loop::divide, Loop::relu>(op);
}

bool has_loops() { return use_avx2() && __builtin_cpu_supports("f16c"); }

}  // namespace

ReduceLoops::Function half_row_sums(DType dtype) {
  if (!has_loops()) return nullptr;
  if (dtype == DType::FLOAT16) return &sum_rows<float16>;
  return dtype == DType::BFLOAT16 ? &sum_rows<bfloat16> : nullptr;
}

SpanLoop half_loop(LoopFinder op, DType dtype) {
  if (!has_loops()) return nullptr;
  if (dtype == DType::FLOAT16) return loop_of<float16>(op);
  return dtype == DType::BFLOAT16 ? loop_of<bfloat16>(op) : nullptr;
}

}  // namespace oarlock::cpu

#else

oarlock::cpu::SpanLoop oarlock::cpu::half_loop(LoopFinder, DType) { return nullptr; }
oarlock::cpu::ReduceLoops::Function oarlock::cpu::half_row_sums(DType) { return nullptr; }

#endif
