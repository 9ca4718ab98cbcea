#include "cc/kernels/cpu/common/convolution.h"

#include <algorithm>
#include <atomic>
#include <bit>
#include <functional>
#include <type_traits>

#include "cc/core/copy.h"
#include "cc/core/parallel.h"
#include "cc/kernels/cpu/backward/sum_to.h"
#include "cc/kernels/cpu/common/boxes.h"
#include "cc/kernels/cpu/common/convolution_plan.h"
#include "cc/kernels/cpu/common/views.h"
#include "cc/kernels/cpu/common/widening.h"
#include "cc/kernels/cpu/common/winograd.h"

namespace oarlock::cpu {
namespace {

// Where there are few weights, the pixels are summed in parts, to make up to this many shares of
// the work. That does not depend on the thread count, so that results repeat.
constexpr int64_t kShares = 16;
// A part of fewer pixels would not repay adding it to the others.
constexpr int64_t kPartPixels = 1024;

// The weights whose gradients a thread sums at one time.
struct WeightBlock {
  Interval filters;   // Of one group.
  Interval channels;  // Of the input.
};

template <class T>
struct WeightGrad {
  const Convolution& conv;
  const T* x;
  const T* out_grad;
};

// A summer's add() adds what a patch gives to `sums`, [panel of filters, channel, tap], and returns
// whether that can be trusted.
template <class T>
class DirectSummer {
 public:
  static Patches patches(const Convolution& conv) { return Patches(conv.output, 256); }
  static int64_t most_channels(const Convolution& conv) { return 512 / conv.taps; }
  static constexpr int64_t kMostPanels = 8;

  bool add(const WeightGrad<T>& job, const Patch& patch, const WeightBlock& block, T* sums) {
    const Convolution& conv = job.conv;
    const int64_t channels = block.channels.size();
    // A plan depends on how many images there are, and not on which.
    const Patch shape{{0, patch.images.size()}, patch.rows, patch.columns};
    if (shape != planned_ || channels > planned_channels_) {
      plan_.build(conv, Pass::kWeightGrad, shape, channels, kPanel<T>);
      planned_ = shape;
      planned_channels_ = channels;
    }
    T* gradients = gradients_.reserve(patch.pixels());
    for (int64_t panel = 0; panel < divide_up(block.filters.size(), kPanel<T>); ++panel) {
      const Interval lanes = block.filters.piece(panel, kPanel<T>);
      const T* source = job.x + conv.input.plane(patch.images.begin, block.channels.begin);
      if (conv.depthwise) {
        const Patch reach{patch.images, plan_.reach().rows, plan_.reach().columns};
        to_panels(job.x, conv.input, reach, lanes, reach_.reserve(reach.pixels()));
        source = reach_.data();
      }
      to_panels(job.out_grad, conv.output, patch, lanes, gradients);
      plan_.run<T>({source, gradients, sums + panel * channels * conv.taps * kPanel<T>, nullptr,
                    lanes.size(), conv.depthwise},
                   channels);
    }
    return true;
  }

 private:
  ConvolutionPlan plan_;
  Patch planned_{};
  int64_t planned_channels_ = 0;
  PanelBuffer<T> gradients_, reach_;
};

class WinogradSummer {
 public:
  static Patches patches(const Convolution& conv) { return patches_of_tiles(conv.output); }
  static int64_t most_channels(const Convolution&) { return 64; }
  static constexpr int64_t kMostPanels = 16;

  bool add(const WeightGrad<float>& job, const Patch& tiles, const WeightBlock& block,
           float* sums) {
    static constexpr float kZeros[kPanel<float>] = {};
    const Convolution& conv = job.conv;
    const int64_t channels = block.channels.size();
    inputs_.fill(Winograd::kInput, job.x, conv.input, tiles, block.channels,
                 conv.windows.rows.pad_before, conv.windows.columns.pad_before);
    products_.reserve(channels);
    bool finite = true;
    for (int64_t panel = 0; panel < divide_up(block.filters.size(), kPanel<float>); ++panel) {
      const Interval lanes = block.filters.piece(panel, kPanel<float>);
      gradients_.fill(Winograd::kOutputGrad, job.out_grad, conv.output, tiles, lanes);
      for (int64_t point = 0; point < kWinogradPoints; ++point) {
        OARLOCK_SIMD(multiply_panels, float)
        ({.source = inputs_.point(point),
          .factors = gradients_.point(point),
          .sums = products_.point(point),
          .start = kZeros,
          .lanes = lanes.size(),
          .rows = inputs_.channel_places().data(),
          .row_count = channels,
          .terms = inputs_.tile_places().data(),
          .term_count = tiles.pixels()});
      }
      finite &= OARLOCK_SIMD(winograd_transform, Winograd::kWeightGrad)(
          products_.squares<const float>(),
          filter_squares(sums + panel * channels * conv.taps * kPanel<float>), channels,
          lanes.size());
    }
    return finite;
  }

 private:
  WinogradTiles inputs_, gradients_;
  WinogradPoints products_;
};

// Copies a summer's sums to the gradient of all the weights.
template <class T>
void store_block(const Convolution& conv, const WeightBlock& block, const T* sums, T* gradient) {
  const int64_t filter = conv.channels * conv.taps, length = block.channels.size() * conv.taps;
  for (int64_t panel = 0; panel < divide_up(block.filters.size(), kPanel<T>); ++panel) {
    const Interval lanes = block.filters.piece(panel, kPanel<T>);
    OARLOCK_SIMD(deinterleave, T)
    (sums + panel * length * kPanel<T>,
     {.lanes = lanes.size(),
      .lane_stride = filter,
      .length = length,
      .prefetches = lanes.end < conv.output.channels},
     gradient + lanes.begin * filter + block.channels.begin % conv.channels * conv.taps);
  }
}

// Returns false if the summer did not trust some sum.
template <class Summer, class T>
bool sum_weight_grad(const WeightGrad<T>& job, Tensor result) {
  const Convolution& conv = job.conv;
  const Patches patches = Summer::patches(conv);
  const int64_t channels = even_length(conv.channels, Summer::most_channels(conv));
  const int64_t slices = divide_up(conv.channels, channels);
  const int64_t panels = divide_up(conv.filters, kPanel<T>);
  const int64_t blocks = conv.groups * slices * divide_up(panels, Summer::kMostPanels);
  const int64_t parts = std::bit_floor<uint64_t>(std::max<int64_t>(
      std::min({kShares / blocks, conv.output.batch * conv.output.area() / kPartPixels,
                patches.count()}),
      1));
  Shape shape = result.shape();
  shape.insert(shape.begin(), parts);
  const Tensor partial = parts == 1 ? result : Tensor::empty(shape, result.dtype());

  std::atomic<bool> trusted = true;
  const int64_t items = parts * conv.groups * slices * panels;
  // Each piece of work reads its channels again, so a slice is split only to occupy the threads.
  const int64_t least_panels = divide_up(panels, divide_up(num_threads(), items / panels));
  parallel_for(items, std::max(conv.grain(items), least_panels), [&](int64_t item, int64_t end) {
    Summer summer;
    PanelBuffer<T> buffer;
    while (item < end) {
      const int64_t panel = item % panels, slice = item / panels % slices;
      const int64_t group = item / panels / slices % conv.groups;
      const int64_t part = item / panels / slices / conv.groups;
      const int64_t count = even_length(std::min(panels - panel, end - item), Summer::kMostPanels);
      const int64_t first = group * conv.filters + panel * kPanel<T>;
      const WeightBlock block{
          {first, std::min(first + count * kPanel<T>, (group + 1) * conv.filters)},
          Interval{group * conv.channels, (group + 1) * conv.channels}.piece(slice, channels)};
      T* sums = buffer.zeros(count * block.channels.size() * conv.taps);
      const int64_t last = patches.count() * (part + 1) / parts;
      for (int64_t index = patches.count() * part / parts; index < last; ++index) {
        if (!summer.add(job, patches[index], block, sums)) trusted = false;
      }
      store_block(conv, block, sums, partial.data<T>() + part * result.numel());
      item += count;
    }
  });
  if (parts > 1) sum_to(partial, &result);
  return trusted;
}

void filter_grad(const Tensor& x, const Tensor& out_grad, int groups, const Windows& windows,
                 const Tensor& weight_grad) {
  const WideResult total(weight_grad);
  const Tensor& larger = x.numel() > out_grad.numel() ? x : out_grad;
  for (Boxes box = Boxes::to_widen_along(larger, 0); box.next();) {
    const Tensor images = widened(box.part(x)), incoming = widened(box.part(out_grad));
    const Convolution conv(images.shape(), weight_grad.shape(), groups, windows);
    const bool adds = box.start(0) > 0;
    const Tensor sums = adds ? Tensor::empty(weight_grad.shape(), images.dtype()) : total.wide();
    visit_compute_float(x.dtype(), [&]<class T>() {
      const WeightGrad<T> job{conv, images.data<T>(), incoming.data<T>()};
      bool done = false;
      if constexpr (std::is_same_v<T, float>) {
        done = suits_winograd(conv) && sum_weight_grad<WinogradSummer>(job, sums);
      }
      if (!done) sum_weight_grad<DirectSummer<T>>(job, sums);
      if (!adds) return;
      T* so_far = total.wide().data<T>();
      std::transform(so_far, so_far + sums.numel(), sums.data<T>(), so_far, std::plus<T>());
    });
  }
  total.finish();
}

}  // namespace

void conv2d_grad(const Tensor& x, const Tensor& weight, const Tensor& out_grad,
                 const IntArray& stride, const IntArray& padding, const IntArray& dilation,
                 int groups, bool same, Tensor* x_grad, Tensor* weight_grad, Tensor* bias_grad) {
  const Tensor incoming = contiguous(out_grad);
  if (bias_grad) {
    Tensor per_filter = reshaped(*bias_grad, {bias_grad->numel(), 1, 1});
    sum_to(incoming, &per_filter);
  }
  if (x.numel() == 0 || out_grad.numel() == 0) {
    if (x_grad) fill_with(*x_grad, 0);
    if (weight_grad) fill_with(*weight_grad, 0);
    return;
  }
  const Windows windows =
      convolution_windows(x.shape(), weight.shape(), stride, padding, dilation, same);
  if (weight_grad) filter_grad(x, incoming, groups, windows, *weight_grad);
  if (x_grad) correlate(Pass::kInputGrad, incoming, weight, Tensor(), groups, windows, *x_grad);
}

}  // namespace oarlock::cpu
