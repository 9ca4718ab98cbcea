// The schedules of a row program: forwards, for some inputs that need gradients, and backwards,
// from some of its outputs to some of those inputs.
#pragma once

#include <vector>

#include "cc/autograd/rows/schedule_builder.h"

namespace oarlock::autograd::rows {

// The term whose memory a term is in, and from which column.
struct Window {
  int root;
  int64_t column;
};
Window window_of(const RowProgram& program, int term);

// The vectors have an entry for each term.
struct ForwardPass {
  // `needed` says which inputs need a gradient.
  ForwardPass(const RowProgram& program, const std::vector<bool>& needed);

  // The input or output that it is, with the outputs numbered after the inputs, or -1.
  std::vector<int> tensors;
  std::vector<bool> needs_gradient;
  // The roots that its op would save. They are exactly eager's, so the same writes are errors.
  std::vector<std::vector<int>> saves;
  std::vector<bool> is_saved;
  std::vector<Matrix> matrices;  // Those of tiles and numbers mean nothing to another schedule.
  int64_t kept_width = 0;
  Schedule schedule;
};

struct BackwardPass {
  // `arrived` says which outputs have a gradient, and `wanted` which inputs are to get one.
  BackwardPass(const RowProgram& program, const ForwardPass& forward,
               const std::vector<bool>& arrived, const std::vector<bool>& wanted);

  std::vector<int> saving_terms;  // Those that are differentiated, and have saved something.
  std::vector<bool> reached;      // By input: whether it does get a gradient.
  Schedule schedule;
};

}  // namespace oarlock::autograd::rows
