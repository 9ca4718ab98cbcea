#include <map>
#include <set>

#include "cc/graph/saved_program.h"

namespace oarlock::graph {
namespace {

std::string counted(size_t count, const char* noun) {
  return join_message({count, " ", noun, count == 1 ? "" : "s"});
}

// "3 tensors of float32, 120 bytes". Memory that several share counts once.
std::string totals(const std::vector<Tensor>& tensors) {
  std::set<const void*> storages;
  DTypeSet dtypes;
  size_t bytes = 0;
  for (const Tensor& tensor : tensors) {
    dtypes = dtypes | DTypeSet(tensor.dtype());
    if (storages.insert(tensor.storage().identity()).second) bytes += tensor.storage().bytes();
  }
  std::string text = counted(tensors.size(), "tensor");
  if (tensors.empty()) return text;
  return join_message({text, " of ", dtypes, ", ", counted(bytes, "byte")});
}

}  // namespace

std::string SavedProgram::summary() const {
  const Graph& graph = program_.source();
  std::set<std::string> emitted;
  std::map<std::string, size_t> ops;
  size_t nodes = 0, loops = 0, branches = 0;
  for_each_node(graph.main, [&](const Node& node) {
    ++nodes;
    loops += node.form == Form::WHILE;
    branches += node.form == Form::IF;
    if (node.form == Form::OP) ++ops[node.kind];
    const Datum* name = node.kind == "emit" ? graph.constant(node.inputs[0]) : nullptr;
    if (name && name->as<std::string>()) emitted.insert(*name->as<std::string>());
  });
  std::vector<Tensor> weights;
  for (const Weight& weight : signature_.weights) {
    if (weight.role != kStateRole) weights.push_back(weight.tensor);
  }

  std::string text;
  for (const InputSpec& input : signature_.inputs) {
    text += join_message({"input ", input.name, ": ", input.meta, "\n"});
  }
  for (const std::string& name : signature_.outputs) text += "output " + name + "\n";
  for (const std::string& name : emitted) text += "emits " + name + "\n";
  if (!signature_.initial_state.empty()) {
    text += "state: " + totals(signature_.initial_state) + " at first\n";
  }
  text += join_message({"weights: ", totals(weights), "\ncode: ", counted(nodes, "node"), ", with ",
                        counted(loops, "loop"), " and ", counted(branches, "condition"), "\nops:"});
  const char* separator = " ";
  for (const auto& [name, count] : ops) {
    text += join_message({separator, count, " ", name});
    separator = ", ";
  }
  return text + (ops.empty() ? " none\n" : "\n");
}

}  // namespace oarlock::graph
