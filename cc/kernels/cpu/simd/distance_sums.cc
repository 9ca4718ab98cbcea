#include "cc/kernels/cpu/simd/distance_sums.h"

#include "cc/kernels/cpu/simd/vector.h"

namespace oarlock::cpu {
namespace {

// How much of k is summed in registers before it is added to c.
constexpr int64_t kDepth = 256;

template <class T, class Add>
void sum_differences(const Product<T> p, Add add) {
  const T* a[kDistanceRows];
  for (int r = 0; r < kDistanceRows; ++r) a[r] = p.a.from(r < p.m ? r : 0, 0).data;
  for (int64_t first = 0; first < p.k; first += kDepth) {
    const int64_t end = p.k - first < kDepth ? p.k : first + kDepth;
    for_vectors<T>(p.n, [&](auto at) {
      Vec<T> sums[kDistanceRows];
#pragma GCC unroll 8
      for (Vec<T>& sum : sums) sum = T{0};
      for (int64_t level = first; level < end; ++level) {
        const Vec<T> b = at.load(p.b.from(level, 0).data);
#pragma GCC unroll 8
        for (int r = 0; r < kDistanceRows; ++r) sums[r] = add(sums[r], Vec<T>(a[r][level]) - b);
      }
      T lanes[kDistanceRows][kLanes<T>];
#pragma GCC unroll 8
      for (int r = 0; r < kDistanceRows; ++r) sums[r].store_unaligned(lanes[r]);
      for (int64_t r = 0; r < p.m; ++r) {
        T* c = p.c + r * p.c_row_stride;
        const Vec<T> sum = Vec<T>::load_unaligned(lanes[r]);
        at.store(c, first == 0 ? sum : sum + at.load(c));
      }
    });
  }
}

}  // namespace

template <Isa isa, class T>
[[gnu::flatten]] void distance_sums(const Product<T>& product, bool squares) {
  if (squares) {
    return sum_differences(product, [](auto sum, auto step) { return fma(step, step, sum); });
  }
  sum_differences(product, [](auto sum, auto step) { return sum + abs(step); });
}

template void distance_sums<kIsa>(const Product<float>&, bool);
template void distance_sums<kIsa>(const Product<double>&, bool);

}  // namespace oarlock::cpu
