// A gradient that is to be differentiated again needs the tape that the separate ops would have
// made. So they are run, on zeros where an input was not saved, and each result that was saved is
// given its true elements. No gradient reads the others.
#include "cc/autograd/engine.h"
#include "cc/autograd/history.h"
#include "cc/autograd/rows/recorded_run.h"
#include "cc/core/copy.h"
#include "cc/ops/dygraph_functions.h"

namespace oarlock::autograd::rows {
namespace {

// A tensor of its own whose gradient goes to `edge`. Asking for that gradient stops here, short of
// the hooks and the history of the input that it stands for.
Tensor linked_to(const Edge& edge, const Tensor& data) {
  const Tensor source = data.alias();
  history_of(source).edge = edge;
  Tensor linked = data.alias();
  Recorder record("assign");
  record.input(0, source);
  record.output(0, linked);
  record.finish([](BackwardCall& call) { *call.result(0) = call.grad(0); });
  return linked;
}

Tensor apply_formula(const RowProgram& program, const Term& term,
                     std::span<const Tensor> operands) {
  std::vector<Value> arguments;
  for (size_t i = 0; i < operands.size(); ++i) {
    const bool is_tensor = term.op->arguments[i].type == ArgumentType::TENSOR;
    arguments.push_back(is_tensor ? Value(operands[i]) : program.terms[term.operands[i]].number);
  }
  std::vector<const Value*> pointers;
  for (const Value& argument : arguments) pointers.push_back(&argument);
  Value result;
  term.op->call(pointers.data(), &result);
  return unbox_tensor(result);
}

Tensor apply(const RowProgram& program, const Term& term, const std::vector<Tensor>& operands) {
  switch (term.kind) {
    case Kind::NUMBER:
      return scalar_tensor(term.number, program.dtype);
    case Kind::LINEAR:
      return operands.size() == 3
                 ? linear_ad_func(operands[0], operands[1], operands[2])
                 : matmul_ad_func(operands[0], operands[1], false, term.transposes);
    case Kind::COLUMNS:
      return narrow_ad_func(operands[0], -1, term.first_column, term.width);
    case Kind::CONCAT:
      return concat_ad_func(operands, -1);
    default:
      return apply_formula(program, term, operands);
  }
}

// What an op saves of its own result has the history of the output that the user holds.
void redirect_saved_output(const Tensor& result, const Edge& output) {
  for (Node::Saved& saved : edge_of(result).node->saved) {
    if (saved.origin != Node::Saved::Origin::OUTPUT) continue;
    saved.origin = Node::Saved::Origin::OTHER;
    saved.edge = output;
  }
}

}  // namespace

void RecordedRun::replay(const Saved& saved, std::span<const Tensor> grads,
                         std::span<Tensor* const> results) const {
  const RowProgram& program = *variant_->program;
  const ForwardPass& forward = variant_->forward;
  variant_->was_replayed.store(true, std::memory_order_relaxed);
  const RunTensors shapes(program, row_shape_, 0);
  std::vector<Tensor> values(program.terms.size());
  std::vector<int> lost;  // Saved, but freed or overwritten since.
  const auto elements_of = [&](int term) -> Tensor {
    if (!forward.is_saved[term]) return {};
    const int tensor = forward.tensors[term];
    if (tensor < 0 && saved.kept.defined()) {
      const Shape shape = shapes.shape_of(program.terms[term]);
      const int64_t offset = forward.matrices[term].place.start * numel_of(row_shape_);
      return saved.kept.as_strided(shape, contiguous_strides(shape), offset);
    }
    if (tensor >= 0 && !saved.tensors.empty()) {
      const auto& [data, version] = saved.tensors[tensor];
      if (data.version() == version) return data;
    }
    lost.push_back(term);
    return {};
  };

  for (const int input : program.inputs) {
    values[input] = elements_of(input);
    if (values[input].defined()) continue;
    values[input] = zeros({shapes.shape_of(program.terms[input]), program.dtype}, Device::cpu());
  }
  std::vector<Tensor> inputs;
  for (size_t i = 0; i < results.size(); ++i) {
    Tensor& value = values[program.inputs[variant_->node_inputs[i]]];
    value = linked_to(node_.inputs[i].edge, value);
    if (results[i]) inputs.push_back(value);
  }
  for (int index = 0; index < std::ssize(values); ++index) {
    if (values[index].defined()) continue;
    const Term& term = program.terms[index];
    std::vector<Tensor> operands;
    for (const int operand : term.operands) operands.push_back(values[operand]);
    values[index] = apply(program, term, operands);
    if (!term.has_rows()) continue;
    if (const Tensor elements = elements_of(index); elements.defined()) {
      copy_into(values[index], elements);
    }
  }
  // Whichever gradient reads one of these is an error, as it would be without fusion.
  for (const int term : lost) values[term].bump_version();

  std::vector<Tensor> outputs, output_grads;
  for (uint32_t i = 0; i < grads.size(); ++i) {
    const Tensor& output = values[program.outputs[variant_->node_outputs[i]]];
    redirect_saved_output(output, {share(node_), i});
    if (!grads[i].defined()) continue;
    outputs.push_back(output);
    output_grads.push_back(grads[i]);
  }
  if (outputs.empty()) return;
  const std::vector<Tensor> found =
      gradients(outputs, inputs, output_grads,
                {.retain_graph = true, .create_graph = true, .allow_unused = true});
  auto next = found.begin();
  for (Tensor* result : results) {
    if (result) *result = *next++;
  }
}

}  // namespace oarlock::autograd::rows
