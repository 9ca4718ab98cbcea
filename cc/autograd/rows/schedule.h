// A row program, or its gradient, as a list of simple steps on a block of rows.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "cc/core/small_vector.h"
#include "cc/core/tensor.h"
#include "cc/graph/row_program.h"

namespace oarlock::autograd::rows {

using graph::RowProgram;
using Kind = RowProgram::Kind;
using Term = RowProgram::Term;

// With fewer, a thread would spend its time reading the weights.
inline constexpr int64_t kFewestRowsPerThread = 4;

// The memory that steps work on. Each of the first five holds many matrices, one after another.
enum Area : int32_t {
  kTiles,    // With the rows of one block. Each thread has its own.
  kKept,     // With all the rows: what the forward pass leaves for the gradient.
  kSlopes,   // With all the rows: gradients from which those of the weights are found.
  kSums,     // With one row for each task: its part of the gradients of shared inputs.
  kNumbers,  // With one row.
  // Then the program's inputs and outputs, and then their gradients in the same order.
  kFirstTensor,
};

// Where a matrix lies.
struct Place {
  Place from_column(int64_t first) const { return {area, stride, start, column + first}; }

  int32_t area = -1;
  int64_t stride = 0;  // Between rows. In a tensor, the tensor's own is used.
  int64_t start = 0;   // The total width of the matrices before it in the area.
  int64_t column = 0;
};

// The first use of a matrix, other than a tile, by a block's steps. It is seldom in the cache.
struct FirstUse {
  Place place;
  int64_t width;
  bool is_in_next_block = false;
};

struct Step {
  enum class Action : uint8_t {
    MAP,          // out = loop(operands)
    PRODUCT,      // out = operands[0] @ factor, plus operands[1] if there is one
    SUM_ROWS,     // out, one row, += the rows of operands[0]. operands[1] is scratch space.
    SUM_COLUMNS,  // out, one column, = the sum of the columns of operands[0]
  };

  Action action;
  int64_t width;  // Of `out`, but for SUM_COLUMNS, where it is that of the operand.
  Place out;
  SmallVector<Place, 3> operands;
  ElementLoop loop = nullptr;
  unsigned repeated = 0;  // The operands that have one element for all the columns.
  // The rest is for a PRODUCT.
  size_t factor = 0;
  int64_t depth = 0;
  std::vector<FirstUse> upcoming = {};  // Those after it, up to the end of the next product.
};

// A weight as the right side of products.
struct Factor {
  int32_t area;
  bool transposed;
  int64_t uses = 0;
};

// A weight's gradient is the sum of left^T @ right over these.
struct WeightGradient {
  struct Use {
    Place left;
    Place right;
  };

  int32_t area;
  std::vector<Use> uses;
};

// Where the gradient of a shared input is in kSums.
struct SharedGradient {
  int32_t area;
  int64_t column;
};

struct Schedule {
  DType dtype;
  std::vector<Step> steps;
  std::vector<Factor> factors;
  std::vector<WeightGradient> weight_gradients;
  std::vector<SharedGradient> shared_gradients;
  Tensor numbers;
  int64_t tiles_width = 0;
  int64_t slopes_width = 0;
  int64_t sums_width = 0;
  int64_t used_width = 0;    // Of all the first uses.
  int64_t widest = 1;        // Of the steps.
  int64_t work_per_row = 0;  // In multiplications.
};

// Undefined where the schedule does not use one. `tensors` are in the order of their areas, and are
// weights or have evenly spaced, contiguous rows.
struct Memory {
  int64_t rows;
  Tensor kept;
  std::span<const Tensor> tensors;
  std::span<const int64_t> strides;
};

void run(const Schedule& schedule, const Memory& memory);

}  // namespace oarlock::autograd::rows
