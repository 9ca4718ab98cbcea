#include "cc/kernels/cpu/common/attention.h"

#include <algorithm>

#include "cc/core/copy.h"
#include "cc/core/host_copy.h"
#include "cc/kernels/cpu/backward/simd/gradient_loops.h"
#include "cc/kernels/cpu/backward/sum_to.h"
#include "cc/kernels/cpu/common/gemm.h"
#include "cc/kernels/cpu/common/reduce.h"
#include "cc/kernels/cpu/common/widening.h"

namespace oarlock::cpu {
namespace {

// The arguments, and the gradients that are wanted.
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

// The first `rows` rows of one head of a gradient get a b, or have it added, where b has k rows.
template <class T>
void multiply_into(const Tensor* grad, int64_t head, int64_t first, int64_t rows, int64_t k,
                   Matrix<T> a, Matrix<T> b, bool accumulate) {
  if (grad == nullptr) return;
  const int64_t size = grad->size(3);
  gemm_tile<T>({rows, size, k, a, b, Attention<T>::start_of(*grad, head, first), grad->strides()[1],
                accumulate},
               {0, 0, rows, size});
}

// `scratch` has room for two blocks of scores, with a column for each query, and one of queries.
template <class T>
void add_block(const Attention<T>& attention, const AttentionGrads& all, int64_t head,
               int64_t first, T* scratch) {
  const int64_t count = std::min(attention.block(), attention.queries() - first);
  const int64_t width = attention.visible_keys(first + count);
  const int64_t key_head = attention.key_head(head);
  T* const weights = scratch;
  T* const slopes = weights + width * count;
  T* const columns = slopes + width * count;

  attention.weigh_in_columns(head, first, count, weights, columns);
  multiply_into<T>(all.value_grad, key_head, 0, width, count, {weights, count, 1},
                   attention.rows_of(all.out_grad, head, first), /*accumulate=*/true);
  if (!all.query_grad && !all.key_grad && !all.scores_grad) return;

  gemm_tile<T>({width, count, all.value.size(3), attention.rows_of(all.value, key_head),
                attention.as_columns(all.out_grad, head, first, count, columns), slopes, count},
               {0, 0, width, count});
  const T scale = attention.scale();
  OARLOCK_SIMD(softmax_grad_columns, T)(weights, slopes, width, count, all.scores_grad ? 1 : scale);
  if (all.scores_grad) {
    const int64_t start = (head * attention.queries() + first) * attention.keys();
    oarlock::detail::copy_block(all.scores_grad->data<T>() + start, {dtype_of<T>, attention.keys()},
                                slopes, {dtype_of<T>, 1, count}, count, width);
    std::for_each_n(slopes, width * count, [&](T& slope) { slope *= scale; });
  }
  multiply_into<T>(all.query_grad, head, first, count, width, {slopes, 1, count},
                   attention.rows_of(all.key, key_head), /*accumulate=*/false);
  multiply_into<T>(all.key_grad, key_head, 0, width, count, {slopes, count, 1},
                   attention.rows_of(all.query, head, first), /*accumulate=*/true);
}

// The heads that share a key head add to one gradient, so one thread takes them all.
template <class T>
void differentiate_key_head(const Attention<T>& attention, const AttentionGrads& all,
                            int64_t key_head, T* scratch) {
  for (const Tensor* grad : {all.key_grad, all.value_grad}) {  // A product of nothing is zero.
    multiply_into<T>(grad, key_head, 0, attention.keys(), /*k=*/0, {}, {}, /*accumulate=*/false);
  }
  const int64_t share = attention.heads_per_key_head();
  for (int64_t head = key_head * share; head < (key_head + 1) * share; ++head) {
    for (int64_t first = 0; first < attention.queries(); first += attention.block()) {
      add_block(attention, all, head, first, scratch);
    }
  }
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
  if (all.scores_grad) fill_with(scores_grad, 0);
  visit_dtype<float, double>(query.dtype(), [&]<class T>() {
    if (out_grad.numel() == 0 || value.numel() == 0) {
      for (const Tensor* grad : {query_grad, key_grad, value_grad}) {
        if (grad != nullptr) fill_with(*grad, 0);
      }
      return;
    }
    const Attention<T> attention(query, key, attn_mask, causal, scale);
    const int64_t share = attention.heads_per_key_head();
    const int64_t scratch_rows = 2 * attention.keys() + std::max(query.size(3), value.size(3));
    parallel_for(attention.heads() / share, attention.grain(attention.queries() * share),
                 [&](int64_t begin, int64_t end) {
                   const Tensor scratch =
                       Tensor::empty({scratch_rows, attention.block()}, dtype_of<T>);
                   for (int64_t key_head = begin; key_head < end; ++key_head) {
                     differentiate_key_head(attention, all, key_head, scratch.data<T>());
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
