#include "cc/kernels/npu/forward/attention.h"

#include <algorithm>
#include <cmath>

namespace oarlock::npu {
namespace {

constexpr int64_t kMostFlashHeads = 256;
constexpr int64_t kMostFlashHeadSize = 768;
// aclnn's causal modes take one mask of this size, however long the sequences are.
constexpr int64_t kCausalMaskSize = 2048;
constexpr int64_t kCausalFromStart = 2;
constexpr int64_t kCausalFromEnd = 3;
constexpr int64_t kHandleEmptyRows = 2;
constexpr int64_t kRowStatistics = 8;

Tensor swap_heads(const Tensor& x) { return permuted(x, {0, 2, 1, 3}); }

Tensor future_keys(int64_t queries, int64_t keys, int64_t lead, Device device) {
  const Tensor every = Tensor::empty({queries, keys}, DType::BOOL, device);
  fill_with(every, true);
  Tensor future = empty_like(every);
  triu(every, lead + 1, &future);
  return future;
}

// Where a query may not see a key, by `lead` or a bool mask. Undefined if there is neither.
Tensor blocked_pairs(const AttentionCall& call) {
  const int64_t queries = call.query.size(1);
  const int64_t keys = call.key.size(1);
  const Tensor future =
      call.lead ? future_keys(queries, keys, *call.lead, call.key.device()) : Tensor();
  if (!call.mask || call.mask->dtype() != DType::BOOL) return future;
  const Shape given = broadcast_shapes(call.mask->shape(), {1, 1, 1, 1});
  const int64_t batch = given[0] == 1 && given[1] == 1 ? 1 : call.query.size(0);
  const Tensor hidden =
      tested(&logical_not, call.mask->broadcast_to({batch, given[1], queries, keys}));
  return future.defined() ? hidden | future : hidden;
}

bool suits_flash(const AttentionCall& call) {
  const int64_t size = call.query.size(3);
  return (chip() == Chip::kA2 || chip() == Chip::kUnknown) &&
         (!call.mask || call.mask->dtype() == DType::BOOL) &&
         call.query.size(2) <= kMostFlashHeads && size <= kMostFlashHeadSize &&
         call.value.size(3) <= size;
}

void attend(const AttentionCall& call, const Tensor& out) {
  if (call.value.numel() == 0) return fill_with(out, 0);
  if (FlashAttention::attempt(call, out)) return;
  const PlainAttention plain(call);
  plain.store_product(plain.weights, plain.by_head(call.value), out);
}

}  // namespace

AttentionCall::AttentionCall(const Tensor& query, const Tensor& key, const Tensor& value,
                             const std::optional<Tensor>& mask, std::optional<int64_t> lead,
                             double scale)
    : query(query),
      key(key),
      value(value),
      mask(mask),
      lead(lead && *lead < key.size(1) - 1 ? lead : std::nullopt),
      scale(std::isnan(scale) ? 1 / std::sqrt(std::max<int64_t>(query.size(3), 1)) : scale) {}

std::optional<FlashAttention> FlashAttention::attempt(const AttentionCall& call,
                                                      const Tensor& out) {
  if (!suits_flash(call)) return std::nullopt;
  const int64_t queries = call.query.size(1);
  const int64_t heads = call.query.size(2);
  const bool may_see_nothing = call.mask || call.lead.value_or(0) < 0;
  FlashAttention flash;
  if (call.lead && !may_see_nothing &&
      queries * call.key.size(1) > kCausalMaskSize * kCausalMaskSize) {
    flash.blocked = future_keys(kCausalMaskSize, kCausalMaskSize, 0, out.device());
    flash.sparse_mode = call.lead == 0 ? kCausalFromStart : kCausalFromEnd;
  } else {
    flash.blocked = blocked_pairs(call);
  }
  if (call.lead == 0) flash.tokens_after = 0;
  if (may_see_nothing) flash.precision = kHandleEmptyRows;
  flash.row_max = empty_like(out, {out.size(0), heads, queries, kRowStatistics}, DType::FLOAT32);
  flash.row_sum = empty_like(flash.row_max);
  const bool ran = launch(aclnn::kFlashAttentionScore, call.query, call.key, call.value, {}, {}, {},
                          flash.blocked, std::nullopt, call.scale, 1.0, kAllTokens,
                          flash.tokens_after, heads, kLayout, flash.precision, flash.sparse_mode,
                          flash.row_max, flash.row_sum, empty_like(out, {0}), out);
  return ran ? std::optional(flash) : std::nullopt;
}

PlainAttention::PlainAttention(const AttentionCall& call)
    : key_heads(call.key.size(2)),
      product_dtype(multiplies_float32() ? DType::FLOAT32 : call.query.dtype()),
      queries(by_head(call.query) * call.scale),
      keys(by_head(call.key)) {
  const Tensor grouped = widened(product(queries, transposed(keys)));
  Tensor scores = reshaped(
      grouped, {call.query.size(0), call.query.size(2), call.query.size(1), call.key.size(1)});
  if (call.mask && call.mask->dtype() != DType::BOOL) scores = scores + *call.mask;
  if (const Tensor blocked = blocked_pairs(call); blocked.defined()) {
    scores = replaced(scores, blocked, -INFINITY);
  }
  Tensor best = empty_like(scores, kept_shape(scores, {-1}));
  max(scores, {-1}, true, &best);
  Tensor shares = empty_like(scores);
  softmax(scores, -1, &shares);
  weights = reshaped(
      replaced(shares,
               tested(&less_equal, best, saturates() ? -largest_finite(best.dtype()) : -INFINITY),
               0),
      grouped.shape());
}

Tensor PlainAttention::by_head(const Tensor& x) const {
  const int64_t rows = x.size(2) / key_heads * x.size(1);
  return reshaped(converted(swap_heads(x), product_dtype), {x.size(0), key_heads, rows, x.size(3)});
}

Tensor PlainAttention::product(const Tensor& a, const Tensor& b) const {
  Tensor result = empty_like(a, {a.size(0), key_heads, a.size(2), b.size(3)}, product_dtype);
  multiply_matrices(converted(a, product_dtype), converted(b, product_dtype), result);
  return result;
}

void PlainAttention::store_product(const Tensor& a, const Tensor& b, const Tensor& by_token) const {
  const Tensor target = swap_heads(by_token);
  copy_into(target, reshaped(product(a, b), target.shape()));
}

void fused_attention(const Tensor& query, const Tensor& key, const Tensor& value,
                     const std::optional<Tensor>& attn_mask, bool is_causal, double scale,
                     Tensor* out) {
  const auto lead = is_causal ? std::optional<int64_t>(0) : std::nullopt;
  attend({query, key, value, attn_mask, lead, scale}, *out);
}

void fused_attention_from_end(const Tensor& query, const Tensor& key, const Tensor& value,
                              const std::optional<Tensor>& attn_mask, double scale, Tensor* out) {
  attend({query, key, value, attn_mask, key.size(1) - query.size(1), scale}, *out);
}

}  // namespace oarlock::npu
