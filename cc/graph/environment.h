// What a program needs from whoever runs it.
#pragma once

#include <memory>
#include <span>
#include <string>

#include "cc/graph/datum.h"

namespace oarlock::graph {

class FusedKernel;
struct RowProgram;

// As it stands, this runs forward code only. Python overrides it to record gradients, which is how
// this library differentiates programs without depending on any gradient code.
class Environment {
 public:
  static const Environment& forward_only();
  virtual ~Environment() = default;

  virtual OpTable op_table() const { return OpTable::FORWARD; }
  virtual bool recording() const { return false; }
  virtual void set_recording(bool) const {}
  virtual bool requires_grad(const Tensor&) const { return false; }
  virtual void set_requires_grad(const Tensor&, bool) const {}
  virtual Tensor detach(const Tensor& tensor) const { return tensor.alias(); }
  // Whether `recording_kernel` can differentiate this op, which has a formula.
  virtual bool has_gradient_loops(const OpInfo&) const { return false; }
  // A kernel whose `try_record` runs the program and records it as one step, or null.
  virtual std::shared_ptr<const FusedKernel> recording_kernel(const RowProgram&) const {
    return nullptr;
  }

  // Called before each round of a loop. Throw to stop the program.
  virtual void check_interrupt() const {}
  // Whether that is also called before each node, so that code without a loop can be stopped.
  virtual bool checks_before_each_node() const { return false; }

  // Gets what `jit.emit` hands out. The program may write to `value` later. Throw to stop it.
  virtual void receive(const std::string& /*name*/, const Tensor& /*value*/) const {}

  // `type` is an exception class, or the name of one of Python's. The parts form the message.
  [[noreturn]] virtual void raise(const Datum& type, std::span<const Datum> parts) const;
  virtual Datum call(const Datum& function, std::span<const Datum> arguments) const;
};

}  // namespace oarlock::graph
