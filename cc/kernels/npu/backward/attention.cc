// Gradients of attention. The forward op keeps nothing, so each way starts by repeating it.

#include "cc/kernels/npu/forward/attention.h"

#include "cc/ops/backward_npu_kernels.h"

namespace oarlock::npu {
namespace {

struct AttentionGrads {
  Tensor* query;
  Tensor* key;
  Tensor* value;
  Tensor* mask;
};

bool flash_grad(const AttentionCall& call, const Tensor& out_grad, const AttentionGrads& grads) {
  const Tensor out = empty_like(out_grad);
  const std::optional<FlashAttention> flash = FlashAttention::attempt(call, out);
  // The operator computes all three.
  const auto or_scratch = [](const Tensor* grad, const Tensor& input) {
    return is_wanted(grad) ? *grad : empty_like(input);
  };
  const Tensor unused = empty_like(out, {0});
  return flash &&
         launch(aclnn::kFlashAttentionScoreGrad, call.query, call.key, call.value, out_grad, {}, {},
                {}, flash->blocked, flash->row_max, flash->row_sum, {}, out, std::nullopt,
                call.scale, 1.0, FlashAttention::kAllTokens, flash->tokens_after,
                call.query.size(2), FlashAttention::kLayout, flash->precision, flash->sparse_mode,
                or_scratch(grads.query, call.query), or_scratch(grads.key, call.key),
                or_scratch(grads.value, call.value), unused);
}

void attend_grad(const AttentionCall& call, const Tensor& out_grad, const AttentionGrads& grads) {
  if (call.value.numel() == 0) return zero({grads.query, grads.key, grads.value, grads.mask});
  if (flash_grad(call, out_grad, grads)) return zero({grads.mask});
  const PlainAttention plain(call);
  const Tensor grad = plain.by_head(out_grad);
  if (is_wanted(grads.value)) plain.store_product(transposed(plain.weights), grad, *grads.value);
  Tensor scores_grad = empty_like(plain.weights);
  softmax_grad(plain.weights, widened(plain.product(grad, transposed(plain.by_head(call.value)))),
               -1, &scores_grad);
  if (is_wanted(grads.query))
    plain.store_product(scores_grad, plain.keys * call.scale, *grads.query);
  if (is_wanted(grads.key)) plain.store_product(transposed(scores_grad), plain.queries, *grads.key);
  if (!is_wanted(grads.mask)) return;
  const Shape pairs{out_grad.size(0), out_grad.size(2), out_grad.size(1), call.key.size(1)};
  sum_to(reshaped(scores_grad, pairs), *grads.mask);
}

}  // namespace

void fused_attention_grad(const Tensor& query, const Tensor& key, const Tensor& value,
                          const std::optional<Tensor>& attn_mask, const Tensor& out_grad,
                          bool is_causal, double scale, Tensor* query_grad, Tensor* key_grad,
                          Tensor* value_grad, Tensor* attn_mask_grad) {
  const auto lead = is_causal ? std::optional<int64_t>(0) : std::nullopt;
  attend_grad({query, key, or_zeros(value), attn_mask, lead, scale}, out_grad,
              {query_grad, key_grad, value_grad, attn_mask_grad});
}

void fused_attention_from_end_grad(const Tensor& query, const Tensor& key, const Tensor& value,
                                   const std::optional<Tensor>& attn_mask, const Tensor& out_grad,
                                   double scale, Tensor* query_grad, Tensor* key_grad,
                                   Tensor* value_grad, Tensor* attn_mask_grad) {
  attend_grad({query, key, or_zeros(value), attn_mask, key.size(1) - query.size(1), scale},
              out_grad, {query_grad, key_grad, value_grad, attn_mask_grad});
}

}  // namespace oarlock::npu
