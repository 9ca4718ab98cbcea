// Attention, with dropout of its weights.
#include "cc/composite/attention.h"

#include "cc/infer_meta/attention.h"
#include "cc/ops/fused_api.h"

namespace oarlock::composite {

Tensor scaled_dot_product_attention(const Tensor& query, const Tensor& key, const Tensor& value,
                                    const std::optional<Tensor>& attn_mask, const Scalar& dropout_p,
                                    bool is_causal, bool training, const std::string& backend,
                                    const std::vector<Scalar>& scale, bool enable_gqa,
                                    bool causal_from_end) {
  if (query.rank() == 3) {
    const Tensor out = composite::scaled_dot_product_attention(
        unsqueeze(query, {0}), unsqueeze(key, {0}), unsqueeze(value, {0}), attn_mask, dropout_p,
        is_causal, training, backend, scale, enable_gqa, causal_from_end);
    return squeeze(out, {0});
  }
  const double chance = value_or(dropout_p, 0);
  OARLOCK_CHECK(chance >= 0 && chance <= 1, ValueError, "dropout_p must be between 0 and 1, got ",
                dropout_p);
  OARLOCK_CHECK(is_causal || !causal_from_end, ValueError, "causal_from_end needs is_causal");
  check_attention_inputs(query.meta(), key.meta(), value.meta());
  const int64_t heads = query.size(2);
  OARLOCK_CHECK(enable_gqa || dims_agree(heads, key.size(2)), ValueError,
                "without enable_gqa, key must have the ", heads, " heads of query, got ",
                key.size(2));
  const double factor = value_or(given_or("scale", scale, NAN), NAN);
  if (!training || chance == 0) {
    return causal_from_end ? fused_attention_from_end(query, key, value, attn_mask, factor)
                           : fused_attention(query, key, value, attn_mask, is_causal, factor);
  }
  std::optional<int64_t> lead;
  const bool knows_lengths = is_known(Shape{query.size(1), key.size(1)});
  if (is_causal) lead = causal_from_end && knows_lengths ? key.size(1) - query.size(1) : 0;
  const Tensor scores = matmul(by_head(query, heads), by_head(key, heads), false, true);
  const Tensor weights =
      attention_weights(scores * scale_or_default(factor, query), attn_mask, lead);
  return with_dtype(swap_heads(matmul(dropout(weights, chance), by_head(value, heads))),
                    query.dtype());
}

}  // namespace oarlock::composite
