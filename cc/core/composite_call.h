// How generated code runs a composite: a function, forward or gradient, that calls other ops.
//
// Note [Recorded calls]
// A composite is compiled once, against the plain API, so a forward one needs no gradient code.
// To differentiate it, its `_ad_func` runs it under `RecordedCalls(true)`. Each API function that
// it calls sees that, and hands over to its twin: the `_ad_func` whose address the backward library
// stored as it loaded. The twin turns the flag off while it runs the op itself.
#pragma once

#include <span>
#include <utility>

#include "cc/core/dispatch.h"

namespace oarlock::detail {

extern thread_local constinit bool calls_are_recorded;

class RecordedCalls {
 public:
  explicit RecordedCalls(bool recorded) : previous_(std::exchange(calls_are_recorded, recorded)) {}
  RecordedCalls(const RecordedCalls&) = delete;
  RecordedCalls& operator=(const RecordedCalls&) = delete;
  ~RecordedCalls() { calls_are_recorded = previous_; }

 private:
  bool previous_;
};

[[noreturn]] void throw_no_twin(const char* op);

template <class Function>
Function* twin(Function* stored, const char* op) {
  if (!stored) throw_no_twin(op);
  return stored;
}

// One call of a composite forward op. Programs rely on what its entry declares, so this holds the
// function to it.
class CompositeCall {
 public:
  enum class Running : uint8_t { NONE, WITH_EFFECTS, PURE };

  // The inputs must outlive it. `has_effects` is whether the entry is `random` or `side_effects`.
  CompositeCall(std::span<const TensorArgument> inputs, bool has_effects);
  CompositeCall(const CompositeCall&) = delete;
  CompositeCall& operator=(const CompositeCall&) = delete;
  ~CompositeCall();

  // Replaces a result that is not declared a view, yet shares an input's memory, with its `copy`.
  using Copy = Tensor (*)(const Tensor&);
  void separate(Tensor& result, Copy copy) const;
  void separate(std::vector<Tensor>& results, Copy copy) const;

 private:
  std::span<const TensorArgument> inputs_;
  Running outer_;
};

// Called by an op that is `random` or has `side_effects`, which `trait` names. Throws if a
// composite that declares neither is running.
void check_effects_are_declared(const char* op, const char* trait);

// Called before an unrecorded copy. Throws if that would cut a running composite's gradient.
void check_copy_needs_no_record(const Tensor& source);

// Throws unless `result` may be written in place to `target`.
void check_result_fits(const Tensor& target, const Tensor& result);

}  // namespace oarlock::detail
