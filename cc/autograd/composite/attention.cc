// The gradient of attention. Unlike the kernel, it holds all the scores at once.
#include <algorithm>
#include <cmath>
#include <limits>

#include "cc/autograd/composite/rules.h"

namespace oarlock::composite {
namespace {

constexpr double kBlocked = -std::numeric_limits<double>::infinity();

// Between [batch, length, heads, size] and [batch, heads, length, size].
Tensor swap_heads(const Tensor& x) { return transpose(x, {0, 2, 1, 3}); }

Tensor attention_weights(Tensor scores, const std::optional<Tensor>& mask, bool is_causal) {
  const Tensor blocked = number(kBlocked, scores);
  if (mask) scores = mask->dtype() == DType::BOOL ? where(*mask, scores, blocked) : scores + *mask;
  if (is_causal) {
    const Tensor every = full({scores.size(2), scores.size(3)}, true, DType::BOOL, scores.device());
    scores = where(tril(every), scores, blocked);
  }
  const Tensor sees_nothing = all(equal(scores, blocked), {-1}, true);
  return zero_where(sees_nothing, softmax(zero_where(sees_nothing, scores), -1));
}

}  // namespace

void fused_attention_grad(const Tensor& query, const Tensor& key, const Tensor& value,
                          const std::optional<Tensor>& attn_mask, const Tensor& out_grad,
                          bool is_causal, double scale, Tensor* query_grad, Tensor* key_grad,
                          Tensor* value_grad, Tensor* attn_mask_grad) {
  const auto by_head = [](const Tensor& x) { return swap_heads(at_working_precision(x)); };
  const auto by_token = [&](const Tensor& x) { return with_dtype_of(query, swap_heads(x)); };
  if (std::isnan(scale)) scale = 1 / std::sqrt(std::max<int64_t>(query.size(3), 1));
  const Tensor queries = by_head(query) * scale;
  const Tensor keys = by_head(key);
  const Tensor g = by_head(out_grad);
  const Tensor weights =
      attention_weights(matmul(queries, keys, false, true), attn_mask, is_causal);
  if (value_grad) *value_grad = by_token(matmul(weights, g, true));
  if (!query_grad && !key_grad && !attn_mask_grad) return;

  const Tensor scores_grad =
      oarlock::softmax_grad(weights, matmul(g, by_head(value), false, true), -1);
  if (query_grad) *query_grad = by_token(matmul(scores_grad, keys) * scale);
  if (key_grad) *key_grad = by_token(matmul(scores_grad, queries, true));
  if (attn_mask_grad && attn_mask && is_floating(attn_mask->dtype())) {
    *attn_mask_grad = with_dtype_of(query, summed_to(scores_grad, attn_mask->shape()));
  }
}

}  // namespace oarlock::composite
