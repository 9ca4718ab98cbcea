// The SIMD loops of this folder, each for one thread. Call them through OARLOCK_SIMD, with float.
#pragma once

#include <cstdint>
#include <limits>

#include "cc/infer_meta/windows.h"
#include "cc/kernels/cpu/simd/isa.h"

namespace oarlock::cpu::channels_last {

// How many parts of at most `size` there are in `whole`.
constexpr int64_t count_parts(int64_t whole, int64_t size) { return (whole + size - 1) / size; }

// Contiguous elements of the shape [count, height, width, channels].
struct Images {
  float* data;
  int64_t count, height, width, channels;

  int64_t pixels() const { return count * height * width; }
  int64_t size() const { return pixels() * channels; }
  int64_t offset(int64_t image, int64_t row, int64_t column) const {
    return ((image * height + row) * width + column) * channels;
  }
};

// What becomes of a sum as it is stored: min(max(sum + residual, lowest), highest). NaN stays.
struct Finish {
  const float* residual = nullptr;  // If any, laid out as the result is.
  float lowest = -std::numeric_limits<float>::infinity();
  float highest = std::numeric_limits<float>::infinity();

  // For the part of the result that starts at `offset`.
  Finish from(int64_t offset) const {
    return {residual ? residual + offset : nullptr, lowest, highest};
  }
};

// A packed matrix is a sequence of panels, each [depth, kPanelWidth]. The last is filled with
// zeros.
inline constexpr int64_t kPanelWidth = 16;
// How many rows of a product are summed in registers at once. With AVX-512 it may be more.
inline constexpr int64_t kTileRows = 6;

// The most multiplications that are not worth sharing among threads.
inline constexpr int64_t kProductsPerTask = 1 << 18;

inline constexpr int64_t kOneRun[] = {0};

// c = a b + bias, finished. A row of `a` is `runs` stretches of memory, so that it can be a window
// of an image. The depth is runs * run_length.
struct PanelProduct {
  int64_t rows, columns;
  const float* a;
  int64_t a_row_stride = 0;
  const int64_t* row_starts = nullptr;  // Offsets in `a`, in place of the stride.
  int64_t run_length;
  int64_t runs = 1;
  const int64_t* run_starts = kOneRun;  // Offsets from the start of a row.
  const float* panels;
  const float* bias = nullptr;  // If any, as long as the panels are wide.
  float* c;
  int64_t c_row_stride;
  Finish finish = {};
};

// Reads all the rows for each panel, so they should fit in the second-level cache.
template <Isa isa, class T>
void multiply_panels(const PanelProduct& product);

// Convolves each of the first `channels` channels with a filter of its own. `weights` is
// [window rows, columns, out.channels].
struct Depthwise {
  Images in, out;
  int64_t channels;
  Windows windows;
  const float* weights;
  const float* bias;
  Finish finish;
};

// Computes the rows from `begin` to `end` of the result, counted through all its images.
template <Isa isa, class T>
void convolve_depthwise_rows(const Depthwise& depthwise, int64_t begin, int64_t end);

// The same, more quickly, for one image of kPanelWidth channels and no residual. Windows are 3 x 3
// with no dilation and a stride of 1 or 2 across, and have at least two rows and columns inside.
template <Isa isa, class T>
void convolve_depthwise_panel(const Depthwise& depthwise, int64_t begin, int64_t end);

// Some pixels of one image: at least one.
struct Patch {
  const float* corner;
  int64_t rows, columns, channels;
  int64_t row_stride, column_stride;
};

// Each writes one pixel. The largest is NaN if any is, and the mean is a `share` of the sum.
template <Isa isa, class T>
void find_largest(const Patch& patch, float* out);
template <Isa isa, class T>
void find_mean(const Patch& patch, double share, float* out);

// Adds the bias to each pixel of `sums`, and stores it, finished, in the same row and column of
// `out`.
template <Isa isa, class T>
void finish_patch(const Patch& sums, const float* bias, const Finish& finish, float* out,
                  int64_t out_row_stride);

// to[column * to_stride + row] = from[row * from_stride + column]
struct Transposition {
  int64_t rows, columns;
  const float* from;
  int64_t from_stride;
  float* to;
  int64_t to_stride;
};

template <Isa isa, class T>
void transpose_matrix(const Transposition& transposition);

}  // namespace oarlock::cpu::channels_last

namespace oarlock::cpu {

OARLOCK_ALSO_FOR_AVX512(channels_last::multiply_panels, float)
OARLOCK_ALSO_FOR_AVX512(channels_last::convolve_depthwise_rows, float)
OARLOCK_ALSO_FOR_AVX512(channels_last::convolve_depthwise_panel, float)

}  // namespace oarlock::cpu
