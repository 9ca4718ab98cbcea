// Vectors, for the sources that are compiled once for each instruction set.
//
// Note [One definition for each instruction set]
// The linker keeps one copy of an inline function. If that copy came from an AVX2 or AVX-512
// source, other code would crash on an older CPU. So everything here has internal linkage, and each
// entry point either has its Isa in its name or is internal too, and is flattened so that it leaves
// no copy of a library function behind. //tests/kernels:isa_test checks those objects for such
// copies.
#pragma once

#ifdef OARLOCK_COMPILING_AVX512
// GCC 12 warns of the lanes that its own intrinsics leave undefined.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wuninitialized"
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#include <immintrin.h>
#pragma GCC diagnostic pop
#endif

#include <cstdint>
#include <cstring>
#include <limits>
#include <type_traits>
#include <xsimd/xsimd.hpp>

#include "cc/kernels/cpu/simd/isa.h"

#ifdef __aarch64__
#include "cc/kernels/cpu/simd/neon.h"
#endif

namespace oarlock::cpu {
namespace {

#ifdef OARLOCK_COMPILING_AVX512
constexpr Isa kIsa = Isa::kAvx512;
using Arch = xsimd::avx512f;
#elif defined(OARLOCK_COMPILING_AVX2)
constexpr Isa kIsa = Isa::kAvx2;
using Arch = xsimd::fma3<xsimd::avx2>;
#elif defined(__aarch64__)
constexpr Isa kIsa = Isa::kBaseline;
using Arch = xsimd::neon64;
#else
constexpr Isa kIsa = Isa::kBaseline;
using Arch = xsimd::sse2;
#endif

template <class T>
using Vec = xsimd::batch<T, Arch>;
template <class T>
constexpr int64_t kLanes = Vec<T>::size;
template <class V>
using Element = typename V::value_type;
template <class V>
constexpr bool kIsFloat32 = std::is_same_v<Element<V>, float>;
template <class T>
constexpr T kInfinity = std::numeric_limits<T>::infinity();

template <class V>
V constant(double value) {
  return V(static_cast<Element<V>>(value));
}

// These two give `x` unless `y` is beyond it, as x86's instructions do. NEON's own would also pass
// on a NaN in `y`, and tell 0 from -0.
template <class V>
V max_or_first(V x, V y) {
  if constexpr (std::is_same_v<Arch, xsimd::neon64>) return select(y > x, y, x);
  return xsimd::max(x, y);
}
template <class V>
V min_or_first(V x, V y) {
  if constexpr (std::is_same_v<Arch, xsimd::neon64>) return select(y < x, y, x);
  return xsimd::min(x, y);
}

// These two keep a NaN in `x`.
template <class V>
V at_least(V x, double lowest) {
  return max_or_first(x, constant<V>(lowest));
}
template <class V>
V at_most(V x, double highest) {
  return min_or_first(x, constant<V>(highest));
}

// These two keep a NaN on either side.
template <class V>
V larger(V x, V y) {
  if constexpr (std::is_integral_v<Element<V>>) return xsimd::max(x, y);
  return select(y != y, y, max_or_first(x, y));
}
template <class V>
V smaller(V x, V y) {
  if constexpr (std::is_integral_v<Element<V>>) return xsimd::min(x, y);
  return select(y != y, y, min_or_first(x, y));
}

// The place of a whole vector in a row.
template <class T>
struct Whole {
  int64_t offset;

  Vec<T> load(const T* row, T /*padding*/ = 0) const {
    return Vec<T>::load_unaligned(row + offset);
  }
  void store(T* row, Vec<T> value) const { value.store_unaligned(row + offset); }
  Vec<T> pad(Vec<T> value, T /*padding*/) const { return value; }
};

// The place of the last `count` elements of a row. Memory past them is not touched.
#ifdef OARLOCK_COMPILING_AVX512
template <class T>
struct Part {
  int64_t offset;
  int64_t count;

  Vec<float> load(const float* row) const { return _mm512_maskz_loadu_ps(mask(), row + offset); }
  Vec<double> load(const double* row) const { return _mm512_maskz_loadu_pd(mask(), row + offset); }
  void store(float* row, Vec<float> value) const {
    _mm512_mask_storeu_ps(row + offset, mask(), value);
  }

  uint16_t mask() const { return (1 << count) - 1; }
};
#else
template <class T>
struct Part {
  int64_t offset;
  int64_t count;

  Vec<T> load(const T* row) const {
#ifdef OARLOCK_COMPILING_AVX2
    if constexpr (sizeof(T) >= 4) {
      const auto* words = reinterpret_cast<const float*>(row + offset);
      return xsimd::bitwise_cast<T>(Vec<float>(_mm256_maskload_ps(words, word_mask())));
    }
#endif
    T lanes[kLanes<T>] = {};
    std::memcpy(lanes, row + offset, count * sizeof(T));
    return Vec<T>::load_unaligned(lanes);
  }
  Vec<T> load(const T* row, T padding) const { return pad(load(row), padding); }

  // Masked stores are slow on AMD, so this writes halves, quarters and so on.
  void store(T* row, Vec<T> value) const {
    T lanes[kLanes<T>];
    value.store_unaligned(lanes);
    int64_t done = 0;
#pragma GCC unroll 6
    for (int64_t piece = kLanes<T>; piece > 0; piece /= 2) {
      if ((count & piece) == 0) continue;
      std::memcpy(row + offset + done, lanes + done, piece * sizeof(T));
      done += piece;
    }
  }

  // Replaces the lanes past the end.
  Vec<T> pad(Vec<T> value, T padding) const {
    static constexpr T kIndices[32] = {0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10,
                                       11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21,
                                       22, 23, 24, 25, 26, 27, 28, 29, 30, 31};
    const auto inside = Vec<T>::load_unaligned(kIndices) < Vec<T>(static_cast<T>(count));
    return select(inside, value, Vec<T>(padding));
  }

#ifdef OARLOCK_COMPILING_AVX2
  __m256i word_mask() const {
    return _mm256_cmpgt_epi32(_mm256_set1_epi32(static_cast<int>(count * sizeof(T) / 4)),
                              _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7));
  }
#endif
};
#endif

// The place from which to load a vector of a panel with `lanes` in use (see panels.h). Narrower
// loops fill only the vectors that they use, and the rest may hold NaNs or slow subnormals.
// Where several are loaded side by side, each is whole.
template <class T, int kVectors = 1>
auto used_lanes(int64_t lanes) {
  if constexpr (kIsa == Isa::kAvx512 && kVectors == 1) {
    return Part<T>{0, lanes};
  } else {
    return Whole<T>{0};
  }
}

// Calls body(place) for each vector of a row.
template <class T, class Body>
void for_vectors(int64_t length, Body body) {
  int64_t i = 0;
  for (; i + kLanes<T> <= length; i += kLanes<T>) body(Whole<T>{i});
  if (i < length) body(Part<T>{i, length - i});
}

// Combines term(place) over the vectors of [begin, end), lane by lane. Several chains hide the
// latency of `combine`.
template <class T, int kChains = 4, class Term, class Combine>
Vec<T> fold_vectors(int64_t begin, int64_t end, T identity, Term term, Combine combine) {
  Vec<T> chains[kChains];
#pragma GCC unroll 4
  for (int c = 0; c < kChains; ++c) chains[c] = Vec<T>(identity);
  int64_t i = begin;
  for (; i + kChains * kLanes<T> <= end; i += kChains * kLanes<T>) {
#pragma GCC unroll 4
    for (int c = 0; c < kChains; ++c) {
      chains[c] = combine(chains[c], term(Whole<T>{i + c * kLanes<T>}));
    }
  }
  if constexpr (kChains > 1) {
#pragma GCC unroll 4
    for (int c = 1; c < kChains; ++c) chains[0] = combine(chains[0], chains[c]);
    for (; i + kLanes<T> <= end; i += kLanes<T>) chains[0] = combine(chains[0], term(Whole<T>{i}));
  }
  if (i == end) return chains[0];
  const Part<T> last{i, end - i};
  return combine(chains[0], last.pad(term(last), identity));
}

// The sum of term(place) over a row. Short blocks are added up in double precision, so that the
// error of a float32 sum does not grow with its length.
template <class T, int kChains = 4, class Term>
double sum_vectors(int64_t length, Term term) {
  constexpr int64_t kBlock = 128 * kLanes<T>;
  double total = 0;
  for (int64_t begin = 0; begin < length; begin += kBlock) {
    const int64_t end = length - begin < kBlock ? length : begin + kBlock;
    total += xsimd::reduce_add(
        fold_vectors<T, kChains>(begin, end, T{0}, term, [](auto a, auto b) { return a + b; }));
  }
  return total;
}

}  // namespace
}  // namespace oarlock::cpu
