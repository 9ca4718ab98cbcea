// Ops in which each row of a result depends only on that row of the operands: formulas, products
// with a weight, and taking or joining columns. A thread can take a few rows through all of them,
// and through all their gradients, without waiting for another. An unrolled recurrent cell is one.
//
// This only describes them. Whoever has gradient code makes the kernel: see Environment.
#pragma once

#include <cstdint>
#include <vector>

#include "cc/core/op_table.h"

namespace oarlock::graph {

struct RowProgram {
  enum class Kind : uint8_t {
    ROWS,     // An input with the program's rows.
    SHARED,   // An input of one row, or of one element, which serves every row.
    WEIGHT,   // An input that is a matrix.
    NUMBER,   // A constant.
    FORMULA,  // `op` of its operands. One of width 1 serves every column.
    LINEAR,   // Rows times a weight, plus a shared row if there is a third operand.
    COLUMNS,  // A view of its operand, from `first_column` on. It is never an output.
    CONCAT,   // Its operands, side by side.
  };

  struct Term {
    bool has_rows() const { return kind == Kind::ROWS || kind >= Kind::FORMULA; }

    Kind kind;
    int64_t width = 1;
    std::vector<int> operands = {};  // Earlier terms.
    const OpInfo* op = nullptr;      // The op that it stands for, if it is computed.
    Shape shape = {};                // Of a SHARED or a WEIGHT.
    Scalar number = 0;
    int64_t first_column = 0;
    bool transposes = false;  // Whether a LINEAR takes its weight transposed.
  };

  DType dtype = DType::FLOAT32;  // Of every tensor: float32 or float64.
  size_t row_axes = 0;           // How many of the first axes count the rows, of any size.
  bool has_column_axis = true;   // Without one, every width is 1.
  std::vector<Term> terms;
  std::vector<int> inputs;  // The term of each input of the call.
  std::vector<int> outputs;
};

}  // namespace oarlock::graph
