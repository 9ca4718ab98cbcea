#include "cc/kernels/cpu/common/convolution.h"

#include <algorithm>
#include <type_traits>

#include "cc/core/copy.h"
#include "cc/kernels/cpu/common/boxes.h"
#include "cc/kernels/cpu/common/convolution_plan.h"
#include "cc/kernels/cpu/common/gemm.h"
#include "cc/kernels/cpu/common/widening.h"
#include "cc/kernels/cpu/common/winograd.h"

namespace oarlock::cpu {
namespace {

// So many panels of results, and so many of weights, fill the first-level cache.
constexpr int64_t kPatchPixels = 256;
constexpr int64_t kPackedTaps = 256;
constexpr int64_t kCachedWeights = 1 << 15;

// Moving a depthwise convolution's elements takes about as long as this many times its products.
constexpr int64_t kDepthwiseCost = 4;

bool is_pointwise(const WindowAxis& axis) {
  return axis.kernel == 1 && axis.stride == 1 && axis.output == axis.input;
}

template <class T>
struct Weights {
  const T* first;
  int64_t lane_stride, level_stride;
};

template <class T>
Weights<T> weights_of(const Correlation<T>& job, int64_t lane, int64_t level) {
  const int64_t taps = job.conv.taps, filter = job.conv.channels * taps;
  const int64_t lane_stride = job.transposes() ? taps : filter;
  const int64_t level_stride = job.transposes() ? filter : taps;
  const T* group = job.weights + lane / job.breadth() * job.conv.filters * filter;
  return {group + lane % job.breadth() * lane_stride + level * level_stride, lane_stride,
          level_stride};
}

// In the input's gradient a pixel meets only the taps of its phase, so blocks of the same size need
// this many times the pixels and the taps.
template <class T>
int64_t spread_of(const Correlation<T>& job) {
  if (job.pass != Pass::kInputGrad) return 1;
  const int64_t phases = job.conv.windows.rows.stride * job.conv.windows.columns.stride;
  return std::clamp<int64_t>(phases / 2, 1, 32);
}

// Planes that are whole pages apart compete for one set of the first-level cache, so the part that
// a patch reads is copied. That pays if it is not much larger than the patch, and many panels read
// it.
template <class T>
bool gathering_pays(const Correlation<T>& job) {
  constexpr int64_t kPageBytes = 4096, kFewestChannels = 48, kFewestPanels = 4;
  const auto is_tight = [](const WindowAxis& axis) {
    return axis.kernel <= 4 && axis.stride <= 2 && axis.dilation == 1;
  };
  return job.conv.source_of(job.pass).area() * sizeof(T) % kPageBytes == 0 &&
         job.depth() >= kFewestChannels && job.breadth() >= kFewestPanels * kPanel<T> &&
         is_tight(job.conv.windows.rows) && is_tight(job.conv.windows.columns);
}

template <class T>
class DirectWorker {
 public:
  explicit DirectWorker(const Correlation<T>& job)
      : job_(job),
        levels_(even_length(job.depth(), kPackedTaps * spread_of(job) / job.conv.taps)) {}

  void start(const Patch& patch, int64_t group) {
    if (patch != patch_) plan_.build(job_.conv, job_.pass, patch, levels_, kPanel<T>, gathers_);
    patch_ = patch;
    group_ = group;
    if (gathers_) gather();
  }

  bool takes_pairs() const { return use_avx512() && !job_.conv.depthwise; }

  void compute(Interval lanes) {
    const Convolution& conv = job_.conv;
    const Images& images = conv.source_of(job_.pass);
    const int64_t panels = divide_up(lanes.size(), kPanel<T>);
    const auto for_panels = [&](auto visit) {
      for (int64_t i = 0; i < panels; ++i) visit(lanes.piece(i, kPanel<T>), i);
    };
    const int64_t weight_gap = levels_ * conv.taps * kPanel<T>;
    const int64_t sum_gap = patch_.pixels() * kPanel<T>;
    T* weights = weights_.reserve(panels * levels_ * conv.taps);
    T* sums = sums_.reserve(panels * patch_.pixels());
    T bias[2 * kPanel<T>];
    for_panels([&](Interval some, int64_t i) { job_.pack_bias(some, bias + i * kPanel<T>); });
    for (int64_t level = 0; level < job_.depth(); level += levels_) {
      const Interval levels{level, std::min(level + levels_, job_.depth())};
      const T* source = gathers_ ? reach_.data() + level * plan_.gathered_stride()
                                 : plane_of(patch_.images.begin, level);
      if (conv.depthwise) {
        to_panels(job_.source, images, plan_.reach(), lanes,
                  reach_.reserve(plan_.reach().pixels()));
        source = reach_.data();
      }
      for_panels([&](Interval some, int64_t i) {
        job_.pack_weights(some, levels, weights + i * weight_gap);
      });
      Fetches fetches = job_.weights_after(lanes, levels, patch_.pixels());
      plan_.run<T>({source, weights, sums, level == 0 ? bias : nullptr, lanes.size(),
                    conv.depthwise, &fetches, weight_gap, sum_gap},
                   levels.size());
    }
    for_panels([&](Interval some, int64_t i) {
      from_panels(sums + i * sum_gap, job_.results(), patch_, some, job_.result);
    });
  }

 private:
  const T* plane_of(int64_t image, int64_t level) const {
    return job_.source + job_.conv.source_of(job_.pass).plane(image, group_ * job_.depth() + level);
  }

  void gather() {
    const auto& [images, rows, columns] = plan_.reach();
    const int64_t width = job_.conv.source_of(job_.pass).width, stride = plan_.gathered_stride();
    const int64_t run_rows = columns.size() == width ? rows.size() : 1;
    T* const copies = reach_.reserve(job_.depth() * stride / kPanel<T>);
    for (int64_t level = 0; level < job_.depth(); ++level) {
      T* to = copies + level * stride;
      for (int64_t image = images.begin; image < images.end; ++image) {
        const T* from = plane_of(image, level) + columns.begin;
        for (int64_t row = rows.begin; row < rows.end; row += run_rows) {
          to = std::copy_n(from + row * width, run_rows * columns.size(), to);
        }
      }
    }
  }

  const Correlation<T>& job_;
  const int64_t levels_;
  const bool gathers_ = gathering_pays(job_);
  Patch patch_{};
  int64_t group_ = 0;
  ConvolutionPlan plan_;
  PanelBuffer<T> weights_, sums_, reach_;
};

}  // namespace

Convolution::Convolution(const Shape& x, const Shape& weight, int group_count, const Windows& given)
    : windows(given),
      depthwise(group_count > 1 && weight[1] == 1 && weight[0] == group_count),
      groups(depthwise ? 1 : group_count),
      channels(weight[1]),
      filters(weight[0] / groups),
      taps(weight[2] * weight[3]) {
  auto& [rows, columns] = windows;
  if (is_pointwise(rows) && is_pointwise(columns)) {
    // As one long row, every patch is contiguous.
    columns.input = columns.output = rows.input * columns.input;
    rows.input = rows.output = 1;
  }
  input = {x[0], x[1], rows.input, columns.input};
  output = {x[0], weight[0], rows.output, columns.output};
}

int64_t Convolution::grain(int64_t items) const {
  const double products = static_cast<double>(output.plane(output.batch, 0)) * taps *
                          (depthwise ? kDepthwiseCost : channels);
  return static_cast<int64_t>(items * std::min(kGemmGrain / products, 1.0));
}

template <class T>
void Correlation<T>::pack_weights(Interval lanes, Interval levels, T* panels) const {
  const auto [first, lane_stride, level_stride] = weights_of(*this, lanes.begin, levels.begin);
  OARLOCK_SIMD(interleave, T)
  (first,
   {lanes.size(), lane_stride, conv.taps, {levels.size(), level_stride, conv.taps * kPanel<T>}},
   panels);
}

template <class T>
Fetches Correlation<T>::weights_after(Interval lanes, Interval levels, int64_t rows) const {
  if (levels.end < depth()) {
    levels = Interval{levels.end, depth()}.piece(0, levels.size());
  } else {
    lanes = Interval{lanes.end, divide_up(lanes.end, breadth()) * breadth()}.piece(0, lanes.size());
    levels = {0, levels.size()};
  }
  if (lanes.size() == 0 || conv.filters * conv.channels * conv.taps <= kCachedWeights) return {};
  constexpr int64_t kBytes = sizeof(T);
  const int64_t runs = (transposes() ? levels : lanes).size();
  const int64_t length = (transposes() ? lanes : levels).size() * conv.taps * kBytes;
  return {reinterpret_cast<const std::byte*>(weights_of(*this, lanes.begin, levels.begin).first),
          runs, conv.channels * conv.taps * kBytes, length,
          divide_up(runs * divide_up(length, kPanelBytes), rows)};
}

template <class T>
void Correlation<T>::pack_bias(Interval lanes, T* panel) const {
  std::fill_n(panel, kPanel<T>, T{0});
  if (bias != nullptr) std::copy(bias + lanes.begin, bias + lanes.end, panel);
}

template <class T>
void Correlation<T>::run() const {
  if constexpr (std::is_same_v<T, float>) {
    if (suits_winograd(conv) && correlate_by_winograd(*this)) return;
  }
  share<DirectWorker<T>>(Patches(results(), kPatchPixels * spread_of(*this)), 1);
}

template struct Correlation<float>;
template struct Correlation<double>;

void correlate(Pass pass, const Tensor& source, const Tensor& weight, const Tensor& bias,
               int groups, const Windows& windows, const Tensor& result) {
  const Tensor weights = widened(weight);
  const Tensor biases = bias.defined() ? widened(bias) : bias;
  const Tensor& larger = source.numel() > result.numel() ? source : result;
  for (Boxes box = Boxes::to_widen_along(larger, 0); box.next();) {
    const Tensor from = widened(box.part(source));
    const WideResult to(box.part(result));
    const Convolution conv((pass == Pass::kOutput ? from : to.wide()).shape(), weight.shape(),
                           groups, windows);
    visit_compute_float(source.dtype(), [&]<class T>() {
      Correlation<T>{conv,
                     pass,
                     from.data<T>(),
                     weights.data<T>(),
                     data_or_null<T>(biases),
                     to.wide().data<T>()}
          .run();
    });
    to.finish();
  }
}

}  // namespace oarlock::cpu
