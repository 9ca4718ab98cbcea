#include "cc/kernels/cpu/common/patches.h"

#include <algorithm>

#include "cc/kernels/cpu/common/layouts.h"

namespace oarlock::cpu {
namespace {

template <class T>
Interleaving interleaving_of(const Images& images, const Patch& patch, Interval channels,
                             int64_t row_length) {
  const int64_t row_stride = (row_length != 0 ? row_length : patch.columns.size()) * kPanel<T>;
  return {.lanes = channels.size(),
          .lane_stride = images.area(),
          .length = patch.columns.size(),
          .inner = {patch.rows.size(), images.width, row_stride},
          .outer = {patch.images.size(), images.plane(1, 0), patch.rows.size() * row_stride},
          .prefetches = channels.end < images.channels};
}

int64_t start_of(const Images& images, const Patch& patch, Interval channels) {
  return images.plane(patch.images.begin, channels.begin) + patch.rows.begin * images.width +
         patch.columns.begin;
}

}  // namespace

int64_t even_length(int64_t size, int64_t limit) {
  return divide_up(size, divide_up(size, std::max<int64_t>(limit, 1)));
}

Patches::Patches(const Images& images, int64_t limit, int64_t least_rows)
    : images_(images),
      batch_(even_length(images.batch, limit / images.area())),
      width_(even_length(images.width, limit / std::min(images.height, least_rows))) {
  height_ = even_length(images.height, limit / width_);
  batches_ = divide_up(images.batch, batch_);
  down_ = divide_up(images.height, height_);
  across_ = divide_up(images.width, width_);
}

Patch Patches::operator[](int64_t index) const {
  return {Interval{0, images_.batch}.piece(index / across_ / down_, batch_),
          Interval{0, images_.height}.piece(index / across_ % down_, height_),
          Interval{0, images_.width}.piece(index % across_, width_)};
}

template <class T>
void to_panels(const T* data, const Images& images, const Patch& patch, Interval channels,
               T* panels, int64_t row_length) {
  if (patch.area() == 0) return;
  OARLOCK_SIMD(interleave, T)
  (data + start_of(images, patch, channels),
   interleaving_of<T>(images, patch, channels, row_length), panels);
}

template <class T>
void from_panels(const T* panels, const Images& images, const Patch& patch, Interval channels,
                 T* data, int64_t row_length) {
  OARLOCK_SIMD(deinterleave, T)
  (panels, interleaving_of<T>(images, patch, channels, row_length),
   data + start_of(images, patch, channels));
}

#define OARLOCK_INSTANTIATE(T)                                                           \
  template void to_panels(const T*, const Images&, const Patch&, Interval, T*, int64_t); \
  template void from_panels(const T*, const Images&, const Patch&, Interval, T*, int64_t);
OARLOCK_INSTANTIATE(float)
OARLOCK_INSTANTIATE(double)

}  // namespace oarlock::cpu
