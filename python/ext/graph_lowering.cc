// From the objects of oarlock.jit._ir to a graph.
#include "cc/graph/types.h"
#include "python/ext/arguments.h"
#include "python/ext/graph_data.h"
#include "python/ext/tensor_object.h"

namespace oarlock::python {
namespace {

using graph::Datum;
using graph::ValueId;

bool is_sequence(py::handle object) {
  return PyList_Check(object.ptr()) || PyTuple_Check(object.ptr());
}

// Whether Python would get back just what it gave.
bool survives_round_trip(py::handle object) {
  PyObject* raw = object.ptr();
  int overflow = 0;
  if (PyLong_CheckExact(raw)) PyLong_AsLongLongAndOverflow(raw, &overflow);
  return object.is_none() || PyBool_Check(raw) || PyFloat_CheckExact(raw) ||
         PyUnicode_CheckExact(raw) || (PyLong_CheckExact(raw) && !overflow) ||
         object.is(undefined_object());
}

class Lowering {
 public:
  explicit Lowering(py::handle value_class)
      : value_class_(reinterpret_cast<PyTypeObject*>(value_class.ptr())) {}

  Lowered run(py::handle main) {
    result_.graph.main = block(main, 0);
    return std::move(result_);
  }

 private:
  graph::Block block(py::handle source, int depth) {
    OARLOCK_CHECK(depth <= graph::kMaxBlockDepth, ValueError,
                  "branches and loops may nest at most ", graph::kMaxBlockDepth, " deep");
    graph::Block block;
    for (const py::handle param : source.attr("params")) block.params.push_back(value(param));
    for (const py::handle each : source.attr("nodes")) add_node(each, block, depth);
    for (const py::handle result : source.attr("results")) {
      block.results.push_back(operand(result, block));
    }
    return block;
  }

  void add_node(py::handle source, graph::Block& parent, int depth) {
    graph::Node node;
    node.kind = text_of(source.attr(kind_));
    node.location = location(source.attr(location_));
    if (const py::object record = source.attr(record_); !record.is_none()) {
      node.record = record.is(py::bool_(true));
    }
    const OpInfo* op = find_op(OpTable::RECORDING, node.kind);
    const bool is_for_python = node.kind == "python.call" || node.kind == "raise";
    try {
      for (const py::handle input : source.attr(inputs_)) {
        const size_t position = node.inputs.size();
        if (!is_constant(input, 0)) {
          node.inputs.push_back(operand(input, parent));
        } else if (op && position < op->arguments.size()) {
          node.inputs.push_back(argument(input, op->arguments[position]));
        } else {
          node.inputs.push_back(is_for_python && !survives_round_trip(input) ? borrowed(input)
                                                                             : constant(input));
        }
      }
    } catch (Error& error) {
      graph::add_location(error, node);
      throw;
    }
    for (const py::handle nested : source.attr(blocks_)) {
      node.blocks.push_back(block(nested, depth + 1));
    }
    for (const py::handle output : source.attr(outputs_)) node.outputs.push_back(value(output));
    parent.nodes.push_back(std::move(node));
  }

  std::shared_ptr<const graph::Location> location(const py::object& source) {
    if (source.is_none()) return nullptr;
    if (!source.is(last_location_source_)) {
      last_location_source_ = source;
      last_location_ = std::make_shared<graph::Location>(
          graph::Location{text_of(source.attr("file")), source.attr("line").cast<int>(),
                          text_of(source.attr("function"))});
      result_.locations[last_location_.get()] = source;
      result_.objects.append(source);
    }
    return last_location_;
  }

  bool is_value(py::handle object) const { return PyObject_TypeCheck(object.ptr(), value_class_); }

  bool is_constant(py::handle object, int depth) const {
    if (!is_sequence(object)) return !is_value(object) && !is_tensor(object.ptr());
    check_depth(depth);
    for (const py::handle item : object) {
      if (!is_constant(item, depth + 1)) return false;
    }
    return true;
  }

  static void check_depth(int depth) {
    OARLOCK_CHECK(depth < Datum::kMaxListDepth, ValueError, "lists may nest at most ",
                  Datum::kMaxListDepth, " deep");
  }

  ValueId value(py::handle object) {
    OARLOCK_CHECK(is_value(object), TypeError, "expected a Value, got ",
                  Py_TYPE(object.ptr())->tp_name);
    const auto [entry, is_new] = ids_.try_emplace(object.ptr());
    if (is_new) {
      entry->second = result_.graph.add_value(text_of(object.attr(name_)));
      result_.values.emplace_back(object, entry->second);
    }
    return entry->second;
  }

  // A list that is not constant becomes a node of `parent`.
  ValueId operand(py::handle object, graph::Block& parent, int depth = 0) {
    if (is_value(object)) return value(object);
    if (is_tensor(object.ptr())) return captured(object);
    if (is_constant(object, depth)) return constant(object);
    graph::Node list;
    list.kind = "list.make";
    for (const py::handle item : object) list.inputs.push_back(operand(item, parent, depth + 1));
    list.outputs = {result_.graph.add_value()};
    parent.nodes.push_back(list);
    return list.outputs[0];
  }

  ValueId captured(py::handle object) {
    const Tensor& tensor = tensor_of(object.ptr());
    OARLOCK_CHECK(!tensor.is_placeholder(), ValueError, "a program cannot capture a ", tensor,
                  " that has no data; it may be left over from converting another function");
    const auto [entry, is_new] = ids_.try_emplace(tensor.identity());
    if (is_new) {
      entry->second = result_.graph.add_constant(tensor);
      result_.captured[tensor.identity()] = object;
      result_.tensors.append(object);
    }
    return entry->second;
  }

  ValueId borrowed(py::handle object) {
    result_.objects.append(object);
    return result_.graph.add_constant(borrow_object(object));
  }

  ValueId constant(py::handle object) {
    Datum datum = to_datum(object);
    return datum.as_object() ? borrowed(object) : result_.graph.add_constant(std::move(datum));
  }

  // Attributes may be spelt in any way that the op's binding takes.
  ValueId argument(py::handle object, const ArgumentInfo& info) {
    if (info.type == ArgumentType::TENSOR || object.is_none() || object.is(undefined_object())) {
      return constant(object);
    }
    return result_.graph.add_constant(Datum::from_value(to_value(object.ptr(), info)));
  }

  PyTypeObject* value_class_;
  Lowered result_;
  std::unordered_map<const void*, ValueId> ids_;  // By Value object, or by tensor.
  py::object last_location_source_;
  std::shared_ptr<const graph::Location> last_location_;
  const py::str kind_{"kind"}, inputs_{"inputs"}, outputs_{"outputs"}, blocks_{"blocks"};
  const py::str location_{"location"}, record_{"record"}, name_{"name"};
};

}  // namespace

Lowered lower(py::handle main, py::handle value_class, const py::list& inputs) {
  Lowered lowered = Lowering(value_class).run(main);
  std::vector<graph::Type> types;
  for (const py::handle model : inputs) {
    types.push_back(model.is_none() ? graph::Type() : graph::Type::of(to_datum(model)));
  }
  graph::declare_inputs(lowered.graph, types);
  return lowered;
}

}  // namespace oarlock::python
