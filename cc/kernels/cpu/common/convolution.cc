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

// Moving a depthwise convolution's elements takes about as long as this many times its products.
constexpr int64_t kDepthwiseCost = 4;

bool is_pointwise(const WindowAxis& axis) {
  return axis.kernel == 1 && axis.stride == 1 && axis.output == axis.input;
}

template <class T>
class DirectWorker {
 public:
  explicit DirectWorker(const Correlation<T>& job)
      : job_(job), levels_(even_length(job.depth(), kPackedTaps / job.conv.taps)) {}

  void start(const Patch& patch, int64_t group) {
    if (patch != patch_) plan_.build(job_.conv, job_.pass, patch, levels_, kPanel<T>);
    patch_ = patch;
    group_ = group;
  }

  void compute(Interval lanes) {
    const Convolution& conv = job_.conv;
    const Images& images = conv.source_of(job_.pass);
    T* weights = weights_.reserve(levels_ * conv.taps);
    T* sums = sums_.reserve(patch_.pixels());
    T bias[kPanel<T>];
    job_.pack_bias(lanes, bias);
    for (int64_t level = 0; level < job_.depth(); level += levels_) {
      const Interval levels{level, std::min(level + levels_, job_.depth())};
      const T* source =
          job_.source + images.plane(patch_.images.begin, group_ * job_.depth() + level);
      if (conv.depthwise) {
        to_panels(job_.source, images, plan_.reach(), lanes,
                  reach_.reserve(plan_.reach().pixels()));
        source = reach_.data();
      }
      job_.pack_weights(lanes, levels, weights);
      plan_.run<T>(
          {source, weights, sums, level == 0 ? bias : nullptr, lanes.size(), conv.depthwise},
          levels.size());
    }
    from_panels(sums, job_.results(), patch_, lanes, job_.result);
  }

 private:
  const Correlation<T>& job_;
  const int64_t levels_;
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
  const int64_t filter = conv.channels * conv.taps;
  const int64_t lane_stride = transposes() ? conv.taps : filter;
  const int64_t level_stride = transposes() ? filter : conv.taps;
  const T* first = weights + lanes.begin / breadth() * conv.filters * filter +
                   lanes.begin % breadth() * lane_stride + levels.begin * level_stride;
  OARLOCK_SIMD(interleave, T)
  (first,
   {lanes.size(), lane_stride, conv.taps, {levels.size(), level_stride, conv.taps * kPanel<T>}},
   panels);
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
  share<DirectWorker<T>>(Patches(results(), kPatchPixels), 1);
}

template struct Correlation<float>;
template struct Correlation<double>;

void correlate(Pass pass, const Tensor& source, const Tensor& weight, const Tensor& bias,
               int groups, const Windows& windows, const Tensor& result) {
  const Tensor weights = widened(weight);
  const Tensor biases = bias.defined() ? widened(bias) : bias;
  for (Boxes box = Boxes::to_widen_along(source, 0); box.next();) {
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
