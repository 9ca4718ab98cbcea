// `_C.graph.Type` and `infer_types`: a program's types, as Python reads them.
#include <pybind11/native_enum.h>

#include "cc/graph/aliases.h"
#include "cc/graph/types.h"
#include "python/ext/casters.h"
#include "python/ext/graph_data.h"

namespace oarlock::python {
namespace {

using graph::Type;

py::object size_object(graph::Size size) {
  if (size.is_known()) return py::int_(size.number);
  if (!size.is_named()) return py::none();
  return py::str(join_message({size.of, ".", size.axis}));
}

py::object sizes_of(const Type& type) {
  if (!type.sizes) return py::none();
  py::list sizes;
  for (const graph::Size size : *type.sizes) sizes.append(size_object(size));
  return py::tuple(sizes);
}

py::tuple items_of(const Type& type) {
  py::list items;
  for (const Type& item : type.items) items.append(item);
  return py::tuple(items);
}

py::tuple infer_types(py::handle main, const py::type& value_class, const py::list& inputs) {
  Lowered lowered = lower(main, value_class, inputs);
  graph::resolve(lowered.graph, OpTable::FORWARD);
  const graph::Types types(lowered.graph);
  const graph::Aliases aliases(lowered.graph);
  py::dict found;
  py::set written;
  for (const auto& [value, id] : lowered.values) {
    found[value] = types[id];
    if (aliases.is_written(id)) written.add(value);
  }
  return py::make_tuple(found, written);
}

}  // namespace

void bind_types(py::module_& module) {
  using py::arg;
  py::class_<Type> type(module, "Type", py::is_final());
  py::native_enum<Type::Kind>(type, "Kind", "enum.Enum")
      .value("ANY", Type::Kind::ANY)
      .value("NOTHING", Type::Kind::NOTHING)
      .value("NUMBER", Type::Kind::NUMBER)
      .value("TENSOR", Type::Kind::TENSOR)
      .value("LIST", Type::Kind::LIST)
      .finalize();
  type.def_readonly("kind", &Type::kind)
      .def_readonly("may_be_none", &Type::may_be_none)
      .def_readonly("may_be_undefined", &Type::may_be_undefined)
      .def_readonly("on_cpu", &Type::on_cpu)
      .def_readonly("any_length", &Type::any_length)
      .def_property_readonly("dtype",
                             [](const Type& self) {
                               return self.dtype == DType::UNDEFINED ? py::object(py::none())
                                                                     : py::cast(self.dtype);
                             })
      .def_property_readonly("sizes", &sizes_of)
      .def_property_readonly("value", [](const Type& self) { return size_object(self.value); })
      .def_property_readonly("items", &items_of);
  module.def("infer_types", &infer_types, arg("main"), arg("value_class"), arg("inputs"));
}

}  // namespace oarlock::python
