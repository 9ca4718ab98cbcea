// Simulated losses, dropout and the AdamW step.

#include <algorithm>
#include <cmath>
#include <numeric>

#include "cc/npu/sim/operator.h"

namespace npu_sim {
namespace {

enum Reduction : int64_t { kNone, kMean, kSum };

Reduction reduction_named(const std::string& name) {
  check(name == "none" || name == "mean" || name == "sum", "unknown reduction");
  return name == "none" ? kNone : name == "mean" ? kMean : kSum;
}

double total(const Values& values) { return std::accumulate(values.begin(), values.end(), 0.0); }

// The class of each row of some scores, which has a weight or is ignored.
struct Labels {
  View target, weight;
  int64_t ignored, reduction;
  int64_t rows = 0, classes = 0;

  Labels(const View& scores, const View& target, const View& weight, int64_t ignored,
         int64_t reduction)
      : target(target), weight(weight), ignored(ignored), reduction(reduction) {
    expect(scores, kFloats);
    expect_rank(scores, 1, 2);
    check(reduction >= kNone && reduction <= kSum, "unknown reduction");
    rows = scores.rank() == 2 ? scores.dims[0] : 1;
    classes = scores.dims.back();
    expect_rank(target, scores.rank() - 1, 1);
    check(target.count() == rows, "target has the wrong shape");
    expect(weight, kFloats, {classes});
  }

  void expect_loss(const View& loss, int type) const {
    expect(loss, only(type));
    expect_rank(loss, 0, 1);
    check(loss.count() == (reduction == kNone ? rows : 1), "the loss has the wrong shape");
  }

  // Calls `visit` with each row that counts, its class and that class's weight.
  void each(const std::function<void(int64_t row, int64_t label, double weight)>& visit) const {
    const Numbers labels = target.read_exactly();
    for (int64_t row = 0; row < rows; ++row) {
      if (labels[row] == ignored) continue;
      const int64_t label = unchecked_index(labels[row], classes);
      const Dims position = {weight.offset + label * weight.strides[0]};
      visit(row, label, weight.given ? weight.read_at(position).front() : 1);
    }
  }

  static Dims position(const View& scores, int64_t row, int64_t label) {
    return {scores.offset + row * scores.strides.front() + label * scores.strides.back()};
  }

  double total_weight() const {
    double sum = 0;
    each([&](int64_t, int64_t, double weight) { sum += weight; });
    return sum;
  }

  Values reduced(const Values& losses) const {
    if (reduction == kNone) return losses;
    return {total(losses) / (reduction == kMean ? total_weight() : 1)};
  }

  // The gradient of each row's loss.
  Values shares(const View& grad, double divisor) const {
    const Values g = grad.read();
    return reduction == kNone ? g : Values(rows, g.front() / (reduction == kMean ? divisor : 1));
  }
};

Labels nll_labels(const View& self, const View& target, const View& weight, int64_t reduction,
                  int64_t ignored, const View& loss, const View& total_weight) {
  const Labels labels(self, target, weight, ignored, reduction);
  expect(target, kIndices | only(kUint8));
  expect(weight, only(self.type));
  expect_single(total_weight, only(self.type));
  labels.expect_loss(loss, self.type);
  return labels;
}

Work nll_loss(In self, In target, In weight, int64_t reduction, int64_t ignored, Out out,
              Out total_weight) {
  const Labels labels = nll_labels(self, target, weight, reduction, ignored, out, total_weight);
  return [=] {
    Values losses(labels.rows);
    labels.each([&](int64_t row, int64_t label, double weight) {
      losses[row] = -weight * self.read_at(Labels::position(self, row, label)).front();
    });
    out.write(labels.reduced(losses));
    total_weight.write(Values{reduction == kNone ? NAN : labels.total_weight()});
  };
}

Work nll_loss_backward(In grad, In self, In target, In weight, int64_t reduction, int64_t ignored,
                       In total_weight, Out out) {
  const Labels labels = nll_labels(self, target, weight, reduction, ignored, grad, total_weight);
  expect_like(out, self);
  return [=] {
    const Values shares = labels.shares(grad, total_weight.read().front());
    out.fill(0);
    labels.each([&](int64_t row, int64_t label, double weight) {
      out.put_at(Labels::position(out, row, label), {rounded(-weight * shares[row], out.type)});
    });
  };
}

Labels cross_entropy_labels(const View& scores, const View& target, const View& weight,
                            const std::string& reduction, int64_t ignored, const View& loss) {
  expect_a2_or_later();
  expect_rank(scores, 2, 2);
  expect(weight, only(kFloat));
  const Labels labels(scores, target, weight, ignored, reduction_named(reduction));
  labels.expect_loss(loss, scores.type);
  return labels;
}

Work cross_entropy(In input, In target, MaybeIn weight, Text reduction, int64_t ignored,
                   double smoothing, double /*z_scale*/, bool /*return_z*/, Out loss,
                   Out log_probability, Out z_loss, Out z_log_sum) {
  const Labels labels = cross_entropy_labels(input, target, weight, reduction, ignored, loss);
  expect(target, kIndices);
  expect_rank(loss, 1, 1);
  expect_like(log_probability, input);
  expect_like(z_loss, loss);
  expect(z_log_sum, only(input.type), {labels.rows});
  check(smoothing >= 0 && smoothing <= 1, "labelSmoothing is out of range");
  return [=] {
    const int64_t n = labels.classes;
    const Values w = weight.given ? weight.read() : Values(n, 1);
    Values v = input.read(), log_sums(labels.rows), spread(labels.rows), losses(labels.rows);
    for (int64_t row = 0; row < labels.rows && n > 0; ++row) {
      double* const x = v.data() + row * n;
      const double most = *std::max_element(x, x + n);
      double sum = 0;
      for (int64_t i = 0; i < n; ++i) sum += std::exp(x[i] - most);
      log_sums[row] = most + std::log(sum);
      for (int64_t i = 0; i < n; ++i) spread[row] -= w[i] * (x[i] -= log_sums[row]) / n;
    }
    labels.each([&](int64_t row, int64_t label, double weight) {
      const double score = input.read_at(Labels::position(input, row, label)).front();
      losses[row] = (1 - smoothing) * weight * (log_sums[row] - score);
      if (smoothing > 0) losses[row] += smoothing * spread[row];
    });
    loss.write(labels.reduced(losses));
    log_probability.write(v);
  };
}

Work cross_entropy_backward(In grad, In log_probability, In target, MaybeIn weight,
                            MaybeIn /*z_grad*/, MaybeIn /*z_log_sum*/, Text reduction,
                            int64_t ignored, double smoothing, double /*z_scale*/, Out out) {
  const Labels labels =
      cross_entropy_labels(log_probability, target, weight, reduction, ignored, grad);
  expect(target, only(kInt64));
  expect_like(out, log_probability);
  check(smoothing == 0, "labelSmoothing must be 0");
  return [=] {
    const Values shares = labels.shares(grad, labels.total_weight()), v = log_probability.read();
    Values dx(v.size());
    labels.each([&](int64_t row, int64_t label, double weight) {
      for (int64_t i = 0, at = row * labels.classes; i < labels.classes; ++i, ++at) {
        dx[at] = shares[row] * weight * (std::exp(v[at]) - (i == label));
      }
    });
    out.write(dx);
  };
}

uint64_t scrambled(uint64_t bits) {
  for (const uint64_t odd : {0xbf58476d1ce4e5b9, 0x94d049bb133111eb})
    bits = (bits ^ bits >> 31) * odd;
  return bits ^ bits >> 31;
}

void expect_probability(double p) { check(p >= 0 && p <= 1, "a probability is out of range"); }

void write_mask(const View& mask, double drop, uint64_t seed, uint64_t offset) {
  const uint64_t key = scrambled(scrambled(seed + 1) + offset);
  Values bytes(mask.count());
  for (size_t bit = 0; bit < bytes.size() * 8; ++bit) {
    if ((scrambled(key + bit) >> 11) * 0x1p-53 >= drop) bytes[bit / 8] += 1 << bit % 8;
  }
  mask.write(bytes);
}

Work masked(const View& self, const View& mask, double scale, const View& out) {
  expect(self, kFloats);
  expect_like(out, self);
  expect_bit_mask(mask, self.count());
  return [=] {
    Values values = self.read();
    const Values bytes = mask.read();
    for (size_t i = 0; i < values.size(); ++i) values[i] = bit_at(bytes, i) ? values[i] * scale : 0;
    out.write(values);
  };
}

Work dropout_do_mask(In self, In mask, double drop, Out out) {
  expect_probability(drop);
  return masked(self, mask, drop == 1 ? 0 : 1 / (1 - drop), out);
}

Work dropout_gen_mask(Ints shape, double drop, int64_t seed, int64_t offset, Out mask) {
  expect_probability(drop);
  expect_bit_mask(mask, product(shape));
  return [=] { write_mask(mask, drop, seed, offset); };
}

Work dropout(In input, double drop, bool train, int64_t seed, int64_t offset, Out out, Out mask) {
  check(chip_is(Chip::k910B) || chip_is(Chip::k910), "this chip does not have the operator");
  expect_probability(drop);
  expect_rank(input, 1);
  check(input.count() > 0, "the input is empty");
  const Work apply = masked(input, mask, drop == 1 ? 0 : 1 / (1 - drop), out);
  return [=] {
    if (!train || drop == 0) return out.assign(input);
    if (drop == 1) return out.fill(0);
    write_mask(mask, drop, seed, offset);
    apply();
  };
}

Work dropout_backward(In grad, In mask, double scale, Out out) {
  check(scale == 0 || scale >= 1, "scale is out of range");
  check(grad.count() > 0, "the gradient is empty");
  return masked(grad, mask, scale, out);
}

// `step` counts the steps already taken: CANN's kernel adds 1 to it, and does not store that.
Work adamw(Out parameter, Out first, Out second, MaybeOut most_second, In grad, In step, float rate,
           float beta1, float beta2, float decay, float epsilon, bool amsgrad, bool maximize) {
  expect_a2_or_later();
  expect(parameter, kFloats);
  expect_rank(parameter, 1);
  const View most = wanted(amsgrad, most_second);
  for (const View& view : Views{first, second, most, grad}) expect_like(view, parameter);
  expect_single(step, only(kInt64) | only(kFloat));
  return [=] {
    Values p = parameter.read(), m = first.read(), v = second.read(), peak = most.read();
    const Values g = grad.read();
    const double steps = step.read().front() + 1;
    const double m_scale = 1 - std::pow(beta1, steps), v_scale = 1 - std::pow(beta2, steps);
    for (size_t i = 0; i < p.size(); ++i) {
      m[i] = beta1 * m[i] + (1.0 - beta1) * (maximize ? -g[i] : g[i]);
      v[i] = beta2 * v[i] + (1.0 - beta2) * g[i] * g[i];
      const double spread = amsgrad ? peak[i] = std::max(peak[i], v[i]) : v[i];
      p[i] -= rate * (decay * p[i] + m[i] / m_scale / (std::sqrt(spread / v_scale) + epsilon));
    }
    parameter.write(p);
    first.write(m);
    second.write(v);
    most.write(peak);
  };
}

}  // namespace
}  // namespace npu_sim

using namespace npu_sim;

NPU_SIM_OPERATOR(NLLLoss, nll_loss)
NPU_SIM_OPERATOR(NLLLossBackward, nll_loss_backward)
NPU_SIM_OPERATOR(CrossEntropyLoss, cross_entropy)
NPU_SIM_OPERATOR(CrossEntropyLossGrad, cross_entropy_backward)
NPU_SIM_OPERATOR(Dropout, dropout)
NPU_SIM_OPERATOR(DropoutGenMask, dropout_gen_mask)
NPU_SIM_OPERATOR(DropoutDoMask, dropout_do_mask)
NPU_SIM_OPERATOR(DropoutBackward, dropout_backward)
NPU_SIM_OPERATOR(ApplyAdamWV2, adamw)
