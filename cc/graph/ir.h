// A program as nested blocks of nodes, in which each value is defined once.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "cc/graph/call.h"
#include "cc/graph/datum.h"

namespace oarlock::graph {

struct Node;
struct Primitive;
struct Type;

// Blocks are walked by recursion, which this bounds.
inline constexpr int kMaxBlockDepth = 256;

// An index into Graph::values.
using ValueId = int32_t;

struct Location {
  std::string file;
  int line = 0;
  std::string function;
};

// A value is visible after its node: in the same block, and in the blocks nested in that.
struct Block {
  std::vector<ValueId> params;
  std::vector<Node> nodes;
  std::vector<ValueId> results;
};

enum class Form : uint8_t {
  OP,
  PRIMITIVE,
  IF,     // (condition), two blocks. The outputs are the results of the one taken.
  WHILE,  // (condition, carried...), one block from (carried...) to (condition, carried...).
  FUSED,  // Made by passes: `kernel`, and one block that computes the same outputs.
};

struct Node {
  std::string kind;  // "if", "while", or the name of a primitive or an op.
  std::vector<ValueId> inputs;
  std::vector<ValueId> outputs;
  std::vector<Block> blocks;
  std::shared_ptr<const Location> location;
  std::optional<bool> record;  // Whether gradients are recorded, if not as the caller has it.

  // Set by `resolve`, or by the pass that makes the node.
  Form form = Form::OP;
  const OpInfo* op = nullptr;  // Of arithmetic on numbers too: the op that serves for tensors.
  const Primitive* primitive = nullptr;
  std::shared_ptr<const FusedKernel> kernel;
};

struct ValueInfo {
  std::string name;  // For printing only.
  // Constants are visible everywhere. A tensor is held by reference, and its elements may change.
  std::shared_ptr<const Datum> constant;
  // Of an input or a captured tensor: what inference starts from. See types.h.
  std::shared_ptr<const Type> declared = nullptr;
};

struct Graph {
  ValueId add_value(std::string name = {});
  ValueId add_constant(Datum datum, std::string name = {});
  // Null for a value that is computed.
  const Datum* constant(ValueId value) const { return values[value].constant.get(); }

  std::vector<ValueInfo> values;
  Block main;
};

// Checks the whole graph and looks up its ops and primitives. Throws ValueError.
void resolve(Graph& graph, OpTable table);

// Whether the node itself, its blocks aside, does anything but compute its outputs.
bool has_effects(const Node& node);

// These look inside nested blocks too. A node is visited before its blocks.
void for_each_node(const Block& block, const std::function<void(const Node&)>& visit);
void for_each_use(const Node& node, const std::function<void(ValueId)>& visit);
std::vector<int> count_uses(const Graph& graph);

// The names of the ops that running the graph can call, in order.
std::vector<std::string> ops_needed(const Graph& graph);

std::string to_string(const Location& location);  // As in a Python traceback.
std::string to_string(const Graph& graph);

// Adds the node's place in the user's source to the message.
void add_location(Error& error, const Node& node);
void add_location(Error& error, const Location& location);

}  // namespace oarlock::graph
