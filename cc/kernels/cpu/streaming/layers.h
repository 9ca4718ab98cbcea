// Linear layers that share a float32 input, and whose weights come from memory at each use. They
// make one job for the pool, in pieces that each read a stretch of one weight.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "cc/core/tensor.h"
#include "cc/kernels/cpu/simd/span_loop.h"

namespace oarlock::cpu::streaming {

// Up to this many rows, a weight is read as quickly where it lies as it would be packed.
inline constexpr int64_t kFewRows = 4;

// How the elements of a weight follow one another, with no gaps.
enum class Order : uint8_t {
  BY_INPUT,   // float32, for few rows.
  BY_OUTPUT,  // float32, bfloat16 or int8, for few rows.
  PACKED,     // As in a Packed, for any number of rows.
};

// The loop of an element-wise op, and the attribute that it may take after its input.
struct Activation {
  SpanLoop loop = nullptr;
  float attribute = 0;
};

// out = activation(x @ weight * scale + bias)
struct Layer {
  int64_t columns;
  Order order;
  DType dtype;
  const std::byte* weight;
  const float* scale;  // Null, or one for each column of a weight that is BY_OUTPUT.
  const float* bias;   // Null, or one for each column. With a packed weight, the packed one.
  Activation activation;
  float* out;
};

struct Packed {
  // Both are float32. The weight is [inputs, outputs], and the bias is contiguous, or null.
  Packed(const Tensor& weight, const Tensor* bias);

  Tensor panels;
  Tensor bias;
};

// Contiguous, and not empty.
struct Rows {
  const float* data;
  int64_t count;
  int64_t depth;
};

// Either all the layers are packed or none is.
void apply(const Rows& x, std::span<const Layer> layers);

}  // namespace oarlock::cpu::streaming
