// The table of the loops that differentiate formulas.
#include <map>
#include <mutex>
#include <string_view>
#include <utility>

#include "cc/autograd/formula_terms.h"
#include "cc/kernels/cpu/simd/span_loop.h"

namespace oarlock::cpu::Loop {
struct neg;
}

namespace oarlock::composite {
namespace {

struct Table {
  std::mutex mutex;
  std::map<std::pair<std::string_view, size_t>, const GradientLoop*> loops;
};

Table& table() {
  static Table& table = *new Table;
  return table;
}

// The generator knows no loop for a gradient that invokes an op.
const GradientLoop kInvoked[] = {
    {"neg", 0, &cpu::span_loop<cpu::Loop::neg>, {GradientLoop::kOutGrad}},
    {"scale", 0, &cpu::span_loop<cpu::Loop::multiply>, {GradientLoop::kOutGrad, 1}},
};
const bool registered = register_gradient_loops(kInvoked);

}  // namespace

bool register_gradient_loops(std::span<const GradientLoop> loops) {
  const std::lock_guard guard(table().mutex);
  for (const GradientLoop& loop : loops) table().loops.try_emplace({loop.op, loop.argument}, &loop);
  return true;
}

const GradientLoop* find_gradient_loop(std::string_view op, size_t argument) {
  const std::lock_guard guard(table().mutex);
  const auto found = table().loops.find({op, argument});
  return found == table().loops.end() ? nullptr : found->second;
}

}  // namespace oarlock::composite
