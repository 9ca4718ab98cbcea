#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <unordered_map>

#include "cc/graph/executor/primitives.h"
#include "cc/graph/format/files.h"
#include "cc/graph/format/json.h"
#include "cc/graph/format/layout.h"
#include "cc/graph/format/program_file.h"
#include "cc/graph/format/safetensors.h"
#include "cc/graph/passes/passes.h"

namespace oarlock::graph {
namespace {

// An array with one item on each line.
std::string lines(const std::vector<std::string>& items, const std::string& indent) {
  std::string text = "[";
  for (const std::string& item : items) {
    text += join_message({text.size() > 1 ? ",\n" : "\n", indent, "  ", item});
  }
  return join_message({text, items.empty() ? "" : "\n" + indent, "]"});
}

class GraphWriter {
 public:
  explicit GraphWriter(const ProgramFile& file) : graph_(file.graph), home_(file.signature.device) {
    for (const Weight& weight : file.signature.weights)
      weights_[weight.tensor.identity()] = &weight;
  }

  bool uses(const Weight& weight) const { return used_.contains(&weight); }

  std::string block(const Block& block, const std::string& indent) {
    const std::string params = definitions(block.params);
    std::vector<std::string> nodes;
    for (const Node& each : block.nodes) nodes.push_back(node(each, indent + "  "));
    return join_message({"{\"params\": ", params, ", \"nodes\": ", lines(nodes, indent),
                         ", \"results\": ", operands(block.results), "}"});
  }

 private:
  std::string node(const Node& node, const std::string& indent) {
    std::string text = "{\"kind\": " + json_string(node.kind);
    try {
      OARLOCK_CHECK(node.kind != "python.call", ValueError,
                    "a saved program runs without Python, so it cannot call back into it; remove "
                    "this call, or skip it when saving");
      text += ", \"inputs\": " + operands(node.inputs);
    } catch (Error& error) {
      add_location(error, node);
      throw;
    }
    if (node.record) text += *node.record ? ", \"record\": true" : ", \"record\": false";
    if (const Location* at = node.location.get()) {
      // The folders would say more about the author's machine than a saved model should.
      text +=
          join_message({", \"location\": [", json_string(at->file.substr(at->file.rfind('/') + 1)),
                        ", ", at->line, ", ", json_string(at->function), "]"});
    }
    text += ", \"outputs\": " + definitions(node.outputs);
    std::vector<std::string> blocks;
    for (const Block& nested : node.blocks) blocks.push_back(block(nested, indent + "  "));
    if (!blocks.empty()) text += ", \"blocks\": " + lines(blocks, indent);
    return text + "}";
  }

  std::string definitions(const std::vector<ValueId>& values) {
    return json_array(values, [&](ValueId value) {
      return std::to_string(numbers_.emplace(value, numbers_.size()).first->second);
    });
  }

  std::string operands(const std::vector<ValueId>& values) {
    return json_array(values, [&](ValueId value) {
      const Datum* datum = graph_.constant(value);
      return datum ? constant(*datum) : join_message({"{\"value\": ", numbers_.at(value), "}"});
    });
  }

  static std::string tagged(const char* tag, std::string_view text) {
    return join_message({"{\"", tag, "\": ", json_string(text), "}"});
  }

  std::string constant(const Datum& datum) {
    if (const auto* number = datum.as<Scalar>()) {
      if (number->is_bool()) return number->to<bool>() ? "true" : "false";
      return std::isfinite(number->to<double>()) ? to_string(datum)
                                                 : tagged("float", to_string(datum));
    }
    if (const auto* tensor = datum.as<Tensor>()) {
      const auto weight = weights_.find(tensor->identity());
      OARLOCK_CHECK(weight != weights_.end(), ValueError, "a captured ", *tensor, " has no name");
      used_.insert(weight->second);
      return tagged("weight", weight->second->name);
    }
    if (const auto* text = datum.as<std::string>()) return json_string(*text);
    if (const auto* dtype = datum.as<DType>(); dtype && *dtype != DType::UNDEFINED) {
      return tagged("dtype", to_string(*dtype));
    }
    if (const auto* device = datum.as<Device>(); device && device->is_specified()) {
      return tagged("device", *device == home_ ? std::string(kHomeDevice) : to_string(*device));
    }
    if (const auto* items = datum.as_list()) {
      return json_array(*items, [&](const Datum& item) { return constant(item); });
    }
    if (const auto* object = datum.as_object()) {
      OARLOCK_CHECK(!object->builtin_exception().empty(), ValueError,
                    "a saved program cannot hold the Python object ", object->name());
      return json_string(object->builtin_exception());
    }
    return datum.is_undefined() ? "{\"undefined\": true}" : "null";
  }

  const Graph& graph_;
  Device home_;
  std::unordered_map<const void*, const Weight*> weights_;
  std::set<const Weight*> used_;
  std::unordered_map<ValueId, size_t> numbers_;
};

// Weights that share memory are stored once, so that a write to one still reaches the others.
class WeightWriter {
 public:
  WeightWriter(const std::vector<Weight>& weights, Device home) {
    std::map<const void*, std::vector<const Weight*>> by_storage;
    for (const Weight& weight : weights) {
      OARLOCK_CHECK(!weight.tensor.is_sparse(), ValueError, "the weight '", weight.name,
                    "' is sparse; capture its indices and values instead");
      by_storage[weight.tensor.storage().identity()].push_back(&weight);
    }
    for (const Weight& weight : weights) {
      const Tensor& tensor = weight.tensor;
      const std::vector<const Weight*>& sharers = by_storage[tensor.storage().identity()];
      std::string entry = join_message(
          {"{\"name\": ", json_string(weight.name), ", \"role\": ", json_string(weight.role)});
      if (tensor.device() != home)
        entry += ", \"device\": " + json_string(to_string(tensor.device()));
      if (sharers.size() == 1)
        tensors.push_back({weight.name, tensor});
      else
        entry += ", \"view\": " + view(weight, *sharers[0]);
      entries.push_back(entry + "}");
    }
  }

  std::vector<std::string> entries;
  std::vector<NamedTensor> tensors;

 private:
  std::string view(const Weight& weight, const Weight& first) {
    const Tensor& tensor = weight.tensor;
    OARLOCK_CHECK(tensor.dtype() == first.tensor.dtype(), ValueError, "the weights '", first.name,
                  "' and '", weight.name, "' share memory but differ in dtype");
    const std::string name = first.name + ":memory";
    if (&weight == &first) {
      const auto size = static_cast<int64_t>(tensor.storage().bytes() / tensor.element_size());
      tensors.push_back({name, tensor.as_strided({size}, {1}, 0)});
    }
    return join_message({"{\"of\": ", json_string(name), ", \"shape\": ", tensor.shape(),
                         ", \"strides\": ", tensor.strides(), ", \"offset\": ", tensor.offset(),
                         "}"});
  }
};

std::string input_entry(const InputSpec& input) {
  const std::string shape = json_array(input.meta.shape, [](int64_t size) {
    return is_known(size) ? std::to_string(size) : "null";
  });
  return join_message({"{\"name\": ", json_string(input.name), ", \"dtype\": \"", input.meta.dtype,
                       "\", \"shape\": ", shape, "}"});
}

void check_names(const std::vector<std::string>& names, size_t count, const char* what) {
  OARLOCK_CHECK(names.size() == count && std::set(names.begin(), names.end()).size() == count,
                ValueError, "each of the ", count, " ", what, " needs a name of its own, but got ",
                json_array(names, json_string));
}

int version_for(const Graph& graph) {
  bool serves = false;
  for_each_node(graph.main, [&](const Node& node) {
    serves |= std::ranges::count(serving_primitives(), node.kind, &Primitive::name) > 0;
  });
  return serves ? 2 : 1;
}

void publish(const ProgramPaths& paths, OutputFile& program, OutputFile& weights,
             const Checksum& checksum) {
  const FolderLock lock(paths.program, /*exclusive=*/true);
  const std::string pending = paths.pending_weights(checksum.text());
  const bool was_pending = file_exists(pending);
  weights.publish_as(pending);
  try {
    program.publish();
  } catch (const Error&) {
    if (!was_pending) remove_file(pending);
    throw;
  }
  rename_file(pending, weights.target());
}

}  // namespace

void write_program(const std::string& path, ProgramFile file) {
  Signature& signature = file.signature;
  std::vector<std::string> input_names, input_entries;
  for (const InputSpec& input : signature.inputs) {
    input_names.push_back(input.name);
    input_entries.push_back(input_entry(input));
  }
  check_names(input_names, file.graph.main.params.size(), "inputs");
  check_names(signature.outputs, file.graph.main.results.size(), "outputs");

  // The other passes run at load time, so that a file gains from later releases.
  remove_dead_code(file.graph);
  std::vector<std::string> ops = ops_needed(file.graph);
  const char* fused = op_for_linear_layers(file.graph);
  if (fused && !std::ranges::count(ops, fused)) ops.push_back(fused);

  GraphWriter graph_writer(file);
  const std::string main = graph_writer.block(file.graph.main, "  ");
  std::vector<Weight> used;
  for (const Weight& weight : signature.weights) {
    if (graph_writer.uses(weight)) used.push_back(weight);
  }
  WeightWriter weights(used, signature.device);

  const ProgramPaths paths(path);
  Checksum checksum;
  OutputFile program_file(paths.program);
  OutputFile weights_file(paths.weights, [&](std::string_view bytes) { checksum.add(bytes); });
  OARLOCK_CHECK(program_file.target() != weights_file.target(), ValueError, paths.program, " and ",
                paths.weights, " lead to the same file");
  write_safetensors(weights_file, std::move(weights.tensors));

  const std::pair<const char*, std::string> fields[] = {
      {"format", json_string(kFormatName)},
      {"version", std::to_string(version_for(file.graph))},
      {"inputs", lines(input_entries, "  ")},
      {"outputs", json_array(signature.outputs, json_string)},
      {"nesting", json_string(signature.nesting)},
      {"ops", json_array(ops, json_string)},
      {"weights", lines(weights.entries, "  ")},
      {"weights_crc32", json_string(checksum.text())},
      {"main", main},
  };
  std::string text = "{\n  ";
  for (const auto& [key, value] : fields) text += join_message({"\"", key, "\": ", value, ",\n  "});
  text += join_message({kChecksumKey, ": \"", checksum_of_text(text), "\"\n}\n"});
  try {
    Json::parse(text);
  } catch (const ValueError& error) {
    OARLOCK_THROW(ValueError, "the program is too large to load again: ", error.what());
  }
  program_file.write(text);
  publish(paths, program_file, weights_file, checksum);
}

}  // namespace oarlock::graph
