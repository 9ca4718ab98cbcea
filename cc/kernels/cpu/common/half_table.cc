#include "cc/kernels/cpu/common/half_table.h"

#include <algorithm>
#include <cstdint>
#include <mutex>
#include <numeric>

#include "cc/core/copy.h"
#include "cc/core/host_copy.h"
#include "cc/core/parallel.h"
#include "cc/kernels/cpu/common/views.h"

namespace oarlock::cpu {
namespace {

constexpr int64_t kValues = 1 << 16;
constexpr int64_t kSignBit = kValues / 2;
// The table is filled in blocks, which go through the cache as float32.
constexpr int64_t kBlock = 1024;

// A loop of which all inputs but one are repeated.
struct Function {
  SpanLoop loop;
  size_t varying = 0;
  float constants[kMaxLoopInputs] = {};
};

[[gnu::optimize("tree-vectorize", "vect-cost-model=dynamic", "unroll-loops")]] int16_t largest_size(
    const uint16_t* bits, int64_t count) {
  int16_t largest = 0;
  for (int64_t i = 0; i < count; ++i) {
    const auto size = static_cast<int16_t>(bits[i] % kSignBit);
    largest = size > largest ? size : largest;
  }
  return largest;
}

// Of each sign. Huge values are often the costliest, and seldom there.
int64_t blocks_needed(const Tensor& x) {
  std::mutex mutex;
  int16_t largest = 0;
  parallel_for(x.numel(), kMoveGrain, [&](int64_t begin, int64_t end) {
    const int16_t found = largest_size(words<uint16_t>(x) + begin, end - begin);
    const std::lock_guard lock(mutex);
    largest = std::max(largest, found);
  });
  return largest / kBlock + 1;
}

void fill_block(const Function& function, const Tensor& table, int64_t start) {
  uint16_t* const bits = words<uint16_t>(table) + start;
  std::iota(bits, bits + kBlock, static_cast<uint16_t>(start));
  float values[kBlock];
  detail::convert_span(values, DType::FLOAT32, bits, table.dtype(), kBlock);
  const void* inputs[kMaxLoopInputs];
  for (int i = 0; i < kMaxLoopInputs; ++i) inputs[i] = &function.constants[i];
  inputs[function.varying] = values;
  function.loop(inputs, ~(1u << function.varying), values, kBlock);
  detail::convert_span(bits, table.dtype(), values, DType::FLOAT32, kBlock);
}

void look_up(const uint16_t* table, const uint16_t* from, uint16_t* to, int64_t count) {
#pragma GCC unroll 8
  for (int64_t i = 0; i < count; ++i) to[i] = table[from[i]];
}

}  // namespace

bool map_by_table(LoopFinder find, Operands operands, const Tensor& out) {
  if (out.numel() < 4 * kValues || !is_floating(out.dtype()) || out.element_size() != 2) {
    return false;
  }
  Function function{find(DType::FLOAT32)};
  const Tensor* x = nullptr;
  for (size_t i = 0; i < operands.size(); ++i) {
    const Operand& operand = operands.begin()[i];
    if (operand.is_mask) return false;
    if (operand.tensor == nullptr || operand.tensor->numel() == 1) {
      function.constants[i] =
          (operand.tensor ? item_of(*operand.tensor) : operand.number).to<float>();
    } else {
      if (x != nullptr) return false;
      x = operand.tensor;
      function.varying = i;
    }
  }
  if (!function.loop || !x || x->meta() != out.meta() || !x->is_contiguous()) return false;

  const Tensor table = Tensor::empty({kValues}, out.dtype());
  parallel_for(2 * blocks_needed(*x), 8, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      fill_block(function, table, i % 2 * kSignBit + i / 2 * kBlock);
    }
  });
  parallel_for(out.numel(), kMoveGrain, [&](int64_t begin, int64_t end) {
    look_up(words<uint16_t>(table), words<uint16_t>(*x) + begin, words<uint16_t>(out) + begin,
            end - begin);
  });
  return true;
}

}  // namespace oarlock::cpu
