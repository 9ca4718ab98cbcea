// Python's side of a running program: its objects, its exceptions, Ctrl-C and the tape.
#pragma once

#include <span>
#include <unordered_map>
#include <utility>
#include <vector>

#include "cc/graph/environment.h"
#include "cc/graph/ir.h"
#include "python/ext/python_types.h"

namespace oarlock::python {

const graph::Environment& python_environment();

// `_C.graph.UNDEFINED`.
py::handle undefined_object();

// Whatever has no counterpart in a program is passed along as it is.
graph::Datum to_datum(py::handle object);
// The same object will come back out. Someone else must keep it alive.
graph::Datum borrow_object(py::handle object);
// UTF-8, in which a lone surrogate is spelt out.
std::string text_of(py::handle text);

// By the identity of the tensor.
using TensorObjects = std::unordered_map<const void*, py::handle>;

// Gives a tensor the Python object that it already has, so that `is` holds as in eager code.
class ResultConverter {
 public:
  ResultConverter() = default;
  ResultConverter(std::span<PyObject* const> inputs, const TensorObjects* captured)
      : inputs_(inputs), captured_(captured) {}

  py::object convert(const graph::Datum& datum);

 private:
  py::object convert(const Tensor& tensor);

  std::span<PyObject* const> inputs_;
  const TensorObjects* captured_ = nullptr;
  TensorObjects made_;
};

// The object that each location was made from.
using LocationObjects = std::unordered_map<const graph::Location*, py::handle>;

struct Lowered {
  graph::Graph graph;
  TensorObjects captured;
  LocationObjects locations;
  std::vector<std::pair<py::handle, graph::ValueId>> values;  // By Value object.
  py::list tensors;                                           // Those in `captured`.
  py::list objects;  // Those in `locations`, and those that the graph borrows.
};

// Reads a Block of oarlock.jit._ir. Its first inputs are declared to be like `inputs`.
Lowered lower(py::handle main, py::handle value_class, const py::list& inputs);

void bind_parts(py::module_& module);
void bind_types(py::module_& module);

}  // namespace oarlock::python
