#include "cc/kernels/cpu/common/attention.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "cc/core/copy.h"
#include "cc/core/host_copy.h"
#include "cc/kernels/cpu/common/gemm.h"
#include "cc/kernels/cpu/common/views.h"
#include "cc/kernels/cpu/common/widening.h"
#include "cc/kernels/cpu/simd/normalization_rows.h"
#include "cc/kernels/cpu/simd/span_loop.h"

namespace oarlock::cpu {
namespace {

template <class T>
constexpr T kBlocked = -std::numeric_limits<T>::infinity();

template <class T>
Tensor additive(const Tensor& mask) {
  const Tensor dense = contiguous(mask);
  if (mask.dtype() != DType::BOOL) return dense;
  Tensor result = Tensor::empty(mask.shape(), dtype_of<T>);
  std::transform(dense.data<bool>(), dense.data<bool>() + mask.numel(), result.data<T>(),
                 [](bool allowed) { return allowed ? T{0} : kBlocked<T>; });
  return result;
}

Boxes boxes_of_key_heads(const Tensor& query, const Tensor& key) {
  constexpr AxisSet kBatchAndHeads = AxisSet{1} << 0 | AxisSet{1} << 2;
  const int64_t queries = query.size(1) * query.size(2) / std::max<int64_t>(key.size(2), 1);
  const int64_t length = std::max(queries, key.size(1));
  const int64_t size = std::max<int64_t>(query.size(3), 1);
  return Boxes({query.size(0), length, key.size(2), size}, kBatchAndHeads,
               std::max<int64_t>(length * size * num_threads(), 1 << 17));
}

}  // namespace

template <class T>
Attention<T>::Attention(const Tensor& query, const Tensor& key, const std::optional<Tensor>& mask,
                        Causal causal, double scale)
    : query_(query), key_(key) {
  lead_ = causal == Causal::kNo ? keys() : causal == Causal::kFromEnd ? keys() - queries() : 0;
  const auto size = static_cast<double>(std::max<int64_t>(query.size(3), 1));
  scale_ = static_cast<T>(std::isnan(scale) ? 1 / std::sqrt(size) : scale);
  if (mask)
    mask_ = additive<T>(*mask).broadcast_to({query.size(0), query.size(2), queries(), keys()});
}

template <class T>
int64_t Attention<T>::grain(int64_t rows) const {
  return kGemmGrain / 4 / std::max<int64_t>(rows, 8) / (keys() + 1) / (query_.size(3) + 1);
}

template <class T>
void Attention<T>::weigh(int64_t head, int64_t first, int64_t rows, T* weights) const {
  const int64_t width = visible_keys(first + rows);
  gemm_tile<T>({rows, width, query_.size(3), rows_of(query_, head, first),
                rows_of(key_, key_head(head)).transposed(), weights, width},
               {0, 0, rows, width});

  const T zero = 0;
  const T bias_after_scale = 1;
  const void* inputs[] = {weights, &scale_, &zero, &bias_after_scale};
  unsigned repeated = 0b1110;
  int64_t mask_row_stride = 0;
  if (mask_.defined()) {
    mask_row_stride = mask_.strides()[2];
    inputs[2] = mask_of(head, first);
    if (mask_.strides()[3] != 0) repeated = 0b1010;
  }

  const SpanLoop scale_and_mask = span_loop<Loop::scale>(dtype_of<T>);
  const auto softmax = OARLOCK_SIMD(softmax_row, T);
  for (int64_t r = 0; r < rows; ++r) {
    T* row = weights + r * width;
    int64_t length = visible_keys(first + r + 1);
    inputs[0] = row;
    scale_and_mask(inputs, repeated, row, length);
    inputs[2] = static_cast<const T*>(inputs[2]) + mask_row_stride;
    if (std::all_of(row, row + length, [](T score) { return score == kBlocked<T>; })) length = 0;
    softmax(row, length, row);
    std::fill(row + length, row + width, T{0});
  }
}

template <class T>
void Attention<T>::weigh_in_columns(int64_t head, int64_t first, int64_t count, T* weights,
                                    T* scratch) const {
  const int64_t width = visible_keys(first + count), size = query_.size(3);
  const Matrix<T> queries = as_columns(query_, head, first, count, scratch);
  const void* inputs[] = {scratch, &scale_};
  constexpr unsigned kScaleRepeats = 1u << 1;
  span_loop<Loop::multiply>(dtype_of<T>)(inputs, kScaleRepeats, scratch, size * count);
  if (mask_.defined()) {
    const Shape& strides = mask_.strides();
    oarlock::detail::copy_block(weights, {dtype_of<T>, count}, mask_of(head, first),
                                {dtype_of<T>, strides[3], strides[2]}, width, count);
  }
  gemm_tile<T>(
      {width, count, size, rows_of(key_, key_head(head)), queries, weights, count, mask_.defined()},
      {0, 0, width, count});
  for (int64_t key = visible_keys(first + 1); key < width; ++key) {
    std::fill_n(weights + key * count, key - lead_ - first, kBlocked<T>);
  }
  OARLOCK_SIMD(softmax_columns, T)(weights, width, count);
}

template <class T>
Matrix<T> Attention<T>::as_columns(const Tensor& x, int64_t head, int64_t first, int64_t count,
                                   T* columns) {
  const Matrix<T> rows = rows_of(x, head, first);
  oarlock::detail::copy_block(columns, {dtype_of<T>, count}, rows.data,
                              {dtype_of<T>, rows.col_stride, rows.row_stride}, x.size(3), count);
  return {columns, count, 1};
}

template <class T>
const T* Attention<T>::mask_of(int64_t head, int64_t first) const {
  const Shape& strides = mask_.strides();
  const int64_t per_sample = query_.size(2);
  return mask_.data<T>() + head / per_sample * strides[0] + head % per_sample * strides[1] +
         first * strides[2];
}

template class Attention<float>;
template class Attention<double>;

HeadGroups::HeadGroups(const Tensor& query, const Tensor& key)
    : boxes_(boxes_of_key_heads(query, key)), key_heads_(key.size(2)) {}

Tensor HeadGroups::part(const Tensor& x) const {
  const Tensor samples = x.size(0) == 1 ? x : narrow(x, 0, boxes_.start(0), boxes_.size(0));
  if (x.size(2) <= 1) return samples;
  const int64_t share = x.size(2) / key_heads_;
  return narrow(samples, 2, boxes_.start(2) * share, boxes_.size(2) * share);
}

Tensor part_of_mask(const HeadGroups& group, const Tensor& mask) {
  Shape shape(4 - mask.rank(), 1);
  shape.append(mask.shape().begin(), mask.shape().end());
  const IntArray swap_heads_and_queries{0, 2, 1, 3};
  return permuted(group.part(permuted(mask.broadcast_to(shape), swap_heads_and_queries)),
                  swap_heads_and_queries);
}

std::optional<Tensor> widened_mask(const HeadGroups& group, const std::optional<Tensor>& mask) {
  if (!mask) return std::nullopt;
  const Tensor part = part_of_mask(group, *mask);
  return part.dtype() == DType::BOOL ? part : widened(part);
}

}  // namespace oarlock::cpu
