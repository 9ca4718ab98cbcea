#include "cc/kernels/cpu/simd/blend_loop.h"

#include "cc/kernels/cpu/simd/vector.h"

namespace oarlock::cpu {
namespace {

// Sums `kRows` rows of terms in registers. Unless they are the first, it goes on from `sums`.
template <int kRows, class T>
void add_rows(const T* x, BlendTerms<T> terms, bool are_first, int64_t count, int64_t inner,
              T* sums) {
  for (int64_t j = 0; j < count; ++j, sums += inner) {
    const T* slices[kRows];
    T weights[kRows];
#pragma GCC unroll 4
    for (int row = 0; row < kRows; ++row) {
      slices[row] = x + terms.offsets[row * terms.row_stride + j];
      weights[row] = terms.weights[row * terms.row_stride + j];
    }
    const auto sum_of = [&](auto load) {
      auto sum = load(slices[0]) * weights[0];
      if (!are_first) sum += load(sums);
#pragma GCC unroll 4
      for (int row = 1; row < kRows; ++row) sum += load(slices[row]) * weights[row];
      return sum;
    };
    if (inner == 1) {
      *sums = sum_of([](const T* slice) { return *slice; });
      continue;
    }
    for_vectors<T>(inner, [&](auto at) {
      at.store(sums, sum_of([&](const T* slice) { return at.load(slice); }));
    });
  }
}

}  // namespace

template <Isa isa, class T>
[[gnu::flatten]] void blend_slices(const T* x, BlendTerms<T> terms, int64_t count, int64_t inner,
                                   T* sums) {
  for (bool are_first = true; terms.rows > 0; are_first = false) {
    const int64_t rows = terms.rows >= 4 ? 4 : terms.rows >= 2 ? 2 : 1;
    if (rows == 4) add_rows<4>(x, terms, are_first, count, inner, sums);
    if (rows == 2) add_rows<2>(x, terms, are_first, count, inner, sums);
    if (rows == 1) add_rows<1>(x, terms, are_first, count, inner, sums);
    terms.offsets += rows * terms.row_stride;
    terms.weights += rows * terms.row_stride;
    terms.rows -= rows;
  }
}

template void blend_slices<kIsa, float>(const float*, BlendTerms<float>, int64_t, int64_t, float*);
template void blend_slices<kIsa, double>(const double*, BlendTerms<double>, int64_t, int64_t,
                                         double*);

}  // namespace oarlock::cpu
