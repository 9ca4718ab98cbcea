// Everything that passes and the executor take for granted about a graph is checked here.
#include "cc/graph/executor/bound_op.h"
#include "cc/graph/executor/primitives.h"
#include "cc/graph/ir.h"

namespace oarlock::graph {
namespace {

void check_count(const Node& node, const char* what, size_t given, size_t wanted) {
  OARLOCK_CHECK(given == wanted, ValueError, "'", node.kind, "' needs ", wanted, " ", what,
                ", but has ", given);
}

void check_blocks(const Node& node, size_t blocks, size_t params, size_t results) {
  check_count(node, "blocks", node.blocks.size(), blocks);
  for (const Block& block : node.blocks) {
    check_count(node, "block parameters", block.params.size(), params);
    check_count(node, "block results", block.results.size(), results);
  }
}

class Resolver {
 public:
  Resolver(Graph& graph, OpTable table) : graph_(graph), table_(table) {
    none_ = graph.add_constant(Datum());
    for (const ValueInfo& value : graph.values) {
      states_.push_back(value.constant ? State::VISIBLE : State::UNSEEN);
    }
  }

  void resolve(Block& block, std::optional<bool> record, int depth) {
    OARLOCK_CHECK(depth <= kMaxBlockDepth, ValueError, "branches and loops may nest at most ",
                  kMaxBlockDepth, " deep");
    define(block.params);
    for (Node& node : block.nodes) {
      if (!node.record) node.record = record;
      try {
        look_up(node);
        use(node.inputs);
      } catch (Error& error) {
        add_location(error, node);
        throw;
      }
      for (Block& nested : node.blocks) resolve(nested, node.record, depth + 1);
      if (!node.blocks.empty()) node.record.reset();
      define(node.outputs);
    }
    use(block.results);
    hide(block.params);
    for (const Node& node : block.nodes) hide(node.outputs);
  }

 private:
  enum class State : uint8_t { UNSEEN, VISIBLE, OUT_OF_SCOPE };

  void look_up(Node& node) {
    const size_t outputs = node.outputs.size();
    if (node.kind == "if") {
      node.form = Form::IF;
      check_count(node, "inputs", node.inputs.size(), 1);
      check_blocks(node, 2, 0, outputs);
    } else if (node.kind == "while") {
      node.form = Form::WHILE;
      check_count(node, "inputs", node.inputs.size(), outputs + 1);
      check_blocks(node, 1, outputs, outputs + 1);
    } else {
      check_count(node, "blocks", node.blocks.size(), 0);
      node.primitive = find_primitive(node.kind);
      node.primitive ? look_up_primitive(node) : look_up_op(node);
    }
  }

  void look_up_primitive(Node& node) {
    const Primitive& primitive = *node.primitive;
    node.form = Form::PRIMITIVE;
    if (!primitive.takes_more || node.inputs.size() < primitive.inputs) {
      check_count(node, "inputs", node.inputs.size(), primitive.inputs);
    }
    if (primitive.outputs) check_count(node, "outputs", node.outputs.size(), *primitive.outputs);
    node.op = primitive.tensor_op ? find_op(table_, primitive.tensor_op) : nullptr;
  }

  void look_up_op(Node& node) {
    node.form = Form::OP;
    node.op = find_op(table_, node.kind);
    OARLOCK_CHECK(
        node.op, ValueError, "there is no op called '", node.kind,
        "' here; load the library that defines it, or use a runner that was built with it");
    const auto arguments = node.op->arguments;
    OARLOCK_CHECK(arguments.size() <= BoundOp::kMaxArguments, ValueError, "'", node.kind,
                  "' has more than ", BoundOp::kMaxArguments, " arguments");
    // Leaving out the last arguments lets an op gain some without breaking saved programs.
    if (node.inputs.size() < arguments.size()) node.inputs.resize(arguments.size(), none_);
    check_count(node, "inputs", node.inputs.size(), arguments.size());
    check_count(node, "outputs", node.outputs.size(), node.op->outputs.size());
  }

  State& state_of(ValueId value) {
    OARLOCK_CHECK(value >= 0 && value < std::ssize(states_), ValueError, "there is no value ",
                  value);
    return states_[value];
  }

  std::string name_of(ValueId value) const {
    const std::string& name = graph_.values[value].name;
    return name.empty() ? std::to_string(value) : name;
  }

  void define(const std::vector<ValueId>& values) {
    for (const ValueId value : values) {
      OARLOCK_CHECK(state_of(value) == State::UNSEEN, ValueError, "value %", name_of(value),
                    " is defined twice");
      states_[value] = State::VISIBLE;
    }
  }

  void use(const std::vector<ValueId>& values) {
    for (const ValueId value : values) {
      OARLOCK_CHECK(state_of(value) == State::VISIBLE, ValueError, "value %", name_of(value),
                    " is used where it is not defined");
    }
  }

  void hide(const std::vector<ValueId>& values) {
    for (const ValueId value : values) states_[value] = State::OUT_OF_SCOPE;
  }

  Graph& graph_;
  OpTable table_;
  ValueId none_;
  std::vector<State> states_;
};

}  // namespace

void resolve(Graph& graph, OpTable table) {
  Resolver(graph, table).resolve(graph.main, std::nullopt, 0);
}

}  // namespace oarlock::graph
