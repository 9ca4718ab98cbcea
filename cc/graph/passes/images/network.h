// A stretch of a program that starts with a convolution, run with its images channels-last.
#pragma once

#include <array>
#include <cstddef>
#include <memory>
#include <optional>
#include <variant>
#include <vector>

#include "cc/graph/call.h"
#include "cc/graph/derived.h"
#include "cc/kernels/cpu/channels_last/filters.h"
#include "cc/kernels/cpu/channels_last/pooling.h"
#include "cc/kernels/cpu/simd/span_loop.h"

namespace oarlock::graph::images {

inline constexpr size_t kRank = 4;

// The number of a value in the network. Each is an input of the call, or the result of one step.
using Id = size_t;

// A layer's filters for each method, or nothing if they cannot be folded.
using FilterCache =
    std::array<Derived<std::optional<cpu::channels_last::Filters>>, cpu::channels_last::kMethods>;

struct Convolution {
  Id weight, bias;
  IntArray stride, padding, dilation;
  int64_t groups;
  bool same;
  std::unique_ptr<FilterCache> cache = std::make_unique<FilterCache>();
};

// Batch norm by its running statistics.
struct Normalization {
  Id mean, variance, weight, bias;
  double epsilon;
  std::unique_ptr<FilterCache> cache = std::make_unique<FilterCache>();
};

struct SlidingWindows {
  IntArray kernel_size, stride, padding;
  bool ceil_mode, same;
  bool exclusive = true;
  int divisor = 0;
};

struct Pooling {
  cpu::channels_last::Pool kind;
  std::variant<SlidingWindows, IntArray> windows;  // Or the size that adaptive ones give.
};

struct Bounds {
  float lowest, highest;
};

// An element-wise op. Its operands are all of its arguments.
struct Formula {
  const OpInfo* op;
  cpu::SpanLoop loop;
  bool keeps_shape;  // It stands for an in-place op, whose result must be like its first operand.
  bool is_sum;
  std::optional<Bounds> bounds;  // If all it does is hold its first operand between them.
};

// Along the channels.
struct Concatenation {};

struct Step {
  std::variant<Convolution, Normalization, Pooling, Formula, Concatenation> work;
  std::vector<Id> operands;
  Id result = 0;
};

// No step writes to a value, so a run may give up at any point.
struct Network {
  size_t value_count = 0;
  std::vector<Id> inputs, outputs;  // Those of the call, in order.
  std::vector<Step> steps;
};

// For float32 on the CPU. Its outputs are contiguous, as the ops' are.
std::shared_ptr<const FusedKernel> make_kernel(Network network);

}  // namespace oarlock::graph::images
