// Runs a span loop over tensors of any strides and dtypes, with broadcasting, on the thread pool.
#pragma once

#include <initializer_list>

#include "cc/core/tensor.h"
#include "cc/kernels/cpu/simd/span_loop.h"

namespace oarlock::cpu {

// An input of a loop: a tensor, which must outlive the call, or a number.
struct Operand {
  Operand(const Tensor& tensor) : tensor(&tensor) {}
  Operand(const Scalar& number) : number(number) {}
  template <class T>
    requires std::is_arithmetic_v<T>
  Operand(T number) : number(number) {}

  const Tensor* tensor = nullptr;
  Scalar number;
};
using Operands = std::initializer_list<Operand>;

// The most elements that are not worth sharing between threads.
enum class Grain : int64_t { kCheap = 32768, kCostly = 8192 };

using LoopFinder = SpanLoop (*)(DType);

// The dtype that stands in for one that is only stored: float32 for halves, int32 for bytes.
constexpr DType arithmetic_type(DType dtype) {
  if (size_of(dtype) >= 4) return dtype;
  return is_floating(dtype) ? DType::FLOAT32 : DType::INT32;
}

// Converts the operands to the dtype of `out`, which is contiguous, and broadcasts them to it.
void map_elements(LoopFinder find, Operands operands, const Tensor& out, Grain grain);

// For loops that write bools. The operands are converted to `dtype`.
void test_elements(LoopFinder find, DType dtype, Operands operands, const Tensor& out);

template <auto op>
void map(Operands operands, const Tensor& out, Grain grain = Grain::kCheap) {
  map_elements(&span_loop<op>, operands, out, grain);
}

// The same into a new tensor with the shape and dtype of `like`.
template <auto op>
Tensor mapped(Operands operands, const Tensor& like, Grain grain = Grain::kCheap) {
  Tensor out = Tensor::empty(like.shape(), like.dtype());
  map<op>(operands, out, grain);
  return out;
}

// Whether each element is non-zero.
Tensor truth_of(const Tensor& x);

}  // namespace oarlock::cpu
