#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <utility>

#include "cc/core/copy.h"
#include "cc/graph/executor/bound_op.h"
#include "cc/graph/format/files.h"
#include "cc/graph/format/json.h"
#include "cc/graph/format/layout.h"
#include "cc/graph/format/program_file.h"
#include "cc/graph/format/safetensors.h"

namespace oarlock::graph {
namespace {

using TensorsByName = std::map<std::string, Tensor>;
using ValuesByName = std::map<std::string, ValueId>;

// To the caller, whatever is wrong inside a file is a bad value.
template <class Read>
auto reading(const std::string& path, const Read& read) {
  try {
    return read();
  } catch (const FileError&) {
    throw;
  } catch (const MemoryError&) {
    throw;
  } catch (const Error& error) {
    OARLOCK_THROW(ValueError, path, ": ", error.what());
  }
}

Json read_document(InputFile& file) {
  OARLOCK_CHECK(file.remaining() <= Json::kMaxBytes, ValueError, "it is over ", Json::kMaxBytes,
                " bytes long");
  const std::string text = file.read(file.remaining());
  Json json = Json::parse(text);
  const Json* format = json.find("format");
  OARLOCK_CHECK(format && format->text == kFormatName, ValueError,
                "it is not a program saved by oarlock");
  const int64_t version = json.integer_at("version");
  OARLOCK_CHECK(version <= kFormatVersion, ValueError, "it has format version ", version,
                ", and this oarlock reads up to ", kFormatVersion, "; upgrade oarlock to load it");
  OARLOCK_CHECK(version >= 1, ValueError, "there is no format version ", version);
  json.object("program", {"format", "version", "inputs", "outputs", "nesting", "ops", "weights",
                          "weights_crc32", "main", "crc32"});
  if (const Json* expected = json.find("crc32")) {
    OARLOCK_CHECK(
        expected->string("crc32") == checksum_of_text(text.substr(0, text.rfind(kChecksumKey))),
        ValueError,
        "it is corrupt: its checksum does not match. If you changed it on "
        "purpose, remove the key 'crc32'");
  }
  const std::string& weights = json.string_at("weights_crc32");
  OARLOCK_CHECK(
      weights.size() == 8 && weights.find_first_not_of("0123456789abcdef") == weights.npos,
      ValueError, "'weights_crc32' must be eight hexadecimal digits");
  return json;
}

TensorsByName read_stored_tensors(const ProgramPaths& paths, const std::string& checksum,
                                  Device device) {
  const std::string pending = paths.pending_weights(checksum);
  const std::string& path = file_exists(pending) ? pending : paths.weights;
  Checksum found;
  InputFile file(path, [&](std::string_view bytes) { found.add(bytes); });
  return reading(path, [&] {
    TensorsByName tensors;
    for (NamedTensor& entry : read_safetensors(file, device).tensors) {
      tensors[entry.name] = std::move(entry.tensor);
    }
    OARLOCK_CHECK(found.text() == checksum, ValueError,
                  "it is corrupt, or was saved with another program: its checksum is ",
                  found.text(), ", and ", paths.program, " expects ", checksum);
    return tensors;
  });
}

// With `unknown`, null stands for any size.
Shape read_sizes(const Json& object, std::string_view key, bool unknown = false) {
  const std::vector<Json>& sizes = object.array_at(key);
  OARLOCK_CHECK(sizes.size() <= kMaxRank, ValueError, "'", key, "' has over ", kMaxRank,
                " entries");
  Shape shape;
  for (const Json& size : sizes) {
    const bool any = unknown && size.type == Json::Type::NONE;
    OARLOCK_CHECK(any || size.integer(key) >= 0, ValueError, "'", key, "' has a negative entry");
    shape.push_back(any ? kUnknownDim : size.whole);
  }
  return shape;
}

Weight read_weight(const Json& json, TensorsByName& stored, Device home) {
  json.object("weight", {"name", "role", "device", "view"});
  Weight weight{json.string_at("name"), json.string_at("role"), {}};
  OARLOCK_CHECK(std::ranges::count(kWeightRoles, weight.role), ValueError, "a weight cannot be a ",
                json_string(weight.role));
  const Json* view = json.find("view");
  if (view) view->object("view", {"of", "shape", "strides", "offset"});
  const std::string& source = view ? view->string_at("of") : weight.name;
  OARLOCK_CHECK(stored.contains(source), ValueError, "the weights file has no ",
                json_string(source));
  Tensor& tensor = stored[source];
  tensor = to_device(tensor, json.find("device") ? Device::parse(json.string_at("device")) : home);
  weight.tensor =
      !view ? tensor
            : Tensor::from_storage(tensor.storage(), tensor.dtype(), read_sizes(*view, "shape"),
                                   read_sizes(*view, "strides"), view->integer_at("offset"));
  return weight;
}

const std::string& unique_name(const Json& name, std::set<std::string>& taken) {
  OARLOCK_CHECK(taken.insert(name.string("name")).second, ValueError, "the name ",
                json_string(name.text), " is repeated");
  return name.text;
}

Signature read_signature(const Json& json, TensorsByName stored, Device device) {
  Signature signature{.nesting = json.string_at("nesting"), .device = device};
  std::set<std::string> inputs, outputs, weights;
  for (const Json& input : json.array_at("inputs")) {
    input.object("input", {"name", "dtype", "shape"});
    const TensorMeta meta{read_sizes(input, "shape", true), parse_dtype(input.string_at("dtype"))};
    signature.inputs.push_back({unique_name(input.at("name"), inputs), meta});
  }
  for (const Json& name : json.array_at("outputs")) {
    signature.outputs.push_back(unique_name(name, outputs));
  }
  for (const Json& weight : json.array_at("weights")) {
    Weight& added = signature.weights.emplace_back(read_weight(weight, stored, device));
    unique_name(weight.at("name"), weights);
    if (added.role != kStateRole) continue;
    signature.initial_state.push_back(std::exchange(added.tensor, copy_of(added.tensor)));
  }
  for (const Json& op : json.array_at("ops")) op.string("op");
  return signature;
}

// Reads what the JSON says. `resolve` then checks that it makes sense.
class GraphReader {
 public:
  GraphReader(Graph& graph, const Signature& signature) : graph_(graph), home_(signature.device) {
    for (const Weight& weight : signature.weights) {
      auto& values = weight.role == kStateRole ? states_ : weights_;
      values[weight.name] = graph.add_constant(weight.tensor, weight.name);
    }
  }

  Block block(const Json& json) {
    json.object("block", {"params", "nodes", "results"});
    Block block;
    for (const Json& param : json.array_at("params")) block.params.push_back(value(param));
    for (const Json& each : json.array_at("nodes")) block.nodes.push_back(node(each));
    for (const Json& result : json.array_at("results")) block.results.push_back(operand(result));
    return block;
  }

 private:
  Node node(const Json& json) {
    json.object("node", {"kind", "inputs", "outputs", "blocks", "location", "record"});
    Node node;
    node.kind = json.string_at("kind");
    OARLOCK_CHECK(node.kind != "python.call", ValueError, "a saved program cannot call Python");
    for (const Json& input : json.array_at("inputs")) {
      const bool is_state = node.inputs.empty() && node.kind.starts_with("state.");
      node.inputs.push_back(is_state ? named(states_, "state", input) : operand(input));
    }
    for (const Json& output : json.array_at("outputs")) node.outputs.push_back(value(output));
    if (const Json* blocks = json.find("blocks")) {
      for (const Json& nested : blocks->array("blocks")) node.blocks.push_back(block(nested));
    }
    if (const Json* record = json.find("record")) node.record = record->boolean("record");
    if (const Json* at = json.find("location")) node.location = location(at->array("location"));
    return node;
  }

  static std::shared_ptr<const Location> location(const std::vector<Json>& parts) {
    OARLOCK_CHECK(parts.size() == 3 && parts[1].integer("line") >= 0 && parts[1].whole <= INT32_MAX,
                  ValueError, "'location' must be a file, a line and a function");
    return std::make_shared<Location>(Location{
        parts[0].string("file"), static_cast<int>(parts[1].whole), parts[2].string("function")});
  }

  ValueId value(const Json& json) {
    const auto [entry, is_new] = values_.try_emplace(json.integer("value"));
    if (is_new) entry->second = graph_.add_value(std::to_string(json.whole));
    return entry->second;
  }

  ValueId operand(const Json& json) {
    if (json.keys.size() == 1 && json.keys[0] == "value") return value(json.items[0]);
    if (json.keys.size() == 1 && json.keys[0] == "weight") return named(weights_, "weight", json);
    return graph_.add_constant(constant(json));
  }

  static ValueId named(const ValuesByName& values, const char* what, const Json& json) {
    const std::string& name = json.object(what, {"weight"}).string_at("weight");
    const auto found = values.find(name);
    OARLOCK_CHECK(found != values.end(), ValueError, "there is no ", what, " ", json_string(name));
    return found->second;
  }

  Datum constant(const Json& json) const {
    switch (json.type) {
      case Json::Type::NONE:
        return Datum();
      case Json::Type::BOOL:
        return Scalar(json.whole != 0);
      case Json::Type::INTEGER:
        return Scalar(json.whole);
      case Json::Type::REAL:
        return Scalar(json.real);
      case Json::Type::STRING:
        return Datum::from_value(json.text);
      case Json::Type::ARRAY: {
        std::vector<Datum> items;
        for (const Json& item : json.items) items.push_back(constant(item));
        return Datum::list(std::move(items));
      }
      case Json::Type::OBJECT:
        break;
    }
    json.object("constant", {"undefined", "dtype", "device", "float"});
    OARLOCK_CHECK(json.keys.size() == 1, ValueError, "a constant must have one key");
    if (json.find("undefined")) return Datum::undefined();
    const std::string& text = json.string_at(json.keys[0]);
    if (json.find("dtype")) return Datum::from_value(parse_dtype(text));
    if (json.find("device"))
      return Datum::from_value(text == kHomeDevice ? home_ : Device::parse(text));
    OARLOCK_CHECK(text == "nan" || text == "inf" || text == "-inf", ValueError,
                  "'float' must be nan, inf or -inf");
    return Scalar(text == "nan" ? NAN : text == "inf" ? INFINITY : -INFINITY);
  }

  Graph& graph_;
  Device home_;
  // Apart, since passes count on a weight's shape, and a state's changes.
  ValuesByName weights_;
  ValuesByName states_;
  std::map<int64_t, ValueId> values_;
};

// Finds now what would otherwise fail only once some input took the program there.
void check_constant_arguments(const Graph& graph, const Node& node) try {
  for (size_t i = 0; node.form == Form::OP && i < node.inputs.size(); ++i) {
    const Datum* constant = graph.constant(node.inputs[i]);
    const ArgumentInfo& argument = node.op->arguments[i];
    if (!constant || constant->is_undefined() || holds_tensor(*constant)) continue;
    if (!argument.promoted || !constant->as<Scalar>()) to_argument(*constant, argument);
  }
} catch (Error& error) {
  error.name_op(node.kind);
  add_location(error, node);
  throw;
}

}  // namespace

ProgramFile read_program(const std::string& path, Device device, OpTable table) {
  device = resolve_device(device);
  const ProgramPaths paths(path);
  const FolderLock lock(paths.program, /*exclusive=*/false);
  InputFile input(paths.program);
  const Json json = reading(paths.program, [&] { return read_document(input); });
  TensorsByName stored = read_stored_tensors(paths, json.string_at("weights_crc32"), device);
  return reading(paths.program, [&] {
    ProgramFile file{{}, read_signature(json, std::move(stored), device)};
    Graph& graph = file.graph;
    graph.main = GraphReader(graph, file.signature).block(json.at("main"));
    OARLOCK_CHECK(graph.main.params.size() == file.signature.inputs.size() &&
                      graph.main.results.size() == file.signature.outputs.size(),
                  ValueError,
                  "'inputs' and 'outputs' do not match the parameters and results of 'main'");
    resolve(graph, table);
    for_each_node(graph.main, [&](const Node& node) { check_constant_arguments(graph, node); });
    return file;
  });
}

}  // namespace oarlock::graph
