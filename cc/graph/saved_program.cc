#include "cc/graph/saved_program.h"

#include <algorithm>

#include "cc/core/copy.h"
#include "cc/graph/gradient_flags.h"
#include "cc/graph/types.h"

namespace oarlock::graph {
namespace {

class DefaultDeviceScope {
 public:
  explicit DefaultDeviceScope(Device device) : previous_(default_device()) {
    set_default_device(device);
  }
  DefaultDeviceScope(const DefaultDeviceScope&) = delete;
  DefaultDeviceScope& operator=(const DefaultDeviceScope&) = delete;
  ~DefaultDeviceScope() { set_default_device(previous_); }

 private:
  Device previous_;
};

template <class Named>
std::string names_of(const std::vector<Named>& entries) {
  std::string text;
  for (const Named& entry : entries) {
    text += join_message({text.empty() ? "'" : ", '", entry.name, "'"});
  }
  return text.empty() ? "none" : text;
}

void add_output(const std::string& name, const Datum& datum, Device device,
                std::vector<NamedTensor>& outputs) {
  if (const auto* items = datum.as_list()) {
    for (size_t i = 0; i < items->size(); ++i) {
      add_output(join_message({name, ".", i}), (*items)[i], device, outputs);
    }
  } else if (const auto* number = datum.as<Scalar>()) {
    outputs.push_back({name, scalar_tensor(*number, number->dtype(), device)});
  } else if (!datum.is_none()) {
    OARLOCK_CHECK(datum.as<Tensor>(), TypeError, "the output '", name, "' is ", datum.type_name(),
                  ", which cannot be given as a tensor");
    outputs.push_back({name, datum.tensor()});
  }
}

Graph prepared(Graph graph, const Signature& signature, const Environment& environment) {
  std::vector<Type> types;
  for (const InputSpec& input : signature.inputs) {
    types.push_back(Type::tensor(input.meta, signature.device));
  }
  declare_inputs(graph, types);
  if (environment.op_table() != OpTable::FORWARD) return graph;
  return with_gradient_flags(std::move(graph), signature.weights);
}

}  // namespace

SavedProgram::SavedProgram(const std::string& path, Device device, const Environment& environment)
    : SavedProgram(read_program(path, device, environment.op_table()), environment) {}

SavedProgram::SavedProgram(ProgramFile file, const Environment& environment)
    : signature_(std::move(file.signature)),
      program_(prepared(std::move(file.graph), signature_, environment), environment) {}

void SavedProgram::check_inputs(std::span<const Datum> inputs) const {
  OARLOCK_CHECK(inputs.size() == signature_.inputs.size(), TypeError, "the program's inputs are ",
                names_of(signature_.inputs), ", but it got ", inputs.size());
  for (size_t i = 0; i < inputs.size(); ++i) {
    const auto& [name, meta] = signature_.inputs[i];
    const auto* tensor = inputs[i].as<Tensor>();
    OARLOCK_CHECK(tensor && tensor->dtype() == meta.dtype && !tensor->is_sparse(), TypeError,
                  "the input '", name, "' must be a tensor of ", meta, ", but is ",
                  inputs[i].type_name());
    OARLOCK_CHECK(shapes_agree(tensor->shape(), meta.shape), ValueError, "the input '", name,
                  "' must have the shape ", meta.shape, ", but has ", tensor->shape());
  }
}

std::vector<Datum> SavedProgram::call(std::span<Datum> inputs, const Location** failed_at) const {
  check_inputs(inputs);
  const DefaultDeviceScope scope(signature_.device);
  return program_.run(inputs, failed_at);
}

void SavedProgram::reset_state() const {
  size_t next = 0;
  for (const Weight& weight : signature_.weights) {
    if (weight.role != kStateRole) continue;
    weight.tensor.rebind(copy_of(signature_.initial_state.at(next++)));
  }
}

std::vector<NamedTensor> SavedProgram::run(const std::vector<NamedTensor>& inputs) const {
  std::vector<Datum> arguments;
  for (const InputSpec& spec : signature_.inputs) {
    const auto input = std::ranges::find(inputs, spec.name, &NamedTensor::name);
    if (input == inputs.end()) continue;
    OARLOCK_CHECK(input->tensor.defined(), ValueError, "the input '", spec.name, "' is undefined");
    arguments.emplace_back(to_device(input->tensor, signature_.device));
  }
  OARLOCK_CHECK(arguments.size() == signature_.inputs.size() && arguments.size() == inputs.size(),
                ValueError, "the program's inputs are ", names_of(signature_.inputs),
                ", but it got ", names_of(inputs));
  const std::vector<Datum> results = call(arguments);
  std::vector<NamedTensor> outputs;
  for (size_t i = 0; i < results.size(); ++i) {
    add_output(signature_.outputs[i], results[i], signature_.device, outputs);
  }
  return outputs;
}

}  // namespace oarlock::graph
