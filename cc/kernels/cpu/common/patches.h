// Cuts a batch of images into patches that fit in the cache, and moves those to and from panels.
#pragma once

#include <algorithm>
#include <cstdint>

#include "cc/core/tensor.h"
#include "cc/kernels/cpu/simd/panels.h"

namespace oarlock::cpu {

struct Interval {
  int64_t begin, end;

  int64_t size() const { return end - begin; }
  // The piece at `index`, where each but the last has `length`.
  Interval piece(int64_t index, int64_t length) const {
    return {begin + index * length, std::min(begin + (index + 1) * length, end)};
  }
  bool operator==(const Interval&) const = default;
};

// The length of the fewest equal pieces, none longer than `limit` or empty, that cover `size`.
int64_t even_length(int64_t size, int64_t limit);

// The same rectangle of several images.
struct Patch {
  Interval images, rows, columns;

  int64_t area() const { return rows.size() * columns.size(); }
  int64_t pixels() const { return images.size() * area(); }
  bool operator==(const Patch&) const = default;
};

// The shape of a contiguous [N, C, H, W] tensor.
struct Images {
  int64_t batch, channels, height, width;

  int64_t area() const { return height * width; }
  int64_t plane(int64_t image, int64_t channel) const {
    return (image * channels + channel) * area();
  }
};

// Covers the images with patches of at most `limit` pixels. Small images share one.
class Patches {
 public:
  // Where windows overlap, a patch of few rows would read too many of its neighbours' too.
  Patches(const Images& images, int64_t limit, int64_t least_rows = 4);

  int64_t count() const { return batches_ * down_ * across_; }
  // None is larger than the first.
  Patch operator[](int64_t index) const;

 private:
  Images images_;
  int64_t batch_, height_, width_;
  int64_t batches_, down_, across_;
};

// These copy a patch of at most kPanel<T> channels. Its panels are in the order of its pixels, and
// their rows are `row_length` panels apart, if that is given. T is float or double.
template <class T>
void to_panels(const T* data, const Images& images, const Patch& patch, Interval channels,
               T* panels, int64_t row_length = 0);
template <class T>
void from_panels(const T* panels, const Images& images, const Patch& patch, Interval channels,
                 T* data, int64_t row_length = 0);

// Working memory for panels, which only grows.
template <class T>
class PanelBuffer {
 public:
  // What the buffer held is lost if it grows.
  T* reserve(int64_t panels) {
    if (panels > capacity_) {
      memory_ = Tensor::empty({panels, kPanel<T>}, dtype_of<T>);
      data_ = memory_.data<T>();
      capacity_ = panels;
    }
    return data_;
  }
  T* zeros(int64_t panels) {
    std::fill_n(reserve(panels), panels * kPanel<T>, T{0});
    return data_;
  }
  T* data() const { return data_; }

 private:
  Tensor memory_;
  T* data_ = nullptr;
  int64_t capacity_ = -1;
};

}  // namespace oarlock::cpu
