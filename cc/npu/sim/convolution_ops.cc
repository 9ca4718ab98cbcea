// Simulated convolutions. A transposed one is an ordinary one with its two sides exchanged.

#include <algorithm>

#include "cc/npu/sim/window.h"

namespace npu_sim {
namespace {

struct Settings {
  Dims stride;
  Dims padding;
  Dims dilation;
  bool transposed;
  Dims output_padding;
  int64_t groups;
};

Slide slide_of(const View& input, const View& weight, const Settings& settings, int64_t axis) {
  const bool paired = settings.padding.size() > settings.stride.size();
  Slide slide{.input = input.dims[axis + 2],
              .kernel = weight.dims[axis + 2],
              .stride = settings.stride[axis],
              .dilation = settings.dilation[axis],
              .pad_before = settings.padding[paired ? 2 * axis : axis],
              .pad_after = settings.padding[paired ? 2 * axis + 1 : axis]};
  slide.check_settings();
  if (!settings.transposed) {
    slide.fit_output(false);
    return slide;
  }
  const int64_t extra = settings.output_padding[axis];
  check(extra >= 0 && extra < std::max(slide.stride, slide.dilation), "bad outputPadding");
  slide.output = slide.input;
  slide.input = (slide.output - 1) * slide.stride + slide.reach() + extra - slide.pad_before -
                slide.pad_after;
  check(slide.input > 0, "the output would be empty");
  return slide;
}

class Convolution {
 public:
  Convolution(const View& input, const View& weight, const View& output, const Settings& settings)
      : transposed_(settings.transposed), groups_(settings.groups) {
    expect(input, kFloats);
    expect(weight, only(input.type));
    expect_rank(input, 3, 5);
    expect_rank(weight, input.rank(), input.rank());
    for (const View* view : {&input, &weight, &output}) expect_channels_first(*view);
    const size_t axes = input.rank() - 2;
    const bool may_pair = axes == 2 || (axes == 1 && !transposed_);
    check(settings.stride.size() == axes && settings.dilation.size() == axes &&
              (settings.padding.size() == axes ||
               (may_pair && settings.padding.size() == 2 * axes)) &&
              (!transposed_ || settings.output_padding.size() == axes),
          "stride, padding, dilation or outputPadding has the wrong length");
    check(groups_ >= 1 && groups_ <= 65535 && weight.dims[0] % groups_ == 0, "bad groups");
    for (size_t axis = 0; axis < axes; ++axis) {
      const Slide& slide = window.emplace_back(slide_of(input, weight, settings, axis));
      if (!chip_is(Chip::k910B)) continue;
      check(std::max(slide.pad_before, slide.pad_after) <= 255, "padding above 255");
      check(axes < 3 || axis == 0 || (slide.stride <= 63 && slide.dilation <= 255),
            "a stride above 63 or a dilation above 255");
      check(!transposed_ || slide.kernel <= 255, "a transposed kernel above 255");
    }
    batch_ = input.dims[0], filters_ = weight.dims[0], depth_ = weight.dims[1];
    check(input.dims[1] == (transposed_ ? filters_ : depth_ * groups_), "channels differ");
    channels = transposed_ ? depth_ * groups_ : filters_;
    const Dims plane = sizes_of(window, transposed_ ? &Slide::input : &Slide::output);
    expect(output, only(input.type), joined({batch_, channels}, plane));
  }

  // Calls `visit` with the places in the input, the weight and the output of every product.
  template <typename Visit>
  void each_product(const Visit& visit) const {
    const std::vector<Tap> taps = taps_of(window);
    const int64_t wide_plane = product(sizes_of(window, &Slide::input));
    const int64_t narrow_plane = product(sizes_of(window, &Slide::output));
    const int64_t kernel_plane = product(sizes_of(window, &Slide::kernel));
    for (int64_t sample = 0; sample < batch_; ++sample) {
      for (int64_t filter = 0; filter < filters_; ++filter) {
        const int64_t group = sample * groups_ + filter / (filters_ / groups_);
        const int64_t narrow = (sample * filters_ + filter) * narrow_plane;
        for (int64_t channel = 0; channel < depth_; ++channel) {
          const int64_t wide = (group * depth_ + channel) * wide_plane;
          const int64_t kernel = (filter * depth_ + channel) * kernel_plane;
          if (transposed_) {
            for (const Tap& t : taps) visit(narrow + t.output, kernel + t.kernel, wide + t.input);
          } else {
            for (const Tap& t : taps) visit(wide + t.input, kernel + t.kernel, narrow + t.output);
          }
        }
      }
    }
  }

  Window window;
  int64_t channels;  // Of the output.

 private:
  bool transposed_;
  int64_t groups_, batch_, filters_, depth_;
};

Work convolution(In input, In weight, MaybeIn bias, Ints stride, Ints padding, Ints dilation,
                 bool transposed, Handle output_padding, int64_t groups, Out output,
                 int8_t math_type) {
  const Dims extra = transposed ? Dims(Ints(output_padding)) : Dims();
  const Convolution sums(input, weight, output,
                         {stride, padding, dilation, transposed, extra, groups});
  expect(bias, only(input.type), {sums.channels});
  const Cube cube(input.type, math_type);
  return [=] {
    const Values x = cube.read(input), w = cube.read(weight);
    Values y = bias.given ? bias.unsqueezed(1, output.rank() - 2).broadcast_to(output.dims).read()
                          : Values(output.count());
    sums.each_product([x = x.data(), w = w.data(), y = y.data()](int64_t i, int64_t k, int64_t o) {
      y[o] += x[i] * w[k];
    });
    output.write(y);
  };
}

Work convolution_backward(In grad, In input, In weight, Handle bias_sizes, Ints stride,
                          Ints padding, Ints dilation, bool transposed, Ints output_padding,
                          int groups, OutputMask mask, int8_t math_type, MaybeOut input_grad,
                          MaybeOut weight_grad, MaybeOut bias_grad) {
  const Convolution sums(input, weight, grad,
                         {stride, padding, dilation, transposed, output_padding, groups});
  check(transposed || std::ranges::count(output_padding, 0) == std::ssize(output_padding),
        "outputPadding must be zeros");
  check(!mask.bias || Dims(Ints(bias_sizes)) == Dims{sums.channels}, "bad biasSizes");
  for (size_t axis = sums.window.size() == 3; axis < sums.window.size(); ++axis) {
    const Slide& slide = sums.window[axis];
    check(!chip_is(Chip::k910B) || (slide.kernel <= 255 && slide.dilation <= 255),
          "a kernel or a dilation above 255");
  }
  const View dx_out = wanted(mask.input, input_grad), dw_out = wanted(mask.weight, weight_grad),
             db_out = wanted(mask.bias, bias_grad);
  expect_like(dx_out, input);
  expect_like(dw_out, weight);
  expect(db_out, only(input.type), {sums.channels});
  expect_channels_first(dx_out);
  expect_channels_first(dw_out);
  const Cube cube(input.type, math_type);
  return [=] {
    const Values x = cube.read(input), w = cube.read(weight), g = cube.read(grad);
    Values dx(x.size()), dw(w.size()), db(sums.channels);
    sums.each_product([x = x.data(), w = w.data(), g = g.data(), dx = dx.data(), dw = dw.data()](
                          int64_t i, int64_t k, int64_t o) {
      dx[i] += g[o] * w[k];
      dw[k] += g[o] * x[i];
    });
    const Values exact = grad.read();
    const int64_t plane = product(slice(grad.dims, 2, grad.rank()));
    for (size_t i = 0; i < exact.size(); ++i) db[i / plane % sums.channels] += exact[i];
    dx_out.write(dx);
    dw_out.write(dw);
    db_out.write(db);
  };
}

}  // namespace
}  // namespace npu_sim

using namespace npu_sim;

NPU_SIM_OPERATOR(Convolution, convolution)
NPU_SIM_OPERATOR(ConvolutionBackward, convolution_backward)
