// Simulated pooling.

#include <algorithm>
#include <cfloat>
#include <cmath>

#include "cc/npu/sim/window.h"

namespace npu_sim {
namespace {

struct Settings {
  Dims kernel;
  Dims stride;
  Dims padding;
  Dims dilation;
  bool ceil_mode;
};

// An input and an output that differ only in their last axes.
struct Pool {
  Window window;
  Dims leading;
  int64_t planes, input_plane, output_plane;

  Pool(const View& input, const View& output, Window slides) : window(std::move(slides)) {
    leading = slice(input.dims, 0, input.rank() - std::ssize(window));
    expect(input, kFloats);
    expect(output, only(input.type), joined(leading, sizes_of(window, &Slide::output)));
    if (window.size() == 2) expect_channels_first(input);
    planes = product(leading);
    input_plane = product(sizes_of(window, &Slide::input));
    output_plane = product(sizes_of(window, &Slide::output));
  }
};

Window window_of(const View& input, int64_t axes, const Settings& settings) {
  expect_rank(input, axes + 1, axes + 2);
  Window window;
  for (int64_t axis = 0; axis < axes; ++axis) {
    const auto entry = [&](const Dims& array) {
      check(array.size() == 1 || std::ssize(array) == axes, "an array has the wrong length");
      return array[array.size() == 1 ? 0 : axis];
    };
    Slide slide{.input = input.dims[input.rank() - axes + axis],
                .kernel = entry(settings.kernel),
                .stride = entry(settings.stride.empty() ? settings.kernel : settings.stride),
                .dilation = entry(settings.dilation),
                .pad_before = entry(settings.padding),
                .pad_after = entry(settings.padding)};
    slide.check_settings();
    check(slide.pad_before <= slide.kernel / 2, "padding above half the kernel");
    check(slide.dilation == 1 || chip_is(Chip::k950), "this chip pools only with dilation 1");
    slide.fit_output(settings.ceil_mode);
    window.push_back(slide);
  }
  return window;
}

// Writes the greatest of each window, and returns the tap that found it. Where NaN and -inf are not
// supported they count as the lowest finite number.
std::vector<Tap> write_maxima(const Pool& pool, const View& self, const View& out, bool finite) {
  Values x = self.read(), y(out.count());
  for (double& value : x) {
    if (finite && !(value > -INFINITY)) value = self.type == kFloat16 ? -65504 : -FLT_MAX / 2;
  }
  std::vector<Tap> best(y.size(), {.output = -1});
  const std::vector<Tap> taps = taps_of(pool.window);
  for (int64_t plane = 0; plane < pool.planes; ++plane) {
    for (const Tap& tap : taps) {
      const int64_t at = plane * pool.output_plane + tap.output;
      const double value = x[plane * pool.input_plane + tap.input];
      if (best[at].output >= 0 && value <= y[at]) continue;
      if (best[at].output >= 0 && std::isnan(y[at])) continue;
      y[at] = value;
      best[at] = tap;
    }
  }
  out.write(y);
  return best;
}

template <int64_t kAxes>
Work max_pool(In self, Ints kernel, Ints stride, Ints padding, Ints dilation, bool ceil_mode,
              Out out, Out indices) {
  expect_a2_or_later();
  const Pool pool(self, out,
                  window_of(self, kAxes, {kernel, stride, padding, dilation, ceil_mode}));
  expect(indices, kAxes == 3 && chip_is(Chip::k910B) ? only(kInt32) : kIndices, out.dims);
  return [=] {
    Numbers places;
    for (const Tap& tap : write_maxima(pool, self, out, kAxes == 2 && chip_is(Chip::k910B))) {
      places.push_back(tap.input);
    }
    indices.put(places);
  };
}

template <int64_t kAxes>
Work max_pool_backward(In grad, In self, In indices, Ints kernel, Ints stride, Ints padding,
                       Ints dilation, bool ceil_mode, Out out) {
  expect_a2_or_later();
  const Pool pool(self, grad,
                  window_of(self, kAxes, {kernel, stride, padding, dilation, ceil_mode}));
  expect(indices, chip_is(Chip::k910B) ? only(kInt32) : kIndices, grad.dims);
  if (kAxes == 2 && chip_is(Chip::k910B)) expect(self, only(kFloat));
  check(kAxes == 2 || self.count() > 0, "the input is empty");
  expect_like(out, self);
  return [=] {
    const Values g = grad.read(), places = indices.read();
    Values dx(out.count());
    for (size_t i = 0; i < g.size(); ++i) {
      require(places[i] >= 0 && places[i] < pool.input_plane, kVectorCoreException,
              "an index is outside its plane");
      dx[i / pool.output_plane * pool.input_plane + static_cast<int64_t>(places[i])] += g[i];
    }
    out.write(dx);
  };
}

// Callers cannot look into the mask. Here it has a byte for each kernel element and output.
struct MaskedPool : Pool {
  int64_t kernel_plane, row;

  MaskedPool(const View& self, const View& out, const View& mask, const Settings& settings)
      : Pool(self, out, window_of(self, 2, settings)),
        kernel_plane(product(sizes_of(window, &Slide::kernel))),
        row(((output_plane + 15) / 16 + 1) * 32) {
    check(chip_is(Chip::k910B) || chip_is(Chip::k910), "this chip does not have the operator");
    expect(mask, only(kInt8), joined(leading, {kernel_plane, row}));
  }

  int64_t flag_of(int64_t plane, const Tap& tap) const {
    return (plane * kernel_plane + tap.kernel) * row + tap.output;
  }
};

Work max_pool_with_mask(In self, Ints kernel, Ints stride, Ints padding, Ints dilation,
                        bool ceil_mode, Out out, Out mask) {
  const MaskedPool pool(self, out, mask, {kernel, stride, padding, dilation, ceil_mode});
  return [=] {
    const std::vector<Tap> best = write_maxima(pool, self, out, true);
    Values flags(mask.count());
    for (size_t i = 0; i < best.size(); ++i)
      flags[pool.flag_of(i / pool.output_plane, best[i])] = 1;
    mask.write(flags);
  };
}

Work max_pool_with_mask_backward(In grad, In self, In mask, Ints kernel, Ints stride, Ints padding,
                                 Ints dilation, bool ceil_mode, Out out) {
  expect_rank(self, 4, 4);
  const MaskedPool pool(self, grad, mask, {kernel, stride, padding, dilation, ceil_mode});
  expect_like(out, self);
  return [=] {
    const Values g = grad.read(), flags = mask.read();
    Values dx(out.count());
    for (const Tap& tap : taps_of(pool.window)) {
      for (int64_t plane = 0; plane < pool.planes; ++plane) {
        if (flags[pool.flag_of(plane, tap)] == 0) continue;
        dx[plane * pool.input_plane + tap.input] += g[plane * pool.output_plane + tap.output];
      }
    }
    out.write(dx);
  };
}

// The inputs that one output averages along one axis, and what they count as.
struct Span {
  int64_t begin, end, counted;
};

enum class Pass { kForward, kBackward };

// Forward, each output gathers from its inputs. Backward, it shares its gradient among them.
Work average(const Pool& pool, std::function<Span(const Slide&, int64_t)> span_of, int64_t divisor,
             Pass pass, std::function<Values()> source, const View& out) {
  return [=] {
    const Slide &down = pool.window.front(), &across = pool.window.back();
    const Values from = source();
    Values to(out.count());
    for (int64_t at = 0; at < pool.planes * pool.output_plane; ++at) {
      const Span rows = span_of(down, at / across.output % down.output);
      const Span columns = span_of(across, at % across.output);
      const double count = divisor != 0 ? divisor : rows.counted * columns.counted;
      for (int64_t row = rows.begin; row < rows.end; ++row) {
        const int64_t start = at / pool.output_plane * pool.input_plane + row * across.input;
        for (int64_t i = start + columns.begin; i < start + columns.end; ++i) {
          if (pass == Pass::kForward) to[at] += from[i] / count;
          if (pass == Pass::kBackward) to[i] += from[at] / count;
        }
      }
    }
    out.write(to);
  };
}

struct Averaging {
  bool count_padding;
  int64_t divisor;
  int8_t math_type;
};

Work windowed_average(const Pool& pool, Averaging how, Pass pass, const View& from,
                      const View& out) {
  check(from.count() > 0, "the input is empty");
  check(
      !chip_is(Chip::k910B) || (how.math_type != 3 && (how.math_type != 1 || from.type != kFloat)),
      "this chip does not pool with that cubeMathType");
  const Cube cube(from.type, how.math_type);
  const auto span_of = [how](const Slide& axis, int64_t output) {
    const int64_t first = output * axis.stride - axis.pad_before;
    const int64_t last = std::min(first + axis.kernel, axis.input + axis.pad_after);
    const int64_t begin = std::max<int64_t>(first, 0), end = std::min(last, axis.input);
    return Span{begin, end, how.count_padding ? last - first : end - begin};
  };
  return average(pool, span_of, how.divisor, pass, [=] { return cube.read(from); }, out);
}

Work avg_pool(In self, Ints kernel, Ints stride, Ints padding, bool ceil_mode, bool count_padding,
              int64_t divisor, int8_t math_type, Out out) {
  const Pool pool(self, out, window_of(self, 2, {kernel, stride, padding, {1}, ceil_mode}));
  return windowed_average(pool, {count_padding, divisor, math_type}, Pass::kForward, self, out);
}

Work avg_pool_backward(In grad, In self, Ints kernel, Ints stride, Ints padding, bool ceil_mode,
                       bool count_padding, int64_t divisor, int8_t math_type, Out out) {
  const Pool pool(self, grad, window_of(self, 2, {kernel, stride, padding, {1}, ceil_mode}));
  expect_like(out, self);
  return windowed_average(pool, {count_padding, divisor, math_type}, Pass::kBackward, grad, out);
}

Pool adaptive_pool(const View& input, const View& output) {
  expect_rank(input, 3, 4);
  expect_rank(output, input.rank(), input.rank());
  Window window;
  for (int64_t axis = input.rank() - 2; axis < input.rank(); ++axis) {
    check(input.dims[axis] > 0, "a plane is empty");
    window.push_back({.input = input.dims[axis], .output = output.dims[axis]});
  }
  return Pool(input, output, window);
}

Span adaptive_span(const Slide& axis, int64_t output) {
  const int64_t begin = output * axis.input / axis.output;
  const int64_t end = ((output + 1) * axis.input + axis.output - 1) / axis.output;
  return {begin, end, end - begin};
}

Work adaptive_avg_pool(In self, Ints size, Out out) {
  const Pool pool = adaptive_pool(self, out);
  check(sizes_of(pool.window, &Slide::output) == size,
        "outputSize is not the two last sizes of out");
  return average(pool, adaptive_span, 0, Pass::kForward, [=] { return self.read(); }, out);
}

Work adaptive_avg_pool_backward(In grad, In self, Out out) {
  expect_like(out, self);
  return average(
      adaptive_pool(self, grad), adaptive_span, 0, Pass::kBackward, [=] { return grad.read(); },
      out);
}

}  // namespace
}  // namespace npu_sim

using namespace npu_sim;

NPU_SIM_OPERATOR(MaxPool2dWithIndices, max_pool<2>)
NPU_SIM_OPERATOR(MaxPool2dWithIndicesBackward, max_pool_backward<2>)
NPU_SIM_OPERATOR(MaxPool3dWithArgmax, max_pool<3>)
NPU_SIM_OPERATOR(MaxPool3dWithArgmaxBackward, max_pool_backward<3>)
NPU_SIM_OPERATOR(MaxPool2dWithMask, max_pool_with_mask)
NPU_SIM_OPERATOR(MaxPool2dWithMaskBackward, max_pool_with_mask_backward)
NPU_SIM_OPERATOR(AvgPool2d, avg_pool)
NPU_SIM_OPERATOR(AvgPool2dBackward, avg_pool_backward)
NPU_SIM_OPERATOR(AdaptiveAvgPool2d, adaptive_avg_pool)
NPU_SIM_OPERATOR(AdaptiveAvgPool2dBackward, adaptive_avg_pool_backward)
