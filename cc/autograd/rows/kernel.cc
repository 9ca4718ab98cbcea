#include "cc/autograd/rows/kernel.h"

#include <algorithm>
#include <optional>

#include "cc/autograd/formula_terms.h"
#include "cc/autograd/rows/recorded_run.h"
#include "cc/core/parallel.h"

namespace oarlock::autograd::rows {
namespace {

// Where rows are too few to go round, the separate op shares out the columns of such a weight.
bool is_large_weight(const Term& term) {
  return term.kind == Kind::WEIGHT && numel_of(term.shape) > 1 << 16;
}

class Kernel final : public graph::FusedKernel {
 public:
  explicit Kernel(const RowProgram& program)
      : program_(std::make_shared<const RowProgram>(program)),
        has_large_weight_(std::ranges::any_of(program.terms, is_large_weight)) {}

  // Without gradients, the ops are fused in other ways.
  bool try_run(const graph::Call&) const override { return false; }

  bool try_record(const graph::Call& call) const override {
    // A watcher of the tape, such as a hook for saved tensors, is shown each op.
    if (on_record.load(std::memory_order_relaxed)) return false;
    const std::optional<Shape> row_shape = find_row_shape(call);
    if (!row_shape) return false;
    if (has_large_weight_ && numel_of(*row_shape) < kFewestRowsPerThread * num_threads())
      return false;

    const RowProgram& program = *program_;
    const size_t inputs = program.inputs.size(), outputs = program.outputs.size();
    RunTensors tensors(program, *row_shape, inputs + outputs);
    std::vector<bool> needed(inputs);
    for (size_t i = 0; i < inputs; ++i) {
      needed[i] = requires_grad(call.input(i).tensor());
      tensors.set(i, program.terms[program.inputs[i]], call.input(i).tensor());
    }
    std::shared_ptr<Variant> variant =
        variants_.get(needed, [&] { return std::make_shared<Variant>(program_, needed); });
    if (variant->was_replayed.load(std::memory_order_relaxed)) return false;
    const ForwardPass& forward = variant->forward;

    Saved saved{.tensors = std::vector<Saved::Entry>(inputs + outputs)};
    const auto save_if_read = [&](int term, const Tensor& tensor) {
      if (!forward.is_saved[term]) return;
      saved.tensors[forward.tensors[term]] = {tensor.alias(), tensor.version()};
    };
    for (size_t i = 0; i < inputs; ++i) save_if_read(program.inputs[i], call.input(i).tensor());
    for (size_t i = 0; i < outputs; ++i) {
      save_if_read(program.outputs[i], tensors.make(inputs + i, program.terms[program.outputs[i]]));
    }
    if (forward.kept_width > 0) {
      saved.kept = Tensor::empty({forward.kept_width, numel_of(*row_shape)}, program.dtype);
    }
    tensors.run(forward.schedule, saved.kept);
    for (size_t i = 0; i < outputs; ++i) call.output(i) = tensors.take(inputs + i);
    record(call, std::move(variant), *row_shape, std::move(saved));
    return true;
  }

 private:
  // The sizes of the axes that count rows, if every input is what the program was made for.
  std::optional<Shape> find_row_shape(const graph::Call& call) const {
    const RowProgram& program = *program_;
    std::optional<Shape> row_shape;
    for (size_t i = 0; i < program.inputs.size(); ++i) {
      const Term& term = program.terms[program.inputs[i]];
      const auto* tensor = call.input(i).as<Tensor>();
      if (!tensor || tensor->dtype() != program.dtype || !tensor->device().is_cpu() ||
          tensor->is_sparse() || tensor->is_placeholder() || tensor->numel() == 0) {
        return std::nullopt;
      }
      const Shape& shape = tensor->shape();
      if (!term.has_rows()) {
        if (shape != term.shape) return std::nullopt;
        continue;
      }
      if (shape.size() != program.row_axes + program.has_column_axis) return std::nullopt;
      if (program.has_column_axis && shape.back() != term.width) return std::nullopt;
      if (!row_shape) row_shape.emplace(shape.begin(), shape.begin() + program.row_axes);
      if (!std::equal(row_shape->begin(), row_shape->end(), shape.begin())) return std::nullopt;
    }
    return row_shape;
  }

  void record(const graph::Call& call, std::shared_ptr<Variant> variant, const Shape& row_shape,
              Saved saved) const {
    if (variant->node_outputs.empty()) return;
    Recorder record(program_->terms[program_->outputs.back()].op->name);
    for (const size_t i : variant->node_inputs) record.input(0, call.input(i).tensor());
    for (const size_t i : variant->node_outputs) {
      record.output(0, std::get<Tensor>(call.output(i).plain()));
    }
    auto* run = new RecordedRun(std::move(variant), row_shape, std::move(saved),
                                const_cast<Node&>(record.node()));
    record.finish(GradientFunction{[](void* state, BackwardCall& call) {
                                     static_cast<RecordedRun*>(state)->differentiate(call);
                                   },
                                   run,
                                   [](void* state) { delete static_cast<RecordedRun*>(state); }});
  }

  std::shared_ptr<const RowProgram> program_;
  bool has_large_weight_;
  mutable ByFlags<Variant> variants_;
};

}  // namespace

bool has_gradient_loops(const OpInfo& op) {
  for (size_t i = 0; i < op.arguments.size(); ++i) {
    const bool is_tensor = op.arguments[i].type == ArgumentType::TENSOR;
    if (is_tensor && !composite::find_gradient_loop(op.name, i)) return false;
  }
  return true;
}

std::shared_ptr<const graph::FusedKernel> recording_kernel(const RowProgram& program) {
  return std::make_shared<Kernel>(program);
}

}  // namespace oarlock::autograd::rows
