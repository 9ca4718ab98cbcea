// The text form of a graph. It is for people, and nothing parses it.
#include <map>
#include <unordered_map>

#include "cc/graph/types.h"

namespace oarlock::graph {
namespace {

class Printer {
 public:
  explicit Printer(const Graph& graph) : graph_(graph), types_(graph) {}

  std::string print() {
    print_block("program", graph_.main, "return", "");
    return std::move(text_);
  }

 private:
  void print_block(const std::string& title, const Block& block, const char* ending,
                   const std::string& indent) {
    const std::string inside = indent + "  ";
    text_ += indent + title;
    text_ +=
        block.params.empty() ? ":\n" : join_message({"(", definitions_of(block.params), "):\n"});
    for (const Node& node : block.nodes) print_node(node, inside);
    text_ += join_message(
        {inside, ending, block.results.empty() ? "" : " ", names_of(block.results), "\n"});
  }

  void print_node(const Node& node, const std::string& indent) {
    std::vector<ValueId> inputs = node.inputs;
    while (node.form == Form::OP && !inputs.empty() && is_none(inputs.back())) inputs.pop_back();
    text_ += join_message({indent, definitions_of(node.outputs), node.outputs.empty() ? "" : " = ",
                           node.kind, "(", names_of(inputs), ")"});
    if (node.record) text_ += *node.record ? " [enable_grad]" : " [no_grad]";
    if (node.location) {
      const std::string& file = node.location->file;
      text_ += join_message({"  # ", file.substr(file.rfind('/') + 1), ":", node.location->line});
    }
    text_ += '\n';
    for (const Block& block : node.blocks) {
      const char* title = node.form != Form::IF          ? "body"
                          : &block == node.blocks.data() ? "then"
                                                         : "else";
      print_block(title, block, "yield", indent + "  ");
    }
  }

  bool is_none(ValueId value) const {
    return graph_.constant(value) && graph_.constant(value)->is_none();
  }

  std::string names_of(const std::vector<ValueId>& values) {
    std::string text;
    for (const ValueId value : values) {
      if (!text.empty()) text += ", ";
      text += name_of(value);
    }
    return text;
  }

  std::string definitions_of(const std::vector<ValueId>& values) {
    std::string text;
    for (const ValueId value : values) {
      const std::string type = text_of(types_[value]);
      text +=
          join_message({text.empty() ? "" : ", ", name_of(value), type.empty() ? "" : ": ", type});
    }
    return text;
  }

  // Empty if there is little to say.
  std::string text_of(const Type& type) {
    std::string text;
    if (type.kind == Type::Kind::NUMBER && type.dtype != DType::UNDEFINED) {
      text = type.dtype == DType::BOOL ? "bool" : type.dtype == DType::INT64 ? "int" : "float";
    } else if (type.sizes) {
      for (const Size size : *type.sizes) text += (text.empty() ? "" : ", ") + text_of(size);
      text = join_message({type.dtype, "[", text, "]"});
    } else if (type.kind == Type::Kind::LIST) {
      const std::string item = type.any_length ? text_of(type.items[0]) : "";
      text = item.empty() ? "list" : join_message({"list[", item, "]"});
    }
    return type.may_be_none && !text.empty() ? text + " | None" : text;
  }

  std::string text_of(Size size) {
    if (!size.is_named()) return size.is_known() ? std::to_string(size.number) : "?";
    const size_t next = size_names_.size();
    return join_message({"n", size_names_.try_emplace({size.of, size.axis}, next).first->second});
  }

  // Numbered in order of appearance, so that the same program always prints the same.
  const std::string& name_of(ValueId value) {
    const auto [entry, is_new] = names_.try_emplace(value);
    if (!is_new) return entry->second;
    const Datum* constant = graph_.constant(value);
    if (constant && !constant->as<Tensor>()) return entry->second = to_string(*constant);
    const std::string& hint = graph_.values[value].name;
    const int earlier = counts_[hint]++;
    entry->second = join_message({constant ? "@" : "%", hint});
    if (hint.empty() || earlier > 0) {
      entry->second += join_message({hint.empty() ? "" : ".", earlier});
    }
    if (constant) entry->second += join_message({":", *constant});
    return entry->second;
  }

  const Graph& graph_;
  const Types types_;
  std::string text_;
  std::map<std::pair<ValueId, int32_t>, size_t> size_names_;
  std::unordered_map<ValueId, std::string> names_;
  std::unordered_map<std::string, int> counts_;
};

}  // namespace

std::string to_string(const Graph& graph) { return Printer(graph).print(); }

}  // namespace oarlock::graph
