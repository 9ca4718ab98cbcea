// Attention, with dropout of its weights.
#include <algorithm>

#include "cc/composite/common.h"
#include "cc/ops/fused_api.h"

namespace oarlock::composite {
namespace {

// For inputs of shape [batch, heads, length, size]. A query that may see nothing gets zeros.
Tensor weights_of(const Tensor& query, const Tensor& key, const std::optional<Tensor>& mask,
                  bool is_causal) {
  const double factor = 1 / std::sqrt(std::max<int64_t>(query.size(-1), 1));
  Tensor scores = scale(matmul(query, key, false, true), factor);
  if (mask) {
    scores =
        is_floating(mask->dtype()) ? scores + *mask : replaced(scores, equals(*mask, 0), -INFINITY);
  }
  if (is_causal) {
    const Tensor pairs = full({scores.size(-2), scores.size(-1)}, true, DType::BOOL, key.device());
    scores = replaced(scores, triu(pairs, 1), -INFINITY);
  }
  const Tensor sees_nothing = all(equals(scores, -INFINITY), {-1}, true);
  return replaced(softmax(replaced(scores, sees_nothing, 0)), sees_nothing, 0);
}

}  // namespace

Tensor scaled_dot_product_attention(const Tensor& query, const Tensor& key, const Tensor& value,
                                    const std::optional<Tensor>& attn_mask, const Scalar& dropout_p,
                                    bool is_causal, bool training) {
  const double chance = value_or(dropout_p, 0);
  OARLOCK_CHECK(chance >= 0 && chance <= 1, ValueError, "dropout_p must be between 0 and 1, got ",
                dropout_p);
  if (!training || chance == 0) return fused_attention(query, key, value, attn_mask, is_causal);
  const auto by_head = [](const Tensor& x) {
    return transpose(widened(x, x.dtype()), {0, 2, 1, 3});
  };
  const Tensor weights = weights_of(by_head(query), by_head(key), attn_mask, is_causal);
  const Tensor heads = matmul(dropout(weights, chance), by_head(value));
  return with_dtype(transpose(heads, {0, 2, 1, 3}), query.dtype());
}

}  // namespace oarlock::composite
