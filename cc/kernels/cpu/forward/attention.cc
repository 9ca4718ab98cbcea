#include "cc/kernels/cpu/common/attention.h"

#include <algorithm>

#include "cc/core/copy.h"
#include "cc/kernels/cpu/common/gemm.h"
#include "cc/kernels/cpu/common/layouts.h"
#include "cc/kernels/cpu/common/widening.h"

namespace oarlock::cpu {
namespace {

constexpr int64_t kFewestColumns = 8;

template <class T>
void attend_to_block(const Attention<T>& attention, const Tensor& value, const Tensor& out,
                     int64_t head, int64_t first, T* scratch) {
  const int64_t count = std::min(attention.block(), attention.queries() - first);
  const int64_t width = attention.visible_keys(first + count), size = value.size(3);
  Matrix<T> weights{scratch, width, 1};
  if (count < kFewestColumns) {
    attention.weigh(head, first, count, scratch);
  } else {
    attention.weigh_in_columns(head, first, count, scratch, scratch + width * count);
    weights = {scratch, 1, count};
  }
  gemm_tile<T>({count, size, width, weights, attention.rows_of(value, attention.key_head(head)),
                attention.start_of(out, head, first), out.strides()[1]},
               {0, 0, count, size});
}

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
    const int64_t block = attention.block(), blocks = divide_up(attention.queries(), block);
    const auto attend_to_blocks = [&](int64_t begin, int64_t end) {
      const Tensor scratch =
          Tensor::empty({attention.keys() + query.size(3), block}, query.dtype());
      for (int64_t task = begin; task < end; ++task) {
        attend_to_block(attention, value, *out, task / blocks, task % blocks * block,
                        scratch.data<T>());
      }
    };
    // Little work repays sharing, since each thread has just computed the inputs of its own heads.
    parallel_for(attention.heads() * blocks, attention.grain(block) / 4, attend_to_blocks);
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
