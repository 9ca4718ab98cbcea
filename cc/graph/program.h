// A checked graph, ready to run.
#pragma once

#include <atomic>
#include <span>
#include <vector>

#include "cc/graph/environment.h"
#include "cc/graph/ir.h"

namespace oarlock::graph {

class Plan;

// Any number of threads may run one program at once.
class Program {
 public:
  // Throws ValueError if the graph is not well formed. `environment` must outlive the program.
  Program(Graph graph, const Environment& environment, bool optimize = true);
  Program(const Program&) = delete;
  Program& operator=(const Program&) = delete;
  ~Program();

  // Takes the values out of `inputs`. If a node throws, its location is added to the message of an
  // Error, and stored in `failed_at` for exceptions of any type.
  std::vector<Datum> run(std::span<Datum> inputs, const Location** failed_at = nullptr) const;

  const Graph& source() const { return source_; }
  // After the passes, as it would run on this thread if gradients were recorded as in its last run.
  const Graph& optimized() const;

 private:
  enum Purpose : uint8_t {
    kUntyped,  // An input or a captured tensor does not have its declared type.
    kTyped,
    kTraining,  // Typed, and gradients are recorded for one of those.
    kPurposes,
  };

  bool meets_declarations(std::span<const Datum> inputs) const;
  bool trains(std::span<const Datum> inputs) const;
  const Plan& plan(Purpose purpose) const;

  Graph source_;
  const Environment& environment_;
  bool optimize_;
  std::vector<ValueId> captured_;
  // Made when first needed: by whether the default device is the CPU, and then by purpose.
  mutable std::atomic<const Plan*> plans_[2][kPurposes] = {};
  mutable std::atomic<bool> trained_last_ = false;
};

}  // namespace oarlock::graph
