// Lets one object watch every op that Python calls, that a program runs, and that a backward pass
// differentiates. A composite is one op forward, and its parts backward.
//
// A program and a backward pass look for the observer once, as they start, so that an op costs no
// more when there is none.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "cc/core/tensor.h"

namespace oarlock {

struct ObservedOp {
  enum class Phase : uint8_t { EAGER, PROGRAM, BACKWARD };

  std::string_view name;  // Of the forward op, or of a program's fused group.
  Phase phase;
  std::string origin;           // The user's line, if a program or the tape knows it.
  std::vector<Tensor> inputs;   // For BACKWARD, the gradients that arrived.
  std::vector<Scalar> numbers;  // The arguments that are single numbers.
  // Runs the op, and gives the tensors that it made or wrote.
  std::function<std::vector<Tensor>()> run;
};

class OpObserver {
 public:
  virtual ~OpObserver() = default;

  // Must call `op.run` once. It is called on any thread, and calls may nest.
  virtual void observe(const ObservedOp& op) = 0;
  // Whether a program must run the ops of a fused group one by one.
  virtual bool needs_each_op() const { return false; }
};

// Null for none. An observer must live for ever, since a run that has started keeps it.
void set_op_observer(OpObserver* observer);
OpObserver* op_observer();

}  // namespace oarlock
