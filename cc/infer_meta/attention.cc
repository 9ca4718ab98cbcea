#include "cc/infer_meta/attention.h"

#include "cc/infer_meta/common.h"

namespace oarlock {

void check_attention_inputs(const TensorMeta& query, const TensorMeta& key,
                            const TensorMeta& value) {
  check_rank_is("query", query, 4);
  check_rank_is("key", key, 4);
  check_rank_is("value", value, 4);
  const int64_t batch = query.shape[0];
  const int64_t heads = query.shape[2];
  const int64_t key_heads = key.shape[2];
  OARLOCK_CHECK(
      dims_agree(heads, key_heads) || (key_heads > 0 && heads > 0 && heads % key_heads == 0),
      ValueError, "the heads of key must divide those of query, got the shapes ", key.shape,
      " and ", query.shape);
  check_shape_is("key", key, {batch, key.shape[1], key_heads, query.shape[3]});
  check_shape_is("value", value, {batch, key.shape[1], key_heads, value.shape[3]});
}

void FusedAttentionInferMeta(const TensorMeta& query, const TensorMeta& key,
                             const TensorMeta& value, const TensorMeta* attn_mask, bool, double,
                             TensorMeta* out) {
  check_dtype_is("key", key.dtype, query.dtype);
  check_dtype_is("value", value.dtype, query.dtype);
  check_attention_inputs(query, key, value);
  const int64_t batch = query.shape[0];
  const int64_t heads = query.shape[2];
  if (attn_mask != nullptr) {
    OARLOCK_CHECK(attn_mask->dtype == DType::BOOL || attn_mask->dtype == query.dtype, TypeError,
                  "attn_mask must be bool or ", query.dtype, ", got ", attn_mask->dtype);
    check_broadcasts_to("attn_mask", attn_mask->shape,
                        {batch, heads, query.shape[1], key.shape[1]});
  }
  *out = {{batch, query.shape[1], heads, value.shape[3]}, query.dtype};
}

}  // namespace oarlock
