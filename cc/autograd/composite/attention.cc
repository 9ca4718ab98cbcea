// The gradient of attention. Unlike the kernel, it holds all the scores at once.
#include "cc/composite/attention.h"

#include "cc/autograd/composite/rules.h"

namespace oarlock::composite {
namespace {

// The adjoint of `by_head`.
Tensor by_token(const Tensor& input, Tensor x) {
  const int64_t heads = input.size(2);
  if (x.size(1) != heads) {
    x = sum(reshape(x, {x.size(0), heads, x.size(1) / heads, x.size(2), x.size(3)}), {2});
  }
  return with_dtype_of(input, swap_heads(x));
}

void attention_grad(const Tensor& query, const Tensor& key, const Tensor& value,
                    const std::optional<Tensor>& attn_mask, const Tensor& out_grad,
                    std::optional<int64_t> lead, double scale, Tensor* query_grad, Tensor* key_grad,
                    Tensor* value_grad, Tensor* attn_mask_grad) {
  scale = scale_or_default(scale, query);
  const int64_t heads = query.size(2);
  const Tensor queries = by_head(query, heads) * scale;
  const Tensor keys = by_head(key, heads);
  const Tensor g = by_head(out_grad, heads);
  const Tensor weights = attention_weights(matmul(queries, keys, false, true), attn_mask, lead);
  if (value_grad) *value_grad = by_token(value, matmul(weights, g, true));
  if (!query_grad && !key_grad && !attn_mask_grad) return;

  const Tensor scores_grad =
      oarlock::softmax_grad(weights, matmul(g, by_head(value, heads), false, true), -1);
  if (query_grad) *query_grad = by_token(query, matmul(scores_grad, keys) * scale);
  if (key_grad) *key_grad = by_token(key, matmul(scores_grad, queries, true));
  if (attn_mask_grad && attn_mask && is_floating(attn_mask->dtype())) {
    *attn_mask_grad = with_dtype_of(query, summed_to(scores_grad, attn_mask->shape()));
  }
}

}  // namespace

void fused_attention_grad(const Tensor& query, const Tensor& key, const Tensor& value,
                          const std::optional<Tensor>& attn_mask, const Tensor& out_grad,
                          bool is_causal, double scale, Tensor* query_grad, Tensor* key_grad,
                          Tensor* value_grad, Tensor* attn_mask_grad) {
  attention_grad(query, key, value, attn_mask, out_grad,
                 is_causal ? std::optional<int64_t>(0) : std::nullopt, scale, query_grad, key_grad,
                 value_grad, attn_mask_grad);
}

void fused_attention_from_end_grad(const Tensor& query, const Tensor& key, const Tensor& value,
                                   const std::optional<Tensor>& attn_mask, const Tensor& out_grad,
                                   double scale, Tensor* query_grad, Tensor* key_grad,
                                   Tensor* value_grad, Tensor* attn_mask_grad) {
  attention_grad(query, key, value, attn_mask, out_grad, key.size(1) - query.size(1), scale,
                 query_grad, key_grad, value_grad, attn_mask_grad);
}

}  // namespace oarlock::composite
