// The nodes that are neither ops nor control flow: Python's numbers, lists and exceptions.
#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "cc/graph/call.h"

namespace oarlock::graph {

// What passes may assume about the tensors in a primitive's outputs.
enum class Gives : uint8_t {
  NO_TENSOR,
  LIKE_INPUTS,  // Tensors only if the inputs hold some, and perhaps those very ones.
  ANYTHING,
};

struct Primitive {
  std::string_view name;
  void (*run)(const Call& call);
  size_t inputs;
  std::optional<size_t> outputs = 1;  // Any number, if empty.
  Gives gives = Gives::NO_TENSOR;
  const char* tensor_op = nullptr;  // Runs instead when an input is a tensor.
  bool takes_more = false;          // `inputs` is only the least number.
  bool has_effects = false;
};

const Primitive* find_primitive(std::string_view name);  // Null if there is none.

std::span<const Primitive> number_primitives();
std::span<const Primitive> serving_primitives();  // Emitted values, and state between calls.

}  // namespace oarlock::graph
