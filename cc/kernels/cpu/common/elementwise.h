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

  // Bools that the loop reads as they are, whatever its own dtype.
  static Operand mask(const Tensor& flags) {
    Operand operand(flags);
    operand.is_mask = true;
    return operand;
  }

  const Tensor* tensor = nullptr;
  bool is_mask = false;
  Scalar number;
};
using Operands = std::initializer_list<Operand>;

// The most elements that are not worth sharing between threads.
enum class Grain : int64_t { kCheap = 32768, kCostly = 8192 };

// Broadcasts the operands to `out`, which is contiguous. The loop is the one for its dtype, or else
// for the compute_dtype of that. Operands and results are converted a tile at a time.
void map_elements(LoopFinder find, Operands operands, const Tensor& out, Grain grain);

// For loops that write bools. The operands are converted to `dtype`.
void test_elements(LoopFinder find, DType dtype, Operands operands, const Tensor& out);

template <class Op>
void map(Operands operands, const Tensor& out, Grain grain = Grain::kCheap) {
  map_elements(&span_loop<Op>, operands, out, grain);
}

// The same into a new tensor with the shape and dtype of `like`.
template <class Op>
Tensor mapped(Operands operands, const Tensor& like, Grain grain = Grain::kCheap) {
  Tensor out = Tensor::empty(like.shape(), like.dtype());
  map<Op>(operands, out, grain);
  return out;
}

// Whether each element is non-zero.
Tensor truth_of(const Tensor& x);

}  // namespace oarlock::cpu
