// A call of an op, with as much as possible settled before it runs.
#pragma once

#include <span>
#include <vector>

#include "cc/graph/call.h"

namespace oarlock::graph {

// What an op takes for `argument`, by the rules of its Python binding. Throws TypeError.
Value to_argument(const Datum& datum, const ArgumentInfo& argument);

class BoundOp {
 public:
  static constexpr size_t kMaxArguments = 64;

  BoundOp() = default;
  // `inputs` has one operand for each argument. Constant attributes are converted here, once.
  BoundOp(const OpInfo& op, std::span<const Operand> inputs);

  explicit operator bool() const { return op_ != nullptr; }
  void run(const Call& call) const;

 private:
  struct Argument {
    Value value;
    bool is_fixed = false;
  };

  void convert_and_invoke(const Call& call, const Value** arguments) const;
  Tensor promote(const Call& call, const Scalar& number) const;
  void invoke(const Call& call, const Value* const* arguments) const;

  const OpInfo* op_ = nullptr;
  std::vector<Argument> arguments_;
};

}  // namespace oarlock::graph
