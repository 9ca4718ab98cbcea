// The inputs and outputs of one node while it runs.
#pragma once

#include <span>

#include "cc/graph/datum.h"
#include "cc/graph/environment.h"

namespace oarlock::graph {

// An index into the values of one run of a program.
using Slot = int32_t;

struct Operand {
  const Datum& read(const Datum* slots) const { return constant ? *constant : slots[slot]; }
  Datum take(Datum* slots) const {
    if (last_use) return std::move(slots[slot]);
    return read(slots);
  }
  void give_to(Datum& empty, Datum* slots) const {
    if (last_use) return empty.fill_from(slots[slot]);
    empty = read(slots);
  }

  const Datum* constant = nullptr;  // Null if the value is in `slot`.
  Slot slot = 0;
  bool last_use = false;  // Nothing reads the slot again, so its value may be taken.
};

// Output slots hold None at the start, and are never those of inputs.
struct Call {
  const Datum& input(size_t index) const { return inputs[index].read(slots); }
  Datum take(size_t index) const { return inputs[index].take(slots); }
  Datum& output(size_t index = 0) const { return slots[outputs[index]]; }

  std::span<const Operand> inputs;
  std::span<const Slot> outputs;
  Datum* slots;
  const Environment& environment;
};

// A quicker way to compute a group of nodes, good for some inputs only.
class FusedKernel {
 public:
  virtual ~FusedKernel() = default;
  // False, with nothing changed, if the nodes must run one by one instead.
  virtual bool try_run(const Call& call) const = 0;
  // Called in its place when gradients are to be recorded for an input.
  virtual bool try_record(const Call&) const { return false; }
};

}  // namespace oarlock::graph
