#include "cc/kernels/cpu/simd/batch_norm_loops.h"

#include "cc/kernels/cpu/simd/prefetch.h"
#include "cc/kernels/cpu/simd/wide_sums.h"

namespace oarlock::cpu {
namespace {

constexpr int64_t kWidth = kLanes<double>;

// A column's sums stay in registers for so many runs, which the prefetcher can follow at once.
constexpr int64_t kRunsAtOnce = 8;

template <class V, bool kReadsX>
struct Sums {
  V a_centre, x_centre;
  V sum = V(0.0), product = V(0.0);

  template <class T>
  void add(const T* a, const T* x, int64_t at) {
    const V first = load_wide<V>(a + at) - a_centre;
    V second = first;
    if constexpr (kReadsX) second = load_wide<V>(x + at) - x_centre;
    sum += first;
    if constexpr (std::is_same_v<V, double>) {
      product += first * second;
    } else {
      product = fma(first, second, product);
    }
  }
};

template <bool kReadsX, class T>
void sum_runs(const Runs runs, const ChannelSums<T> c) {
  const double a_centre = *c.a_centre, x_centre = kReadsX ? *c.x_centre : 0;
  const Sums<Wide, kReadsX> zero{a_centre, x_centre};
  Sums<Wide, kReadsX> chains[4] = {zero, zero, zero, zero};
  Sums<double, kReadsX> rest{a_centre, x_centre};
  for (int64_t run = 0; run < runs.count; ++run) {
    int64_t at = run * runs.stride;
    const int64_t end = at + runs.length;
    for (; at + 4 * kWidth <= end; at += 4 * kWidth) {
#pragma GCC unroll 4
      for (int i = 0; i < 4; ++i) chains[i].add(c.a, c.x, at + i * kWidth);
    }
    for (; at + kWidth <= end; at += kWidth) chains[0].add(c.a, c.x, at);
    for (; at < end; ++at) rest.add(c.a, c.x, at);
  }
  *c.sums +=
      rest.sum + reduce_add((chains[0].sum + chains[1].sum) + (chains[2].sum + chains[3].sum));
  *c.products += rest.product + reduce_add((chains[0].product + chains[1].product) +
                                           (chains[2].product + chains[3].product));
}

template <bool kReadsX, class T>
void sum_columns(const Runs runs, const ChannelSums<T> c) {
  for (int64_t first = 0; first < runs.count; first += kRunsAtOnce) {
    const int64_t last = runs.count - first < kRunsAtOnce ? runs.count : first + kRunsAtOnce;
    const auto add_column = [&]<class V>(int64_t column) {
      Sums<V, kReadsX> sums{load_wide<V>(c.a_centre + column), V(0.0)};
      if constexpr (kReadsX) sums.x_centre = load_wide<V>(c.x_centre + column);
      for (int64_t run = first; run < last; ++run) sums.add(c.a, c.x, run * runs.stride + column);
      const V sum = sums.sum + load_wide<V>(c.sums + column);
      const V product = sums.product + load_wide<V>(c.products + column);
      std::memcpy(c.sums + column, &sum, sizeof(V));
      std::memcpy(c.products + column, &product, sizeof(V));
    };
    int64_t column = 0;
    for (; column + kWidth <= runs.length; column += kWidth) {
      add_column.template operator()<Wide>(column);
    }
    for (; column < runs.length; ++column) add_column.template operator()<double>(column);
  }
}

template <bool kReadsX, bool kByColumn, class T>
void map_runs(const Runs runs, const ChannelMap<T> c) {
  // Given where it is in a run, this gives a number's value there.
  const auto reader = [](const T* number) {
    if constexpr (kByColumn) {
      return [number](auto at) { return at.load(number); };
    } else {
      return [value = Vec<T>(*number)](auto) { return value; };
    }
  };
  const auto a_centre = reader(c.a_centre), scale = reader(c.scale);
  const auto x_centre = reader(kReadsX ? c.x_centre : c.a_centre);
  const auto slope_or_shift = reader(kReadsX ? c.slope : c.shift);
  // Runs are too many, and often too short, for the processor to foresee. What follows each is the
  // next channels', and is fetched while these are in the cache.
  const int64_t ahead = runs.length < 64 ? 64 : runs.length > 1024 ? 1024 : runs.length;
  for (int64_t start = 0; start < runs.count * runs.stride; start += runs.stride) {
    const auto map = [&](auto at) {
      if (at.offset % kLine<T> == 0) {
        const int64_t later = start + at.offset + ahead;
        prefetch<Cache::kSecond>(c.out, later);
        prefetch<Cache::kSecond>(c.a, later);
        if (kReadsX) prefetch<Cache::kSecond>(c.x, later);
      }
      const Vec<T> centred = at.load(c.a + start) - a_centre(at);
      if constexpr (kReadsX) {
        const Vec<T> deviation = at.load(c.x + start) - x_centre(at);
        at.store(c.out + start, (centred - deviation * slope_or_shift(at)) * scale(at));
      } else {
        at.store(c.out + start, centred * scale(at) + slope_or_shift(at));
      }
    };
    if (runs.length < kLanes<T>) {
      map(Part<T>{0, runs.length});
      continue;
    }
    // The last vector may overlap the one before it.
    for (int64_t at = 0; at < runs.length - kLanes<T>; at += kLanes<T>) map(Whole<T>{at});
    map(Whole<T>{runs.length - kLanes<T>});
  }
}

}  // namespace

template <Isa isa, class T>
[[gnu::flatten]] void sum_channel(const Runs& runs, const ChannelSums<T>& c) {
  if (runs.by_column) return c.x ? sum_columns<true>(runs, c) : sum_columns<false>(runs, c);
  c.x ? sum_runs<true>(runs, c) : sum_runs<false>(runs, c);
}

template <Isa isa, class T>
[[gnu::flatten]] void map_channel(const Runs& runs, const ChannelMap<T>& c) {
  if (runs.by_column) return c.x ? map_runs<true, true>(runs, c) : map_runs<false, true>(runs, c);
  c.x ? map_runs<true, false>(runs, c) : map_runs<false, false>(runs, c);
}

#define OARLOCK_INSTANTIATE(T)                                         \
  template void sum_channel<kIsa>(const Runs&, const ChannelSums<T>&); \
  template void map_channel<kIsa>(const Runs&, const ChannelMap<T>&);
OARLOCK_INSTANTIATE(float)
OARLOCK_INSTANTIATE(double)

}  // namespace oarlock::cpu
