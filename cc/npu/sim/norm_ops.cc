// Simulated softmax, and layer, RMS and batch normalisation.

#include <algorithm>
#include <cmath>

#include "cc/npu/sim/operator.h"

namespace npu_sim {
namespace {

template <bool kLog>
Work softmax(In self, int64_t dim, Out out) {
  expect(self, kFloats);
  expect(out, kFloats, self.dims);
  const View rows = rows_along(self, dim);
  return [=] {
    Values v = rows.read();
    for (size_t n = rows.dims.back(), row = 0; row < v.size(); row += n) {
      const double most = *std::max_element(v.begin() + row, v.begin() + row + n);
      double total = 0;
      for (size_t i = row; i < row + n; ++i) total += std::exp(v[i] -= most);
      for (size_t i = row; i < row + n; ++i) {
        v[i] = kLog ? v[i] - std::log(total) : std::exp(v[i]) / total;
      }
    }
    rows_along(out, dim).write(v);
  };
}

template <bool kLog>
Work softmax_backward(In grad, In output, int64_t dim, Out out) {
  expect(output, kFloats);
  expect_like(grad, output);
  expect(out, kFloats, output.dims);
  const View rows = rows_along(output, dim);
  return [=] {
    Values g = rows_along(grad, dim).read();
    const Values y = rows.read();
    for (size_t n = rows.dims.back(), row = 0; row < g.size(); row += n) {
      double total = 0;
      for (size_t i = row; i < row + n; ++i) total += kLog ? g[i] : g[i] * y[i];
      for (size_t i = row; i < row + n; ++i) {
        g[i] = kLog ? g[i] - std::exp(y[i]) * total : y[i] * (g[i] - total);
      }
    }
    rows_along(out, dim).write(g);
  };
}

Values read_or(const View& view, int64_t count, double absent) {
  return view.count() > 0 ? view.read() : Values(count, absent);
}

Values inverse_deviation(Values variance, double epsilon) {
  for (double& value : variance) value = 1 / std::sqrt(value + epsilon);
  return variance;
}

// Which of its input's statistics a normalisation used, and so must be differentiated.
enum class Uses { kMeanAndDeviation, kMeanSquare, kNeither };

struct Gradients {
  Values input, weight, bias;
};

// Each element belongs to one group, whose statistics it shares, and is scaled by one weight.
struct Norm {
  Dims statistics, parameters;  // The shapes of those, with as many axes as the input.
  Dims input;

  Dims owners(const Dims& dims) const { return View::dense(dims).broadcast_to(input).positions(); }
  int64_t groups() const { return product(statistics); }
  int64_t weights() const { return product(parameters); }
  double members() const { return static_cast<double>(product(input)) / groups(); }

  Values mean_of(const Values& x) const {
    Values mean(groups());
    const Dims group = owners(statistics);
    for (size_t i = 0; i < x.size(); ++i) mean[group[i]] += x[i];
    for (double& value : mean) value /= members();
    return mean;
  }

  Values variance_of(Values x, const Values& mean) const {
    const Dims group = owners(statistics);
    for (size_t i = 0; i < x.size(); ++i) x[i] = (x[i] - mean[group[i]]) * (x[i] - mean[group[i]]);
    return mean_of(x);
  }

  Values apply(Values x, const Values& mean, const Values& rstd, const View& weight,
               const View& bias) const {
    const Dims group = owners(statistics), slot = owners(parameters);
    const Values w = read_or(weight, weights(), 1), b = read_or(bias, weights(), 0);
    for (size_t i = 0; i < x.size(); ++i) {
      x[i] = (x[i] - mean[group[i]]) * rstd[group[i]] * w[slot[i]] + b[slot[i]];
    }
    return x;
  }

  Gradients differentiate(Values g, const Values& x, const Values& mean, const Values& rstd,
                          const View& weight, Uses uses) const {
    const Dims group = owners(statistics), slot = owners(parameters);
    const Values unit = apply(x, mean, rstd, {}, {}), w = read_or(weight, weights(), 1);
    Values dw(weights()), db(weights()), level(groups()), slope(groups());
    const double n = members();
    for (size_t i = 0; i < g.size(); ++i) {
      dw[slot[i]] += g[i] * unit[i];
      db[slot[i]] += g[i];
      g[i] *= w[slot[i]];
      if (uses == Uses::kMeanAndDeviation) level[group[i]] += g[i] / n;
      if (uses != Uses::kNeither) slope[group[i]] += g[i] * unit[i] / n;
    }
    for (size_t i = 0; i < g.size(); ++i) {
      g[i] = rstd[group[i]] * (g[i] - level[group[i]] - unit[i] * slope[group[i]]);
    }
    return {g, dw, db};
  }
};

Norm over_last_axes(const View& x, const Dims& normalized) {
  expect(x, kFloats);
  check(!normalized.empty() && normalized.size() <= x.dims.size() &&
            std::equal(normalized.rbegin(), normalized.rend(), x.dims.rbegin()),
        "the normalised shape is not the end of the input's");
  const Dims leading = slice(x.dims, 0, x.rank() - std::ssize(normalized));
  return {joined(leading, Dims(normalized.size(), 1)), normalized, x.dims};
}

Norm over_channels(const View& x, const View& result) {
  expect(x, kFloats);
  expect_rank(x, 2);
  expect_like(result, x);
  check(!result.given || result.format == x.format, "input and output differ in format");
  check(x.rank() != 5 || x.format == kNcdhw, "the format must be NCDHW");
  const Dims channels = joined({x.dims[1]}, Dims(x.rank() - 2, 1));
  return {channels, channels, x.dims};
}

Work layer_norm(In input, Ints normalized, MaybeIn weight, MaybeIn bias, double epsilon, Out out,
                MaybeOut mean_out, MaybeOut rstd_out) {
  const Norm norm = over_last_axes(input, normalized);
  expect(weight, kFloats, normalized);
  expect(bias, kFloats, normalized);
  expect_like(out, input);
  expect(mean_out, kFloats, norm.statistics);
  expect(rstd_out, kFloats, norm.statistics);
  return [=] {
    const Values x = input.read(), mean = norm.mean_of(x);
    const Values rstd = inverse_deviation(norm.variance_of(x, mean), epsilon);
    out.write(norm.apply(x, mean, rstd, weight, bias));
    mean_out.write(mean);
    rstd_out.write(rstd);
  };
}

Work layer_norm_backward(In grad, In input, Ints normalized, In mean, In rstd, MaybeIn weight,
                         MaybeIn bias, OutputMask mask, MaybeOut input_grad, MaybeOut weight_grad,
                         MaybeOut bias_grad) {
  const Norm norm = over_last_axes(input, normalized);
  const View dx = wanted(mask.input, input_grad), dw = wanted(mask.weight, weight_grad),
             db = wanted(mask.bias, bias_grad);
  expect_like(grad, input);
  expect_like(dx, input);
  expect(mean, kFloats, norm.statistics);
  expect(rstd, kFloats, norm.statistics);
  for (const View& view : Views{weight, bias, dw, db}) expect(view, kFloats, normalized);
  return [=] {
    const Gradients found = norm.differentiate(grad.read(), input.read(), mean.read(), rstd.read(),
                                               weight, Uses::kMeanAndDeviation);
    dx.write(found.input);
    dw.write(found.weight);
    db.write(found.bias);
  };
}

Norm rms_norm_of(const View& x, const View& gamma, const View& rstd, const View& result) {
  check(!chip_is(Chip::k910), "this chip does not have the operator");
  const Norm norm = over_last_axes(x, gamma.dims);
  expect(gamma, only(kFloat) | only(x.type));
  expect(rstd, only(kFloat), norm.statistics);
  expect_like(result, x);
  return norm;
}

Work rms_norm(In input, In gamma, double epsilon, Out out, Out rstd_out) {
  const Norm norm = rms_norm_of(input, gamma, rstd_out, out);
  return [=] {
    const Values x = input.read(), zeros(norm.groups());
    const Values rstd = inverse_deviation(norm.variance_of(x, zeros), epsilon);
    out.write(norm.apply(x, zeros, rstd, gamma, {}));
    rstd_out.write(rstd);
  };
}

Work rms_norm_backward(In grad, In input, In rstd, In gamma, Out input_grad, Out gamma_grad) {
  const Norm norm = rms_norm_of(input, gamma, rstd, input_grad);
  expect_rank(input, 2);
  expect_like(grad, input);
  expect(gamma_grad, only(kFloat), gamma.dims);
  return [=] {
    const Gradients found = norm.differentiate(grad.read(), input.read(), Values(norm.groups()),
                                               rstd.read(), gamma, Uses::kMeanSquare);
    input_grad.write(found.input);
    gamma_grad.write(found.weight);
  };
}

// Despite its name, saveInvstd holds the variance on every chip before the 950.
Work batch_norm(In input, MaybeIn weight, MaybeIn bias, MaybeOut running_mean,
                MaybeOut running_variance, bool training, double momentum, double epsilon, Out out,
                MaybeOut save_mean, MaybeOut save_invstd) {
  const Norm norm = over_channels(input, out);
  const View mean_out = wanted(training, save_mean), invstd_out = wanted(training, save_invstd);
  for (const View& view :
       Views{weight, bias, running_mean, running_variance, mean_out, invstd_out}) {
    expect(view, kFloats, {norm.groups()});
  }
  return [=] {
    const Values x = input.read();
    Values old_mean = read_or(running_mean, norm.groups(), 0);
    Values old_variance = read_or(running_variance, norm.groups(), 1);
    const Values mean = training ? norm.mean_of(x) : old_mean;
    const Values variance = training ? norm.variance_of(x, mean) : old_variance;
    const Values rstd = inverse_deviation(variance, epsilon);
    out.write(norm.apply(x, mean, rstd, weight, bias));
    if (!training) return;
    const double unbias = norm.members() / (norm.members() - 1);
    for (size_t i = 0; i < mean.size(); ++i) {
      old_mean[i] = (1 - momentum) * old_mean[i] + momentum * mean[i];
      old_variance[i] = (1 - momentum) * old_variance[i] + momentum * variance[i] * unbias;
    }
    running_mean.write(old_mean);
    running_variance.write(old_variance);
    mean_out.write(mean);
    invstd_out.write(chip_is(Chip::k950) ? rstd : variance);
  };
}

Work batch_norm_backward(In grad, In input, MaybeIn weight, MaybeIn running_mean,
                         MaybeIn running_variance, MaybeIn save_mean, MaybeIn save_invstd,
                         bool training, double epsilon, OutputMask mask, MaybeOut input_grad,
                         MaybeOut weight_grad, MaybeOut bias_grad) {
  const View dx = wanted(mask.input, input_grad), dw = wanted(mask.weight, weight_grad),
             db = wanted(mask.bias, bias_grad);
  const View mean = training ? wanted(true, save_mean) : running_mean;
  const View spread = training ? wanted(true, save_invstd) : running_variance;
  const Norm norm = over_channels(input, dx);
  expect_like(grad, input);
  for (const View& view : Views{weight, running_mean, running_variance, mean, spread, dw, db}) {
    expect(view, only(grad.type) | (chip_is(Chip::k950) ? only(kFloat) : 0), {norm.groups()});
  }
  return [=] {
    Values rstd = read_or(spread, norm.groups(), 1);
    if (!training || !chip_is(Chip::k950)) rstd = inverse_deviation(rstd, epsilon);
    const Gradients found =
        norm.differentiate(grad.read(), input.read(), read_or(mean, norm.groups(), 0), rstd, weight,
                           training ? Uses::kMeanAndDeviation : Uses::kNeither);
    dx.write(found.input);
    dw.write(found.weight);
    db.write(found.bias);
  };
}

}  // namespace
}  // namespace npu_sim

using namespace npu_sim;

NPU_SIM_OPERATOR(Softmax, softmax<false>)
NPU_SIM_OPERATOR(LogSoftmax, softmax<true>)
NPU_SIM_OPERATOR(SoftmaxBackward, softmax_backward<false>)
NPU_SIM_OPERATOR(LogSoftmaxBackward, softmax_backward<true>)
NPU_SIM_OPERATOR(LayerNorm, layer_norm)
NPU_SIM_OPERATOR(LayerNormBackward, layer_norm_backward)
NPU_SIM_OPERATOR(RmsNorm, rms_norm)
NPU_SIM_OPERATOR(RmsNormGrad, rms_norm_backward)
NPU_SIM_OPERATOR(BatchNorm, batch_norm)
NPU_SIM_OPERATOR(BatchNormBackward, batch_norm_backward)
