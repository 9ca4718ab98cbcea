#include "cc/autograd/rows/recorded_run.h"

#include <optional>

#include "cc/autograd/history.h"
#include "cc/core/copy.h"

namespace oarlock::autograd::rows {
namespace {

// The distance between its rows, if there is one and each is contiguous.
std::optional<int64_t> row_stride(const Tensor& tensor, size_t row_axes, int64_t width) {
  if (tensor.is_contiguous()) return width;
  if (width > 1 && tensor.strides().back() != 1) return std::nullopt;
  std::optional<int64_t> stride;
  int64_t rows = 1;
  for (size_t axis = row_axes; axis-- > 0; rows *= tensor.shape()[axis]) {
    if (tensor.shape()[axis] == 1) continue;
    if (!stride) stride = tensor.strides()[axis];
    if (tensor.strides()[axis] != *stride * rows) return std::nullopt;
  }
  // Products and sums take rows that are apart. Single elements are quicker side by side.
  return stride >= width && width > 1 ? stride : std::nullopt;
}

}  // namespace

Variant::Variant(std::shared_ptr<const RowProgram> given, const std::vector<bool>& needed)
    : program(std::move(given)), forward(*program, needed) {
  for (size_t i = 0; i < needed.size(); ++i) {
    if (needed[i]) node_inputs.push_back(i);
  }
  for (size_t i = 0; i < program->outputs.size(); ++i) {
    if (forward.needs_gradient[program->outputs[i]]) node_outputs.push_back(i);
  }
  for (const std::vector<int>& saves : forward.saves) saving_terms += !saves.empty();
}

RunTensors::RunTensors(const RowProgram& program, const Shape& row_shape, size_t count)
    : program_(program), row_shape_(row_shape), tensors_(count), strides_(count) {}

Shape RunTensors::shape_of(const Term& term) const {
  if (!term.has_rows()) return term.shape;
  Shape shape = row_shape_;
  if (program_.has_column_axis) shape.push_back(term.width);
  return shape;
}

void RunTensors::set(size_t index, const Term& term, Tensor tensor) {
  if (term.has_rows()) {
    const std::optional<int64_t> stride = row_stride(tensor, program_.row_axes, term.width);
    if (!stride) tensor = contiguous(tensor);
    strides_[index] = stride.value_or(term.width);
  } else if (term.kind == Kind::SHARED && !tensor.is_contiguous()) {
    tensor = contiguous(tensor);
  }
  tensors_[index] = std::move(tensor);
}

const Tensor& RunTensors::make(size_t index, const Term& term) {
  set(index, term, Tensor::empty(shape_of(term), program_.dtype));
  return tensors_[index];
}

void RunTensors::run(const Schedule& schedule, const Tensor& kept) const {
  rows::run(schedule, {numel_of(row_shape_), kept, tensors_, strides_});
}

RecordedRun::RecordedRun(std::shared_ptr<Variant> variant, Shape row_shape, Saved saved, Node& node)
    : variant_(std::move(variant)),
      row_shape_(std::move(row_shape)),
      node_(node),
      saved_(std::make_shared<const Saved>(std::move(saved))),
      is_freed_(variant_->program->terms.size()),
      terms_to_free_(variant_->saving_terms) {}

void RecordedRun::differentiate(BackwardCall& call) {
  const RowProgram& program = *variant_->program;
  const std::span<const Tensor> grads = call.all_grads();
  const std::vector<Tensor*> results = call.results(0);
  std::vector<bool> flags;
  for (const Tensor& grad : grads) flags.push_back(grad.defined());
  for (const Tensor* result : results) flags.push_back(result != nullptr);
  const auto pass = variant_->backward.get(flags, [&] {
    std::vector<bool> arrived(program.outputs.size()), wanted(program.inputs.size());
    for (size_t i = 0; i < grads.size(); ++i)
      arrived[variant_->node_outputs[i]] = grads[i].defined();
    for (size_t i = 0; i < results.size(); ++i) wanted[variant_->node_inputs[i]] = results[i];
    return std::make_shared<const BackwardPass>(program, variant_->forward, arrived, wanted);
  });
  const std::shared_ptr<const Saved> saved = use_saved(*pass, call.keeps_saved());
  grad_enabled() ? replay(*saved, grads, results) : run_fused(*pass, *saved, grads, results);
}

std::shared_ptr<const Saved> RecordedRun::use_saved(const BackwardPass& pass, bool keep) {
  const ForwardPass& forward = variant_->forward;
  const std::lock_guard guard(node_.lock);
  for (const int term : pass.saving_terms) {
    if (is_freed_[term]) check_saved({});
    for (const int root : forward.saves[term]) {
      if (forward.tensors[root] < 0) continue;
      const auto& [data, version] = saved_->tensors[forward.tensors[root]];
      if (data.version() != version) check_saved({.data = data, .version = version});
    }
  }
  if (keep || pass.saving_terms.empty()) return saved_;
  for (const int term : pass.saving_terms) is_freed_[term] = true;
  terms_to_free_ -= pass.saving_terms.size();
  static const auto& nothing = *new std::shared_ptr<const Saved>(new Saved);
  return terms_to_free_ > 0 ? saved_ : std::exchange(saved_, nothing);
}

void RecordedRun::run_fused(const BackwardPass& pass, const Saved& saved,
                            std::span<const Tensor> grads, std::span<Tensor* const> results) const {
  const RowProgram& program = *variant_->program;
  const size_t inputs = program.inputs.size(), count = inputs + program.outputs.size();
  const auto term_of = [&](size_t tensor) -> const Term& {
    return program
        .terms[tensor < inputs ? program.inputs[tensor] : program.outputs[tensor - inputs]];
  };
  RunTensors tensors(program, row_shape_, 2 * count);
  for (size_t i = 0; i < saved.tensors.size(); ++i) {
    if (saved.tensors[i].data.defined()) tensors.set(i, term_of(i), saved.tensors[i].data);
  }
  for (size_t i = 0; i < grads.size(); ++i) {
    const size_t output = inputs + variant_->node_outputs[i];
    if (grads[i].defined()) tensors.set(count + output, term_of(output), grads[i]);
  }
  for (size_t i = 0; i < results.size(); ++i) {
    const size_t input = variant_->node_inputs[i];
    if (pass.reached[input]) *results[i] = tensors.make(count + input, term_of(input));
  }
  tensors.run(pass.schedule, saved.kept);
}

}  // namespace oarlock::autograd::rows
