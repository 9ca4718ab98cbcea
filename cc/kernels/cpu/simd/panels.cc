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

}  // namespace

template <Isa isa, class T>
[[gnu::flatten]] void interleave(const T* planes, const Interleaving& layout, T* panels) {
  move_elements(planes, layout, panels);
}

template <Isa isa, class T>
[[gnu::flatten]] void deinterleave(const T* panels, const Interleaving& layout, T* planes) {
  move_elements(planes, layout, panels);
}

#define OARLOCK_INSTANTIATE(T)                                       \
  template void interleave<kIsa>(const T*, const Interleaving&, T*); \
  template void deinterleave<kIsa>(const T*, const Interleaving&, T*);
OARLOCK_INSTANTIATE(float)
OARLOCK_INSTANTIATE(double)

}  // namespace oarlock::cpu
