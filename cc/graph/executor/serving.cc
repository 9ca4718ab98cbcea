// What `jit.emit` and `jit.State` become.
#include "cc/core/copy.h"
#include "cc/graph/executor/primitives.h"

namespace oarlock::graph {
namespace {

void emit(const Call& call) {
  const auto* name = call.input(0).as<std::string>();
  if (!name) call.input(0).throw_not_a("a name");
  const auto* number = call.input(1).as<Scalar>();
  const Tensor value = number ? scalar_tensor(*number, number->dtype()) : call.input(1).tensor();
  OARLOCK_CHECK(!value.is_sparse(), TypeError, "a sparse tensor cannot be emitted");
  call.environment.receive(*name, value);
}

// A new tensor, so that what was read stays as it is when the state is assigned.
void state_get(const Call& call) { call.output() = call.input(0).tensor().alias(); }

void state_set(const Call& call) {
  const Tensor& state = call.input(0).tensor();
  const Datum given = call.take(1);
  const Tensor& value = given.tensor();
  TensorMeta allowed{.dtype = state.dtype()};
  for (const Datum& size : call.input(2).items()) {
    allowed.shape.push_back(size.is_none() ? kUnknownDim : size.index());
  }
  OARLOCK_CHECK(!value.is_sparse() && value.dtype() == allowed.dtype &&
                    value.device() == state.device() && shapes_agree(value.shape(), allowed.shape),
                ValueError, "the state holds ", allowed, " on ", state.device(), ", got ", value);
  state.rebind(value.is_unshared() && !value.meta().is_number ? value : copy_of(value));
}

constexpr Primitive kPrimitives[] = {
    {.name = "emit", .run = emit, .inputs = 2, .outputs = 0, .has_effects = true},
    // As an effect, a read keeps its place among the assignments.
    {.name = "state.get",
     .run = state_get,
     .inputs = 1,
     .gives = Gives::ANYTHING,
     .has_effects = true},
    {.name = "state.set", .run = state_set, .inputs = 3, .outputs = 0, .has_effects = true},
};

}  // namespace

std::span<const Primitive> serving_primitives() { return kPrimitives; }

}  // namespace oarlock::graph
