#include "cc/kernels/cpu/channels_last/convolution.h"

#include <algorithm>
#include <vector>

#include "cc/core/parallel.h"
#include "cc/kernels/cpu/channels_last/images.h"
#include "cc/kernels/cpu/channels_last/winograd.h"
#include "cc/kernels/cpu/simd/winograd.h"

namespace oarlock::cpu::channels_last {
namespace {

constexpr int64_t kProductsPerTask = 1 << 18;
constexpr int64_t kBlockRows = 16 * kTileRows;

int64_t padded_size(const WindowAxis& axis) {
  return axis.pad_before + axis.input + axis.pad_after;
}

// A product whose rows are the windows of images that need no more padding.
class DirectConvolution {
 public:
  DirectConvolution(const Images& in, const Filters& filters, const Windows& windows,
                    const Finish& finish, const Images& out)
      : in_(in), out_(out), filters_(filters), windows_(windows), finish_(finish) {
    const auto& [rows, columns] = windows;
    const bool taps_adjoin = filters.groups == 1 && columns.dilation == 1;
    const int64_t taps_per_run = taps_adjoin ? columns.kernel : 1;
    run_length_ = taps_per_run * channels_;
    for (int64_t down = 0; down < rows.kernel; ++down) {
      for (int64_t across = 0; across < columns.kernel; across += taps_per_run) {
        run_starts_.push_back(in.offset(0, down * rows.dilation, across * columns.dilation));
      }
    }
  }

  void run() const {
    const int64_t pixels = out_.pixels(), panels = filters_.groups * panels_per_group_;
    // Threads divide the pixels, as in the layers around, unless the weights are much larger.
    if (2 * pixels < filters_per_group_) {
      parallel_for(panels, kProductsPerTask / (pixels * panel_size()),
                   [&](int64_t begin, int64_t end) { run_part(0, pixels, begin, end); });
      return;
    }
    const int64_t tiles = count_parts(pixels, kTileRows);
    parallel_for(tiles, kProductsPerTask / (kTileRows * panels * panel_size()),
                 [&](int64_t begin, int64_t end) {
                   run_part(begin * kTileRows, std::min(end * kTileRows, pixels), 0, panels);
                 });
  }

 private:
  int64_t panel_size() const { return std::ssize(run_starts_) * run_length_ * kPanelWidth; }

  void run_part(int64_t pixel, int64_t end_pixel, int64_t first_panel, int64_t end_panel) const {
    int64_t row_starts[kBlockRows];
    for (int64_t blocks = count_parts(end_pixel - pixel, kBlockRows); blocks > 0; --blocks) {
      const int64_t tiles = count_parts(count_parts(end_pixel - pixel, kTileRows), blocks);
      const int64_t rows = std::min(tiles * kTileRows, end_pixel - pixel);
      find_windows(pixel, rows, row_starts);
      for (int64_t panel = first_panel; panel < end_panel;) {
        const int64_t group = panel / panels_per_group_;
        const int64_t stop = std::min(end_panel, (group + 1) * panels_per_group_);
        const int64_t column = panel % panels_per_group_ * kPanelWidth;
        const int64_t offset = pixel * out_.channels + group * filters_per_group_ + column;
        multiply_({.rows = rows,
                   .columns = std::min((stop - panel) * kPanelWidth, filters_per_group_ - column),
                   .a = in_.data + group * channels_,
                   .row_starts = row_starts,
                   .run_length = run_length_,
                   .runs = std::ssize(run_starts_),
                   .run_starts = run_starts_.data(),
                   .panels = filters_.weights.data<float>() + panel * panel_size(),
                   .bias = filters_.bias.data<float>() + panel * kPanelWidth,
                   .c = out_.data + offset,
                   .c_row_stride = out_.channels,
                   .finish = finish_.from(offset)});
        panel = stop;
      }
      pixel += rows;
    }
  }

  void find_windows(int64_t pixel, int64_t count, int64_t* starts) const {
    const int64_t step = windows_.columns.stride * in_.channels;
    int64_t line = pixel / out_.width, column = pixel % out_.width;
    for (const int64_t* end = starts + count; starts < end; ++line, column = 0) {
      const int64_t start =
          in_.offset(line / out_.height, line % out_.height * windows_.rows.stride, 0);
      for (; column < out_.width && starts < end; ++column) *starts++ = start + column * step;
    }
  }

  const Images in_, out_;
  const Filters& filters_;
  const Windows& windows_;
  const Finish& finish_;
  const int64_t channels_ = in_.channels / filters_.groups;
  const int64_t filters_per_group_ = out_.channels / filters_.groups;
  const int64_t panels_per_group_ = count_panels(filters_per_group_);
  void (*const multiply_)(const PanelProduct&) = OARLOCK_SIMD(multiply_panels, float);
  int64_t run_length_;
  std::vector<int64_t> run_starts_;
};

void convolve_directly(const Images& in, const Filters& filters, const Windows& windows,
                       const Finish& finish, const Images& out) {
  Images padded{in.data, in.count, padded_size(windows.rows), padded_size(windows.columns),
                in.channels};
  Tensor memory;
  if (padded.size() != in.size()) {
    memory = Tensor::empty({padded.size()}, DType::FLOAT32);
    padded.data = memory.data<float>();
    pad(in, windows.rows.pad_before, windows.columns.pad_before, padded);
  }
  DirectConvolution(padded, filters, windows, finish, out).run();
}

void convolve_depthwise(const Images& in, const Filters& filters, const Windows& windows,
                        const Finish& finish, const Images& out) {
  constexpr int64_t kCostOfProduct = 4;  // Beside one of a matrix product.
  const Depthwise depthwise{
      in, out, windows, filters.weights.data<float>(), filters.bias.data<float>(), finish};
  const auto convolve_rows = OARLOCK_SIMD(convolve_depthwise_rows, float);
  const int64_t grain = kProductsPerTask / (kCostOfProduct * out.width * filters.weights.numel());
  parallel_for(out.count * out.height, grain,
               [&](int64_t begin, int64_t end) { convolve_rows(depthwise, begin, end); });
}

bool winograd_pays(int64_t images, const Shape& weight, const Windows& windows) {
  // Fewer channels do not repay the transforms, nor fewer tiles the reading of larger weights.
  constexpr int64_t kFewestChannels = 16, kFewestTiles = 9;
  const auto fits = [](const WindowAxis& axis) {
    return axis.kernel == 3 && axis.stride == 1 && axis.dilation == 1;
  };
  if (!fits(windows.rows) || !fits(windows.columns)) return false;
  const int64_t tiles = count_tiles(images, windows);
  const int64_t direct_products = images * windows.rows.output * windows.columns.output * 9;
  return std::min(weight[0], weight[1]) >= kFewestChannels && tiles >= kFewestTiles &&
         2 * tiles * kWinogradPoints <= direct_products;
}

}  // namespace

std::optional<Method> choose_method(int64_t images, const Shape& weight, int64_t groups,
                                    const Windows& windows) {
  for (const WindowAxis& axis : {windows.rows, windows.columns}) {
    const bool too_wide = padded_size(axis) > 2 * (axis.input + axis.output * axis.kernel);
    if (too_wide) return std::nullopt;
  }
  if (groups > 1 && weight[0] == groups && weight[1] == 1) return Method::DEPTHWISE;
  return groups == 1 && winograd_pays(images, weight, windows) ? Method::WINOGRAD : Method::DIRECT;
}

bool convolve(const Images& in, const Filters& filters, const Windows& windows,
              const Finish& finish, const Images& out) {
  if (filters.method == Method::WINOGRAD) {
    return convolve_by_winograd(in, filters, windows, finish, out);
  }
  const auto run = filters.method == Method::DIRECT ? convolve_directly : convolve_depthwise;
  run(in, filters, windows, finish, out);
  return true;
}

}  // namespace oarlock::cpu::channels_last
