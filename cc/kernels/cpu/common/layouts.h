// Views that kernels take of their arguments, to reach the layout that their loops need.
#pragma once

#include <cstdint>
#include <optional>

#include "cc/core/parallel.h"
#include "cc/core/tensor.h"
#include "cc/kernels/cpu/common/views.h"

namespace oarlock::cpu {

constexpr int64_t divide_up(int64_t a, int64_t b) { return (a + b - 1) / b; }

// A view in which `axis` comes last. The axis may count from the end.
Tensor with_axis_last(const Tensor& x, int64_t axis);

// Contiguous rows, along `axis`, for a kernel to write in place of `target`.
class RowsOutput {
 public:
  RowsOutput(const Tensor& target, int64_t axis);

  const Tensor& rows() const { return rows_; }
  // Copies the rows to the target, unless they are its own memory.
  void finish() const;

 private:
  Tensor target_;
  Tensor rows_;
};

// An undefined tensor if `x` is absent.
Tensor contiguous_if_given(const std::optional<Tensor>& x);

template <class T>
T* data_or_null(const Tensor& x) {
  return x.defined() ? x.data<T>() : nullptr;
}
template <class T>
T* data_or_null(const Tensor* x) {
  return x != nullptr ? data_or_null<T>(*x) : nullptr;
}

// Calls body(begin, end) on ranges of elements that hold whole rows, on the thread pool.
template <class Body>
void for_ranges_of_rows(int64_t elements, int64_t length, const Body& body) {
  constexpr int64_t kGrainElements = 8192;
  if (elements == 0) return;
  parallel_for(elements / length, kGrainElements / length,
               [&](int64_t begin, int64_t end) { body(begin * length, end * length); });
}

}  // namespace oarlock::cpu
