// Attention, by the flash operator where that applies and by products and a softmax elsewhere.
#pragma once

#include <optional>

#include "cc/kernels/npu/forward/arithmetic.h"

namespace oarlock::npu {

// Inputs are [batch, length, heads, size]. With a `lead`, query i sees keys 0 to i + lead.
struct AttentionCall {
  AttentionCall(const Tensor& query, const Tensor& key, const Tensor& value,
                const std::optional<Tensor>& mask, std::optional<int64_t> lead, double scale);

  Tensor query;
  Tensor key;
  Tensor value;
  std::optional<Tensor> mask;
  std::optional<int64_t> lead;  // Absent if it would hide no key.
  double scale;
};

// One call of FlashAttentionScore, with what its gradient takes from it.
struct FlashAttention {
  static constexpr const char* kLayout = "BSND";
  static constexpr int64_t kAllTokens = INT32_MAX;

  // Absent, having written nothing, if the chip or the arguments do not suit the operator.
  static std::optional<FlashAttention> attempt(const AttentionCall& call, const Tensor& out);

  Tensor blocked;  // Undefined if every query sees every key.
  int64_t tokens_after = kAllTokens;
  int64_t precision = 0;
  int64_t sparse_mode = 0;
  Tensor row_max;
  Tensor row_sum;
};

// The other way holds all the weights at once. Its tensors are [batch, key heads, rows, size], in
// which the query heads that share a key head follow one another.
struct PlainAttention {
  explicit PlainAttention(const AttentionCall& call);

  Tensor by_head(const Tensor& by_token) const;
  // Writes a @ b to a tensor of shape [batch, length, heads, size].
  void store_product(const Tensor& a, const Tensor& b, const Tensor& by_token) const;
  Tensor product(const Tensor& a, const Tensor& b) const;

  int64_t key_heads;
  DType product_dtype;
  Tensor queries;  // Scaled.
  Tensor keys;
  Tensor weights;  // In float32.
};

}  // namespace oarlock::npu
