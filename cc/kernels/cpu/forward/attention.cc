#include "cc/kernels/cpu/common/attention.h"

#include <algorithm>

#include "cc/core/copy.h"
#include "cc/kernels/cpu/common/gemm.h"
#include "cc/kernels/cpu/common/layouts.h"
#include "cc/kernels/cpu/common/widening.h"

namespace oarlock::cpu {
namespace {

void attend(const Tensor& query, const Tensor& key, const Tensor& value,
            const std::optional<Tensor>& attn_mask, Causal causal, double scale, Tensor* out) {
  if (out->numel() == 0 || value.numel() == 0) return fill_with(*out, 0);
  if (is_narrow(query.dtype())) {
    for (HeadGroups group(query, key); group.next();) {
      const Tensor part = group.part(*out);
      Tensor wide = Tensor::empty(part.shape(), compute_dtype(part.dtype()));
      attend(widened(group.part(query)), widened(group.part(key)), widened(group.part(value)),
             widened_mask(group, attn_mask), causal, scale, &wide);
      copy_into(part, wide);
    }
    return;
  }
  visit_dtype<float, double>(query.dtype(), [&]<class T>() {
    const Attention<T> attention(query, key, attn_mask, causal, scale);
    const int64_t block = std::min(attention.queries(), attention.kBlock);
    const int64_t blocks = divide_up(attention.queries(), block);
    const int64_t size = value.size(3);
    parallel_for(attention.heads() * blocks, attention.grain(block),
                 [&](int64_t begin, int64_t end) {
                   const Tensor scratch = Tensor::empty({block, attention.keys()}, query.dtype());
                   T* weights = scratch.data<T>();
                   for (int64_t task = begin; task < end; ++task) {
                     const int64_t head = task / blocks;
                     const int64_t first = task % blocks * block;
                     const int64_t rows = std::min(block, attention.queries() - first);
                     const int64_t width = attention.visible_keys(first + rows);
                     attention.weigh(head, first, rows, weights);
                     gemm_tile<T>({rows,
                                   size,
                                   width,
                                   {weights, width, 1},
                                   attention.rows_of(value, attention.key_head(head)),
                                   attention.start_of(*out, head, first),
                                   out->strides()[1]},
                                  {0, 0, rows, size});
                   }
                 });
  });
}

}  // namespace

void fused_attention(const Tensor& query, const Tensor& key, const Tensor& value,
                     const std::optional<Tensor>& attn_mask, bool is_causal, double scale,
                     Tensor* out) {
  attend(query, key, value, attn_mask, causal_if(is_causal), scale, out);
}

void fused_attention_from_end(const Tensor& query, const Tensor& key, const Tensor& value,
                              const std::optional<Tensor>& attn_mask, double scale, Tensor* out) {
  attend(query, key, value, attn_mask, Causal::kFromEnd, scale, out);
}

}  // namespace oarlock::cpu
