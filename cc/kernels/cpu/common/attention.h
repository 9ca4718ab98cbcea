// The attention weights of one head, a block of queries at a time, so that they stay in the cache
// and never exist all at once. The gradient computes them again.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>

#include "cc/core/tensor.h"
#include "cc/kernels/cpu/common/boxes.h"
#include "cc/kernels/cpu/simd/small_gemm.h"

namespace oarlock::cpu {

// Which key a causal mask lines the queries up with: the first with the first, or the last with the
// last.
enum class Causal : uint8_t { kNo, kFromStart, kFromEnd };

constexpr Causal causal_if(bool is_causal) { return is_causal ? Causal::kFromStart : Causal::kNo; }

// Heads are numbered across the batch, and are the query's unless a name says otherwise. Tensors
// are [batch, length, heads, size].
template <class T>
class Attention {
 public:
  Attention(const Tensor& query, const Tensor& key, const std::optional<Tensor>& mask,
            Causal causal, double scale);

  int64_t heads() const { return query_.size(0) * query_.size(2); }
  int64_t heads_per_key_head() const { return query_.size(2) / key_.size(2); }
  int64_t key_head(int64_t head) const { return head / heads_per_key_head(); }
  int64_t queries() const { return query_.size(1); }
  int64_t keys() const { return key_.size(1); }
  T scale() const { return scale_; }
  // How many heads, or blocks of them, are not worth sharing between threads.
  int64_t grain(int64_t rows) const;

  // The first keys, beyond which no query before `end` may look.
  int64_t visible_keys(int64_t end) const { return std::clamp<int64_t>(end + lead_, 0, keys()); }

  // How many queries to take at once. Under a causal mask, a smaller block wastes less.
  int64_t block() const {
    return std::min<int64_t>(queries(), lead_ < keys() && keys() <= 512 ? 32 : 64);
  }

  // Both write visible_keys(first + count) weights for each of `count` queries from `first` on.
  // Here a query has a row, which suits too few of them to fill a vector.
  void weigh(int64_t head, int64_t first, int64_t count, T* weights) const;
  // Here it has a column, so the keys are read as they lie, and no sum runs across a vector.
  // `scratch` has room for the queries.
  void weigh_in_columns(int64_t head, int64_t first, int64_t count, T* weights, T* scratch) const;
  // Copies `count` rows of one head of `x` to columns.
  static Matrix<T> as_columns(const Tensor& x, int64_t head, int64_t first, int64_t count,
                              T* columns);

  // The rows of one head of `x`, from row `first` on.
  static T* start_of(const Tensor& x, int64_t head, int64_t first = 0) {
    const int64_t per_sample = x.shape()[2];
    const Shape& strides = x.strides();
    return x.data<T>() + head / per_sample * strides[0] + first * strides[1] +
           head % per_sample * strides[2];
  }
  static Matrix<T> rows_of(const Tensor& x, int64_t head, int64_t first = 0) {
    return {start_of(x, head, first), x.strides()[1], x.strides()[3]};
  }

 private:
  const T* mask_of(int64_t head, int64_t first) const;

  const Tensor& query_;
  const Tensor& key_;
  Tensor mask_;   // Additive, [batch, heads, queries, keys], with contiguous or repeated rows.
  int64_t lead_;  // How far past its own position a query may look.
  T scale_;
};

// Groups of whole key heads and their queries, in which narrow tensors are widened. There is a head
// for each thread.
class HeadGroups {
 public:
  HeadGroups(const Tensor& query, const Tensor& key);

  bool next() { return boxes_.next(); }
  // The view of an input or output, or of its gradient, that belongs to the group.
  Tensor part(const Tensor& x) const;

 private:
  Boxes boxes_;
  int64_t key_heads_;
};

// The view of a mask, or of its gradient, that belongs to a group.
Tensor part_of_mask(const HeadGroups& group, const Tensor& mask);
// That part of a mask, widened unless it holds bools.
std::optional<Tensor> widened_mask(const HeadGroups& group, const std::optional<Tensor>& mask);

}  // namespace oarlock::cpu
