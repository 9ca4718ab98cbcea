// A saved program: NAME.json, with its tensors in NAME.safetensors. See docs/deployment.md.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "cc/graph/ir.h"

namespace oarlock::graph {

inline constexpr std::string_view kFormatName = "oarlock.program";
// The newest. A program that neither emits nor has state is written as version 1.
inline constexpr int kFormatVersion = 2;

struct InputSpec {
  std::string name;
  TensorMeta meta;  // A size of kUnknownDim takes any.
};

// A tensor that the graph captures.
struct Weight {
  std::string name;
  std::string role;  // One of kWeightRoles.
  Tensor tensor;
};
// The tensor of such a weight is rebound to each value that the state is given.
inline constexpr std::string_view kStateRole = "state";
inline constexpr std::string_view kWeightRoles[] = {"parameter", "frozen", "buffer", "constant",
                                                    kStateRole};

struct Signature {
  std::vector<InputSpec> inputs;
  std::vector<std::string> outputs;
  // How Python nests the inputs and the outputs, as JSON text. It means nothing to C++.
  std::string nesting;
  std::vector<Weight> weights;
  // Where the program runs. What was on this device when it was saved is put on the loader's.
  Device device;
  // Set by the reader: what each weight with kStateRole starts as, in their order.
  std::vector<Tensor> initial_state;
};

struct ProgramFile {
  Graph graph;
  Signature signature;
};

// `path` is NAME or NAME.json. The graph must be resolved. Whenever a save stops, the files there
// load as the old program or as the new one.
void write_program(const std::string& path, ProgramFile program);

// Throws FileError, or ValueError for what is damaged, too new, or needs an op that `table` lacks.
ProgramFile read_program(const std::string& path, Device device, OpTable table);

}  // namespace oarlock::graph
