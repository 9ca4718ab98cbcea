#include "cc/kernels/cpu/channels_last/direct.h"

#include <algorithm>

#include "cc/kernels/cpu/channels_last/images.h"
#include "cc/kernels/cpu/channels_last/shares.h"

namespace oarlock::cpu::channels_last {
namespace {

constexpr int64_t kBlockTiles = 16;
constexpr int64_t kBlockRows = kBlockTiles * kTileRows;

}  // namespace

bool is_pointwise(const Windows& windows) {
  const auto keeps_places = [](const WindowAxis& axis) {
    return axis.kernel == 1 && axis.stride == 1 && axis.output == axis.input;
  };
  return keeps_places(windows.rows) && keeps_places(windows.columns);
}

DirectConvolution::DirectConvolution(const Images& in, const Filters& filters,
                                     const Windows& windows)
    : in_{in.data, in.count, padded_size(windows.rows), padded_size(windows.columns), in.channels},
      filters_(filters),
      windows_(windows) {
  const auto& [rows, columns] = windows;
  if (in_.size() != in.size()) {
    padded_ = Tensor::empty({in_.size()}, DType::FLOAT32);
    in_.data = padded_.data<float>();
    pad(in, rows.pad_before, columns.pad_before, in_);
  }
  const bool taps_adjoin = filters.groups == 1 && columns.dilation == 1;
  const int64_t taps_per_run = taps_adjoin ? columns.kernel : 1;
  run_length_ = taps_per_run * (in.channels / filters.groups);
  for (int64_t down = 0; down < rows.kernel; ++down) {
    for (int64_t across = 0; across < columns.kernel; across += taps_per_run) {
      run_starts_.push_back(in_.offset(0, down * rows.dilation, across * columns.dilation));
    }
  }
}

void DirectConvolution::run(const Finish& finish, const Images& out) const {
  const int64_t pixels = out.pixels(), filters_per_group = out.channels / filters_.groups;
  const int64_t panels = filters_.groups * count_panels(filters_per_group);
  // Threads divide the pixels, as in the layers around, unless the weights are much larger.
  if (2 * pixels < filters_per_group) {
    Shares(panels, kProductsPerTask / (pixels * panel_size()))
        .run(panels, [&](int64_t, int64_t begin, int64_t end) {
          run_part(finish, out, 0, pixels, begin, end);
        });
    return;
  }
  Shares(count_parts(pixels, kTileRows), kProductsPerTask / (kTileRows * panels * panel_size()))
      .run(kBlockTiles, [&](int64_t, int64_t begin, int64_t end) {
        run_part(finish, out, begin * kTileRows, std::min(end * kTileRows, pixels), 0, panels);
      });
}

void DirectConvolution::run_part(const Finish& finish, const Images& out, int64_t pixel,
                                 int64_t end_pixel, int64_t first_panel, int64_t end_panel) const {
  const int64_t filters_per_group = out.channels / filters_.groups;
  const int64_t panels_per_group = count_panels(filters_per_group);
  const auto multiply = OARLOCK_SIMD(multiply_panels, float);
  int64_t row_starts[kBlockRows];
  for (int64_t blocks = count_parts(end_pixel - pixel, kBlockRows); blocks > 0; --blocks) {
    const int64_t tiles = count_parts(count_parts(end_pixel - pixel, kTileRows), blocks);
    const int64_t rows = std::min(tiles * kTileRows, end_pixel - pixel);
    const PanelProduct windows = find_windows(pixel, rows, row_starts);
    for (int64_t panel = first_panel; panel < end_panel;) {
      const int64_t group = panel / panels_per_group;
      const int64_t stop = std::min(end_panel, (group + 1) * panels_per_group);
      const int64_t column = panel % panels_per_group * kPanelWidth;
      const int64_t offset = pixel * out.channels + group * filters_per_group + column;
      PanelProduct product = windows;
      aim_at(panel, product);
      product.a += group * (in_.channels / filters_.groups);
      product.columns = std::min((stop - panel) * kPanelWidth, filters_per_group - column);
      product.c = out.data + offset;
      product.c_row_stride = out.channels;
      product.finish = finish.from(offset);
      multiply(product);
      panel = stop;
    }
    pixel += rows;
  }
}

PanelProduct DirectConvolution::find_windows(int64_t pixel, int64_t count, int64_t* starts) const {
  PanelProduct product{.rows = count,
                       .a = in_.data,
                       .run_length = run_length_,
                       .runs = std::ssize(run_starts_),
                       .run_starts = run_starts_.data()};
  if (is_pointwise(windows_)) {
    product.a += pixel * in_.channels;
    product.a_row_stride = in_.channels;
    return product;
  }
  product.row_starts = starts;
  const int64_t height = windows_.rows.output, width = windows_.columns.output;
  const int64_t step = windows_.columns.stride * in_.channels;
  int64_t line = pixel / width, column = pixel % width;
  for (const int64_t* end = starts + count; starts < end; ++line, column = 0) {
    const int64_t start = in_.offset(line / height, line % height * windows_.rows.stride, 0);
    for (; column < width && starts < end; ++column) *starts++ = start + column * step;
  }
  return product;
}

void DirectConvolution::aim_at(int64_t panel, PanelProduct& product) const {
  product.panels = filters_.weights.data<float>() + panel * panel_size();
  product.bias = filters_.bias.data<float>() + panel * kPanelWidth;
}

}  // namespace oarlock::cpu::channels_last
