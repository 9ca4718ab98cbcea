// The statistics that normalisations and their gradients both need.
#pragma once

#include <cmath>

#include "cc/kernels/cpu/simd/vector.h"

namespace oarlock::cpu {
namespace {

// The sum of the vectors term(0) to term(count - 1), in blocks, which keep its error small.
template <class T, class Term>
Vec<T> sum_terms(int64_t count, Term term) {
  constexpr int64_t kBlock = 64;
  Vec<T> total(T{0});
  for (int64_t begin = 0; begin < count; begin += kBlock) {
    const int64_t end = count - begin < kBlock ? count : begin + kBlock;
    Vec<T> part(T{0});
    for (int64_t i = begin; i < end; ++i) part += term(i);
    total += part;
  }
  return total;
}

template <class T>
struct Standardizer {
  // The second pass finds the row in the cache, and is accurate however large the mean is.
  Standardizer(const T* x, int64_t length, double epsilon) {
    const double share = 1 / static_cast<double>(length);
    mean = static_cast<T>(share * sum_vectors<T>(length, [&](auto at) { return at.load(x); }));
    const double squares = sum_vectors<T>(length, [&](auto at) {
      const Vec<T> deviation = at.load(x) - mean;
      return deviation * deviation;
    });
    inverse_deviation = static_cast<T>(1 / std::sqrt(squares * share + epsilon));
  }
  Vec<T> operator()(Vec<T> x) const { return (x - mean) * inverse_deviation; }

  Vec<T> mean;
  Vec<T> inverse_deviation;
};

}  // namespace
}  // namespace oarlock::cpu
