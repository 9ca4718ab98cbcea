#include "cc/kernels/cpu/simd/panels.h"

#include "cc/kernels/cpu/simd/prefetch.h"
#include "cc/kernels/cpu/simd/vector.h"

namespace oarlock::cpu {
namespace {

// How many adjacent elements of a plane are transposed at once.
template <class T>
constexpr int kRun = kLanes<T> < 4 ? kLanes<T> : 4;

// The planes whose elements share a vector. The last one stands in for any that are missing.
template <class T>
struct Planes {
  Planes(int64_t count, int64_t stride) {
#pragma GCC unroll 8
    for (int i = 0; i < kLanes<T>; ++i) offsets[i] = (i < count ? i : count - 1) * stride;
  }

  // Stores go from the last lane to the first, so that a stand-in is overwritten.
  void move_one(const T* from, T* panel, std::true_type /*gathers*/) const {
#pragma GCC unroll 8
    for (int i = 0; i < kLanes<T>; ++i) panel[i] = from[offsets[i]];
  }
  void move_one(T* to, const T* panel, std::false_type /*gathers*/) const {
#pragma GCC unroll 8
    for (int i = kLanes<T> - 1; i >= 0; --i) to[offsets[i]] = panel[i];
  }

  void move_run(const T* from, T* panels, std::true_type /*gathers*/) const {
    Vec<T> run[kRun<T>];
#pragma GCC unroll 4
    for (int i = 0; i < kRun<T>; ++i) run[i] = load(from, i);
    transpose(run);
#pragma GCC unroll 4
    for (int i = 0; i < kRun<T>; ++i) run[i].store_unaligned(panels + i * kPanel<T>);
  }
  void move_run(T* to, const T* panels, std::false_type /*gathers*/) const {
    Vec<T> run[kRun<T>];
#pragma GCC unroll 4
    for (int i = 0; i < kRun<T>; ++i) run[i] = Vec<T>::load_unaligned(panels + i * kPanel<T>);
    transpose(run);
#pragma GCC unroll 8
    for (int i = kLanes<T> - 1; i >= 0; --i) store(to, run, i);
  }

  // Two of the planes, which take turns from one run to the next, so that each line is asked for.
  [[gnu::always_inline]] void prefetch_some(const T* from, uint64_t position, int64_t index) const {
    const uint64_t turn = position / kRun<T> % (kLanes<T> / 2);
    prefetch<Cache::kSecond>(from, offsets[turn] + index);
    prefetch<Cache::kSecond>(from, offsets[turn + kLanes<T> / 2] + index);
  }

  // A vector of eight floats holds the runs of two planes, and each half is transposed alone.
  Vec<T> load(const T* from, int plane) const {
#ifdef OARLOCK_COMPILING_AVX2
    if constexpr (kLanes<T> == 8) {
      return _mm256_loadu2_m128(from + offsets[plane + 4], from + offsets[plane]);
    }
#endif
    return Vec<T>::load_unaligned(from + offsets[plane]);
  }
  void store(T* to, const Vec<T>* run, int plane) const {
#ifdef OARLOCK_COMPILING_AVX2
    if constexpr (kLanes<T> == 8) {
      const __m256 both = run[plane % 4];
      return _mm_storeu_ps(to + offsets[plane], plane < 4 ? _mm256_castps256_ps128(both)
                                                          : _mm256_extractf128_ps(both, 1));
    }
#endif
    run[plane % kRun<T>].store_unaligned(to + offsets[plane]);
  }
  static void transpose(Vec<T>* run) {
#ifdef OARLOCK_COMPILING_AVX2
    if constexpr (kLanes<T> == 8) {
      const __m256 low01 = _mm256_unpacklo_ps(run[0], run[1]);
      const __m256 high01 = _mm256_unpackhi_ps(run[0], run[1]);
      const __m256 low23 = _mm256_unpacklo_ps(run[2], run[3]);
      const __m256 high23 = _mm256_unpackhi_ps(run[2], run[3]);
      run[0] = _mm256_shuffle_ps(low01, low23, _MM_SHUFFLE(1, 0, 1, 0));
      run[1] = _mm256_shuffle_ps(low01, low23, _MM_SHUFFLE(3, 2, 3, 2));
      run[2] = _mm256_shuffle_ps(high01, high23, _MM_SHUFFLE(1, 0, 1, 0));
      run[3] = _mm256_shuffle_ps(high01, high23, _MM_SHUFFLE(3, 2, 3, 2));
      return;
    }
#endif
    xsimd::transpose(run, run + kRun<T>);
  }

  int64_t offsets[kLanes<T>];
};

// Copies towards whichever of the two pointers is not const.
template <class Plane, class Panel>
void move_elements(Plane* planes, Interleaving layout, Panel* panels) {
  using T = std::remove_const_t<Plane>;
  constexpr std::is_const<Plane> gathers;
  while (layout.inner.count > 1 && layout.inner.plane_stride == layout.length &&
         layout.inner.panel_stride == layout.length * kPanel<T>) {
    layout.length *= layout.inner.count;
    layout.inner = layout.outer;
    layout.outer = {};
  }
  const int64_t lanes = layout.lanes, lane_stride = layout.lane_stride, length = layout.length;
  const Interleaving::Repeat inner = layout.inner, outer = layout.outer;
  for (int64_t lane = 0; lane < lanes; lane += kLanes<T>) {
    const Planes<T> group(lanes - lane, lane_stride);
    const bool adjacent = lane_stride == 1 && lanes - lane >= kLanes<T>;
    for (int64_t o = 0; o < outer.count; ++o) {
      Plane* plane = planes + lane * lane_stride + o * outer.plane_stride;
      Panel* panel = panels + lane + o * outer.panel_stride;
      for (int64_t left = inner.count; left > 0; --left) {
        if (length >= kRun<T>) {
          const auto move = [&](int64_t i) {
            if (layout.prefetches) group.prefetch_some(plane, i, i + kPanel<T> * lane_stride);
            group.move_run(plane + i, panel + i * kPanel<T>, gathers);
          };
          // The last run may overlap the one before it.
          for (int64_t i = 0; i < length - kRun<T>; i += kRun<T>) move(i);
          move(length - kRun<T>);
        } else if (adjacent && length == 1) {
          if constexpr (gathers) {
            std::memcpy(panel, plane, sizeof(Vec<T>));
          } else {
            std::memcpy(plane, panel, sizeof(Vec<T>));
          }
        } else {
          for (int64_t i = 0; i < length; ++i) {
            group.move_one(plane + i, panel + i * kPanel<T>, gathers);
          }
        }
        plane += inner.plane_stride;
        panel += inner.panel_stride;
      }
    }
  }
}

void fetch_for(int64_t rows, Fetches& fetches) {
  Fetches f = fetches;
  for (int64_t lines = rows * f.lines_per_row; lines > 0 && f.runs > 0; --lines) {
    prefetch<Cache::kSecond>(f.run, f.done);
    f.done += kPanelBytes;
    if (f.done < f.length) continue;
    f.done = 0;
    if (--f.runs > 0) f.run += f.stride;
  }
  fetches = f;
}

// Sums kRows rows at a time in registers, for `count` rows, and kVectors vectors from `lane` on.
template <int kRows, int kVectors, bool kLanewise, class T>
[[gnu::noinline, gnu::flatten]] void multiply_rows(const PanelProduct<T>& p, const Place* rows,
                                                   int64_t count, int64_t lane) {
  // With few rows, terms take turns among several sums, so that none waits for the one before.
  constexpr int kChains = kRows <= 2 ? 4 / kRows : 1;
  const T* const factors = p.factors + lane;
  const Place* const end = p.terms + p.term_count;
  for (; count > 0; count -= kRows, rows += kRows) {
    if (p.fetches != nullptr && p.fetches->runs > 0) fetch_for(kRows, *p.fetches);
    const T* sources[kRows];
    Vec<T> sums[kChains * kRows][kVectors];
#pragma GCC unroll 6
    for (int r = 0; r < kChains * kRows; ++r) {
      if (r < kRows) sources[r] = p.source + rows[r].source + (kLanewise ? lane : 0);
#pragma GCC unroll 2
      for (int v = 0; v < kVectors; ++v) sums[r][v] = T{0};
    }
    const auto add = [&](Place term, int chain) {
      Vec<T> factor[kVectors];
#pragma GCC unroll 2
      for (int v = 0; v < kVectors; ++v) {
        factor[v] = Vec<T>::load_unaligned(factors + term.panel + v * kLanes<T>);
      }
#pragma GCC unroll 6
      for (int r = 0; r < kRows; ++r) {
        const T* source = sources[r] + term.source;
#pragma GCC unroll 2
        for (int v = 0; v < kVectors; ++v) {
          const Vec<T> value =
              kLanewise ? Vec<T>::load_unaligned(source + v * kLanes<T>) : Vec<T>(*source);
          sums[chain * kRows + r][v] = fma(value, factor[v], sums[chain * kRows + r][v]);
        }
      }
    };
    const Place* term = p.terms;
    if constexpr (kChains > 1) {
      for (; end - term >= kChains; term += kChains) {
#pragma GCC unroll 4
        for (int chain = 0; chain < kChains; ++chain) add(term[chain], chain);
      }
    }
    for (; term != end; ++term) add(*term, 0);

    T* const results = p.sums + lane;
    const T* const start = p.start;
#pragma GCC unroll 6
    for (int r = 0; r < kRows; ++r) {
      T* result = results + rows[r].panel;
      const T* addend = start != nullptr ? start + lane : result;
#pragma GCC unroll 2
      for (int v = 0; v < kVectors; ++v) {
        Vec<T> sum = sums[r][v];
#pragma GCC unroll 4
        for (int chain = 1; chain < kChains; ++chain) sum += sums[chain * kRows + r][v];
        sum += Vec<T>::load_unaligned(addend + v * kLanes<T>);
        sum.store_unaligned(result + v * kLanes<T>);
      }
    }
  }
}

template <int kVectors, bool kLanewise, class T>
void multiply_lanes(const PanelProduct<T>& p, int64_t lane) {
  // Seven or eight rows are better taken as four and the rest than as six and the rest.
  int64_t left = p.row_count % 6;
  const bool takes_four = left > 0 && left <= 2 && p.row_count > 6;
  if (takes_four) left += 6;
  const Place* rows = p.rows + (p.row_count - left);
  multiply_rows<6, kVectors, kLanewise>(p, p.rows, p.row_count - left, lane);
  if (left >= 7 || left == 4) {
    multiply_rows<4, kVectors, kLanewise>(p, rows, left / 4 * 4, lane);
    rows += left / 4 * 4;
    left %= 4;
  }
  if (left == 5) multiply_rows<5, kVectors, kLanewise>(p, rows, left, lane);
  if (left == 3) multiply_rows<3, kVectors, kLanewise>(p, rows, left, lane);
  if (left == 2) multiply_rows<2, kVectors, kLanewise>(p, rows, left, lane);
  if (left == 1) multiply_rows<1, kVectors, kLanewise>(p, rows, left, lane);
}

template <bool kLanewise, class T>
void multiply(const PanelProduct<T>& p) {
  int64_t lane = 0;
  for (; p.lanes - lane > kLanes<T>; lane += 2 * kLanes<T>) multiply_lanes<2, kLanewise>(p, lane);
  if (lane < p.lanes) multiply_lanes<1, kLanewise>(p, lane);
}

}  // namespace

template <Isa isa, class T>
[[gnu::flatten]] void interleave(const T* planes, const Interleaving& layout, T* panels) {
  move_elements(planes, layout, panels);
}

template <Isa isa, class T>
[[gnu::flatten]] void deinterleave(const T* panels, const Interleaving& layout, T* planes) {
  move_elements(planes, layout, panels);
}

template <Isa isa, class T>
[[gnu::flatten]] void multiply_panels(const PanelProduct<T>& product) {
  product.lanewise ? multiply<true>(product) : multiply<false>(product);
}

#define OARLOCK_INSTANTIATE(T)                                         \
  template void interleave<kIsa>(const T*, const Interleaving&, T*);   \
  template void deinterleave<kIsa>(const T*, const Interleaving&, T*); \
  template void multiply_panels<kIsa>(const PanelProduct<T>&);
OARLOCK_INSTANTIATE(float)
OARLOCK_INSTANTIATE(double)

}  // namespace oarlock::cpu
