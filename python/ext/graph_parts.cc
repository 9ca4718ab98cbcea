// `_C.graph.parts_of`: the ops that one call of a composite makes.
#include <unordered_map>

#include "cc/core/copy.h"
#include "cc/core/parts.h"
#include "cc/graph/arguments.h"
#include "python/ext/arguments.h"
#include "python/ext/casters.h"
#include "python/ext/graph_data.h"
#include "python/ext/op_call.h"

namespace oarlock::python {
namespace {

template <class Visit>
void for_each_tensor(const std::vector<Value>& values, const Visit& visit) {
  for (const Value& value : values) {
    if (const auto* tensor = std::get_if<Tensor>(&value)) visit(*tensor);
    if (const auto* list = std::get_if<std::vector<Tensor>>(&value)) {
      for (const Tensor& tensor : *list) visit(tensor);
    }
  }
}

py::list to_python(const std::vector<Value>& values) {
  py::list objects;
  for (const Value& value : values) objects.append(checked(from_value(value)));
  return objects;
}

// A composite may answer a placeholder with a short cut that gives the right shape alone. So each
// tensor gets a storage, at no address: the composite takes its real steps, or fails as it reads.
class PartList final : public PartListener {
 public:
  void fill(const Tensor& tensor) {
    if (!tensor.is_placeholder()) return;
    const Storage storage(nullptr, tensor.nbytes(), Device::cpu(), nullptr, nullptr);
    tensor.rebind(Tensor::from_storage(storage, tensor.dtype(), tensor.shape(), tensor.strides()));
    owners_[storage.identity()] = tensor;
  }

  // What `Tensor::alias` made is the same elements, with no gradient.
  void explain(const Tensor& tensor) {
    const auto owner = owners_.find(tensor.storage().identity());
    if (owner == owners_.end() || owner->second.is_same(tensor)) return;
    OARLOCK_CHECK(is_same_view(owner->second, tensor), ValueError, "it makes a view without an op");
    add("tensor.detach", {owner->second}, {tensor});
  }

  void heard(const char* op, std::vector<Value> arguments, std::vector<Value> outputs) override {
    for_each_tensor(arguments, [&](const Tensor& tensor) { explain(tensor); });
    for_each_tensor(outputs, [&](const Tensor& tensor) { fill(tensor); });
    add(op, arguments, outputs);
  }

  py::list parts;

 private:
  void add(const char* op, const std::vector<Value>& arguments, const std::vector<Value>& outputs) {
    parts.append(py::make_tuple(op, to_python(arguments), to_python(outputs)));
  }

  std::unordered_map<const void*, Tensor> owners_;  // By storage.
};

py::tuple parts_of(std::string_view name, const py::list& given) {
  const OpInfo& op = op_named(OpTable::FORWARD, name);
  OARLOCK_CHECK(given.size() == op.arguments.size(), TypeError, name, " takes ",
                op.arguments.size(), " arguments, got ", given.size());
  PartList list;
  std::vector<Value> arguments, results(op.outputs.size());
  for (size_t i = 0; i < given.size(); ++i) {
    arguments.push_back(to_value(given[i].ptr(), op.arguments[i]));
  }
  std::vector<const Value*> pointers;
  for (const Value& argument : arguments) pointers.push_back(&argument);
  for_each_tensor(arguments, [&](const Tensor& tensor) { list.fill(tensor); });
  {
    const PartsGuard guard(list);
    op.call(pointers.data(), results.data());
  }
  for_each_tensor(results, [&](const Tensor& tensor) { list.explain(tensor); });
  return py::make_tuple(list.parts, to_python(results));
}

DType number_dtype(std::string_view name, py::handle number, DType partner) {
  return arguments::number_dtype(op_named(OpTable::FORWARD, name),
                                 to_scalar(number.ptr(), "number"), partner);
}

}  // namespace

void bind_parts(py::module_& module) {
  using py::arg;
  module.def("parts_of", &parts_of, arg("name"), arg("arguments"));
  module.def("number_dtype", &number_dtype, arg("name"), arg("number"), arg("partner"));
}

}  // namespace oarlock::python
