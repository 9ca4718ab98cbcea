#include "cc/kernels/cpu/common/attention.h"

#include <algorithm>

#include "cc/core/copy.h"
#include "cc/kernels/cpu/backward/simd/gradient_loops.h"
#include "cc/kernels/cpu/backward/sum_to.h"
#include "cc/kernels/cpu/common/gemm.h"
#include "cc/kernels/cpu/common/reduce.h"
#include "cc/kernels/cpu/common/widening.h"

namespace oarlock::cpu {
namespace {

// The arguments, and the gradients that are wanted, which start from zero.
struct AttentionGrads {
  const Tensor& query;
  const Tensor& key;
  const Tensor& value;
  const Tensor& out_grad;
  const Tensor* query_grad;
  const Tensor* key_grad;
  const Tensor* value_grad;
  const Tensor* scores_grad;  // [batch, heads, queries, keys]
};

// `weights` and `slopes` are scratch space for a block of scores.
template <class T>
void add_block(const Attention<T>& attention, const AttentionGrads& all, int64_t head,
               int64_t first, T* weights, T* slopes) {
  const int64_t rows = std::min(attention.kBlock, attention.queries() - first);
  const int64_t width = attention.visible_keys(first + rows);
  const int64_t key_head = attention.key_head(head);
  const auto add_product = [&](const Tensor* grad, int64_t own_head, int64_t first_row, int64_t m,
                               int64_t k, Matrix<T> a, Matrix<T> b) {
    if (grad == nullptr) return;
    const int64_t n = grad->size(3);
    gemm_tile<T>(
        {m, n, k, a, b, attention.start_of(*grad, own_head, first_row), grad->strides()[1], true},
        {0, 0, m, n});
  };

  attention.weigh(head, first, rows, weights);
  const Matrix<T> g = attention.rows_of(all.out_grad, head, first);
  add_product(all.value_grad, key_head, 0, width, rows, {weights, 1, width}, g);
  if (!all.query_grad && !all.key_grad && !all.scores_grad) return;

  gemm_tile<T>({rows, width, all.value.size(3), g,
                attention.rows_of(all.value, key_head).transposed(), slopes, width},
               {0, 0, rows, width});
  const auto softmax_grad = OARLOCK_SIMD(softmax_grad_row, T);
  for (int64_t r = 0; r < rows; ++r) {
    T* row = slopes + r * width;
    softmax_grad(weights + r * width, row, width, row);
    if (all.scores_grad == nullptr) continue;
    const int64_t start = (head * attention.queries() + first + r) * attention.keys();
    std::copy_n(row, width, all.scores_grad->data<T>() + start);
  }
  const T scale = attention.scale();
  const void* inputs[] = {slopes, &scale};
  span_loop<Loop::multiply>(dtype_of<T>)(inputs, 0b10, slopes, rows * width);

  add_product(all.query_grad, head, first, rows, width, {slopes, width, 1},
              attention.rows_of(all.key, key_head));
  add_product(all.key_grad, key_head, 0, width, rows, {slopes, 1, width},
              attention.rows_of(all.query, head, first));
}

void attention_grad(const Tensor& query, const Tensor& key, const Tensor& value,
                    const std::optional<Tensor>& attn_mask, const Tensor& out_grad, Causal causal,
                    double scale, Tensor* query_grad, Tensor* key_grad, Tensor* value_grad,
                    Tensor* attn_mask_grad) {
  Tensor scores_grad;
  if (attn_mask_grad != nullptr && attn_mask_grad->defined()) {
    scores_grad =
        Tensor::empty({query.size(0), query.size(2), query.size(1), key.size(1)}, query.dtype());
  }
  const AttentionGrads all{
      query,      key,      value,      out_grad,
      query_grad, key_grad, value_grad, scores_grad.defined() ? &scores_grad : nullptr};
  for (const Tensor* grad : {all.query_grad, all.key_grad, all.value_grad, all.scores_grad}) {
    if (grad != nullptr) fill_with(*grad, 0);
  }
  visit_dtype<float, double>(query.dtype(), [&]<class T>() {
    if (out_grad.numel() == 0 || value.numel() == 0) return;
    const Attention<T> attention(query, key, attn_mask, causal, scale);
    const int64_t block = std::min(attention.kBlock, attention.queries());
    // The heads that share a key head add to one gradient, so one thread takes them all.
    const int64_t share = attention.heads_per_key_head();
    parallel_for(attention.heads() / share, attention.grain(attention.queries() * share),
                 [&](int64_t begin, int64_t end) {
                   const Tensor weights = Tensor::empty({block, attention.keys()}, query.dtype());
                   const Tensor slopes = Tensor::empty(weights.shape(), query.dtype());
                   for (int64_t head = begin * share; head < end * share; ++head) {
                     for (int64_t first = 0; first < attention.queries(); first += block) {
                       add_block(attention, all, head, first, weights.data<T>(), slopes.data<T>());
                     }
                   }
                 });
  });
  if (scores_grad.defined()) sum_to(scores_grad, attn_mask_grad);
}

void attention_grad_of_any_dtype(const Tensor& query, const Tensor& key, const Tensor& value,
                                 const std::optional<Tensor>& attn_mask, const Tensor& out_grad,
                                 Causal causal, double scale, Tensor* query_grad, Tensor* key_grad,
                                 Tensor* value_grad, Tensor* attn_mask_grad) {
  if (!is_narrow(query.dtype())) {
    return attention_grad(query, key, value, attn_mask, out_grad, causal, scale, query_grad,
                          key_grad, value_grad, attn_mask_grad);
  }
  const DType dtype = compute_dtype(query.dtype());
  Tensor mask_sums;
  if (attn_mask_grad != nullptr && attn_mask_grad->defined()) {
    mask_sums = Tensor::empty(attn_mask_grad->shape(), dtype);
    fill_with(mask_sums, 0);
  }
  for (HeadGroups group(query, key); group.next();) {
    const auto part_of = [&](const Tensor* grad) { return grad ? group.part(*grad) : Tensor(); };
    const Tensor parts[] = {part_of(query_grad), part_of(key_grad), part_of(value_grad)};
    const Tensor mask_part = mask_sums.defined() ? part_of_mask(group, mask_sums) : Tensor();
    const auto room_for = [&](const Tensor& part, Tensor& wide) {
      if (part.defined()) wide = Tensor::empty(part.shape(), dtype);
      return part.defined() ? &wide : nullptr;
    };
    Tensor wide[std::size(parts)];
    Tensor wide_mask;
    const Tensor values = group.part(value);
    attention_grad(widened(group.part(query)), widened(group.part(key)),
                   values.is_placeholder() ? values : widened(values),
                   widened_mask(group, attn_mask), widened(group.part(out_grad)), causal, scale,
                   room_for(parts[0], wide[0]), room_for(parts[1], wide[1]),
                   room_for(parts[2], wide[2]), room_for(mask_part, wide_mask));
    for (size_t i = 0; i < std::size(parts); ++i) {
      if (parts[i].defined()) copy_into(parts[i], wide[i]);
    }
    if (mask_part.defined()) combine_into<Loop::add>(mask_part, wide_mask);
  }
  if (mask_sums.defined()) copy_into(*attn_mask_grad, mask_sums);
}

}  // namespace

void fused_attention_grad(const Tensor& query, const Tensor& key, const Tensor& value,
                          const std::optional<Tensor>& attn_mask, const Tensor& out_grad,
                          bool is_causal, double scale, Tensor* query_grad, Tensor* key_grad,
                          Tensor* value_grad, Tensor* attn_mask_grad) {
  attention_grad_of_any_dtype(query, key, value, attn_mask, out_grad, causal_if(is_causal), scale,
                              query_grad, key_grad, value_grad, attn_mask_grad);
}

void fused_attention_from_end_grad(const Tensor& query, const Tensor& key, const Tensor& value,
                                   const std::optional<Tensor>& attn_mask, const Tensor& out_grad,
                                   double scale, Tensor* query_grad, Tensor* key_grad,
                                   Tensor* value_grad, Tensor* attn_mask_grad) {
  attention_grad_of_any_dtype(query, key, value, attn_mask, out_grad, Causal::kFromEnd, scale,
                              query_grad, key_grad, value_grad, attn_mask_grad);
}

}  // namespace oarlock::cpu
