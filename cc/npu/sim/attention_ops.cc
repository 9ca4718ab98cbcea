// Simulated flash attention.

#include <algorithm>
#include <cmath>
#include <numeric>

#include "cc/npu/sim/operator.h"

namespace npu_sim {
namespace {

enum SparseMode : int64_t { kOrdinary = 0, kCausalFromTop = 2, kCausalFromBottom = 3 };

constexpr int64_t kCausalMaskSize = 2048;
constexpr int64_t kStatisticCopies = 8;
constexpr int64_t kZeroMaskedRows = 2;  // An innerPrecise.
// What a score that is left out becomes. A row with no other then averages all of its values.
constexpr double kLeftOut = -0x1p127;

struct Settings {
  View bias, drop_mask, padding_mask, mask;
  Handle prefix;
  double scale, keep;
  int64_t tokens_before, tokens_after, heads;
  std::string layout;
  int64_t precise, mode;
};

// The same elements as [batch, heads, sequence, size]. Only layouts of three axes need `heads`.
View by_head(const View& view, const std::string& layout, int64_t heads) {
  expect_rank(view, layout.size(), layout.size());
  if (layout == "BNSD") return view;
  if (layout == "BSND") return view.permuted({0, 2, 1, 3});
  check(layout == "BSH" || layout == "SBH", "unknown inputLayout");
  check(heads > 0 && view.dims[2] % heads == 0, "the hidden size is no multiple of the heads");
  View split = view.unsqueezed(2);
  split.dims[2] = heads;
  split.dims[3] /= heads;
  split.strides[2] = split.strides[3] * split.dims[3];
  return split.permuted(layout == "BSH" ? Dims{0, 2, 1, 3} : Dims{1, 2, 0, 3});
}

struct Attention : Settings {
  View q, k, v;
  int64_t batch, queries, keys, key_heads, size, value_size;

  Attention(const View& query, const View& key, const View& value, const Settings& settings)
      : Settings(settings) {
    check(chip_is(Chip::k910B), "this chip does not have the operator");
    check(heads >= 1 && heads <= 256, "headNum is out of range");
    expect(query, kFloats);
    q = by_head(query, layout, heads);
    batch = q.dims[0], queries = q.dims[2], size = q.dims[3];
    check(q.dims[1] == heads, "headNum is not the query's");
    check(size >= 1 && size <= 768, "the head size is out of range");
    expect_rank(key, query.rank(), query.rank());
    k = by_head(key, layout, key.dims.back() / size);
    key_heads = k.dims[1], keys = k.dims[2];
    check(key_heads > 0 && heads % key_heads == 0, "the heads are no multiple of the key's");
    v = by_head(value, layout, key_heads);
    value_size = v.dims[3];
    check(value_size >= 1 && value_size <= size, "the value's head size is out of range");
    check(batch > 0 && queries > 0 && keys > 0, "an input is empty");
    expect(k, only(q.type), {batch, key_heads, keys, size});
    expect(v, only(q.type), {batch, key_heads, keys, value_size});
    check_options();
  }

  void check_options() const {
    check(!padding_mask.given && !prefix, "paddingMask and prefix are not documented");
    check(precise == 0 || precise == kZeroMaskedRows, "innerPrecise must be 0 or 2");
    check(keep > 0 && keep <= 1, "keepProb is out of range");
    expect_bit_mask(wanted(keep < 1, drop_mask), product(score_dims()));
    expect(bias, only(q.type),
           {bias.given && bias.rank() && bias.dims[0] == 1 ? 1 : batch, heads, queries, keys});
    expect(mask, only(kBool) | only(kUint8));
    if (!mask.given) return;
    check(mode == kOrdinary || mode == kCausalFromTop || mode == kCausalFromBottom,
          "that sparseMode is not documented");
    const auto is = [&](const Dims& front) { return mask.dims == joined(front, {queries, keys}); };
    check(mode == kOrdinary ? is({}) || is({1, 1}) || is({batch, 1}) || is({batch, heads})
                            : mask.dims == Dims{kCausalMaskSize, kCausalMaskSize},
          "the mask has the wrong shape");
  }

  Dims score_dims() const { return {batch, heads, queries, keys}; }
  int64_t rows() const { return batch * heads * queries; }
  // The first row of the key and the value that a row of the query attends to.
  int64_t first_key(int64_t row) const { return row / queries / (heads / key_heads) * keys; }

  View like(const View& tensor, const View& model, int64_t last) const {
    const View view = by_head(tensor, layout, model.dims[1]);
    expect(view, only(q.type), joined(slice(model.dims, 0, 3), {last}));
    return view;
  }

  void expect_statistic(const View& view) const {
    expect(view, only(kFloat), {batch, heads, queries, kStatisticCopies});
  }

  // The causal modes read only a corner of their fixed mask, to see that it is the right one.
  Values mask_flags() const {
    if (!mask.given) return {};
    if (mode == kOrdinary) return mask.broadcast_to(score_dims()).read();
    const int64_t side = std::min(std::max(queries, keys) + 1, kCausalMaskSize);
    const Values corner = mask.narrowed(0, 0, side).narrowed(1, 0, side).read();
    for (int64_t i = 0; i < side * side; ++i) {
      require((corner[i] != 0) == (i % side > i / side), kVectorCoreException,
              "the causal mask is not true just above the diagonal");
    }
    return {};
  }

  // CANN adds the bias before it scales. Scores are float32, as their stored maximum is.
  Values scores() const {
    const Values query = q.read(), key = k.read(), flags = mask_flags();
    Values result = bias.given ? bias.broadcast_to(score_dims()).read() : Values(rows() * keys);
    for (int64_t row = 0, at = 0; row < rows(); ++row) {
      for (int64_t column = 0; column < keys; ++column, ++at) {
        const int64_t ahead = column - row % queries;
        const bool left_out =
            mask.given &&
            (mode == kOrdinary ? flags[at] != 0 || ahead > tokens_after || -ahead > tokens_before
                               : ahead > (mode == kCausalFromBottom ? keys - queries : 0));
        const double* const from = &query[row * size];
        const double* const to = &key[(first_key(row) + column) * size];
        result[at] =
            left_out
                ? kLeftOut
                : static_cast<float>(scale * std::inner_product(from, from + size, to, result[at]));
      }
    }
    return result;
  }

  double probability(double score, double most, double sum) const {
    return most == kLeftOut && precise == kZeroMaskedRows ? 0 : std::exp(score - most) / sum;
  }

  Values dropout_factors() const {
    Values factors(rows() * keys, 1);
    if (keep == 1) return factors;
    const Values bytes = drop_mask.read();
    for (size_t i = 0; i < factors.size(); ++i) factors[i] = bit_at(bytes, i) / keep;
    return factors;
  }
};

void add_scaled(double* to, double factor, const double* from, int64_t count) {
  for (int64_t i = 0; i < count; ++i) to[i] += factor * from[i];
}

Work attention(In query, In key, In value, MaybeIn bias, MaybeIn drop_mask, MaybeIn padding_mask,
               MaybeIn mask, Handle prefix, double scale, double keep, int64_t tokens_before,
               int64_t tokens_after, int64_t heads, Text layout, int64_t precise, int64_t mode,
               Out most_out, Out sum_out, In /*unused*/, Out output) {
  const Attention a(query, key, value,
                    {bias, drop_mask, padding_mask, mask, prefix, scale, keep, tokens_before,
                     tokens_after, heads, layout, precise, mode});
  a.expect_statistic(most_out);
  a.expect_statistic(sum_out);
  const View out = a.like(output, a.q, a.value_size);
  return [=] {
    const Values scores = a.scores(), kept = a.dropout_factors(), v = a.v.read();
    Values result(out.count()), mosts, sums;
    for (int64_t row = 0; row < a.rows(); ++row) {
      const double* const s = &scores[row * a.keys];
      const double most = *std::max_element(s, s + a.keys);
      double sum = 0;
      for (int64_t i = 0; i < a.keys; ++i) sum += std::exp(s[i] - most);
      for (int64_t i = 0; i < a.keys; ++i) {
        add_scaled(&result[row * a.value_size],
                   a.probability(s[i], most, sum) * kept[row * a.keys + i],
                   &v[(a.first_key(row) + i) * a.value_size], a.value_size);
      }
      mosts.insert(mosts.end(), kStatisticCopies, most);
      sums.insert(sums.end(), kStatisticCopies, sum);
    }
    out.write(result);
    most_out.write(mosts);
    sum_out.write(sums);
  };
}

Work attention_backward(In query, In key, In value, In output_grad, MaybeIn bias, MaybeIn drop_mask,
                        MaybeIn padding_mask, MaybeIn mask, In most_in, In sum_in,
                        MaybeIn /*unused*/, In output, Handle prefix, double scale, double keep,
                        int64_t tokens_before, int64_t tokens_after, int64_t heads, Text layout,
                        int64_t precise, int64_t mode, Out query_grad, Out key_grad, Out value_grad,
                        In /*bias_grad*/) {
  const Attention a(query, key, value,
                    {bias, drop_mask, padding_mask, mask, prefix, scale, keep, tokens_before,
                     tokens_after, heads, layout, precise, mode});
  a.expect_statistic(most_in);
  a.expect_statistic(sum_in);
  const View out = a.like(output, a.q, a.value_size), grad = a.like(output_grad, a.q, a.value_size);
  const View dq_out = a.like(query_grad, a.q, a.size), dk_out = a.like(key_grad, a.k, a.size),
             dv_out = a.like(value_grad, a.v, a.value_size);
  return [=] {
    const Values scores = a.scores(), kept = a.dropout_factors();
    const Values q = a.q.read(), k = a.k.read(), v = a.v.read(), y = out.read(), dy = grad.read();
    const Values mosts = most_in.read(), sums = sum_in.read();
    Values dq(q.size()), dk(k.size()), dv(v.size());
    const int64_t n = a.size, m = a.value_size;
    for (int64_t row = 0, at = 0; row < a.rows(); ++row) {
      const double* const g = &dy[row * m];
      const double level = std::inner_product(g, g + m, &y[row * m], 0.0);
      const double most = mosts[row * kStatisticCopies], sum = sums[row * kStatisticCopies];
      for (int64_t i = a.first_key(row), end = i + a.keys; i < end; ++i, ++at) {
        const double p = a.probability(scores[at], most, sum);
        const double pull = kept[at] * std::inner_product(g, g + m, &v[i * m], 0.0);
        add_scaled(&dv[i * m], p * kept[at], g, m);
        add_scaled(&dq[row * n], scale * p * (pull - level), &k[i * n], n);
        add_scaled(&dk[i * n], scale * p * (pull - level), &q[row * n], n);
      }
    }
    dq_out.write(dq);
    dk_out.write(dk);
    dv_out.write(dv);
  };
}

}  // namespace
}  // namespace npu_sim

using namespace npu_sim;

NPU_SIM_OPERATOR(FlashAttentionScore, attention)
NPU_SIM_OPERATOR(FlashAttentionScoreGrad, attention_backward)
