#include "cc/autograd/recorder.h"

#include <exception>

#include "cc/autograd/history.h"
#include "cc/autograd/node.h"
#include "cc/core/copy.h"
#include "cc/core/stream_guard.h"

namespace oarlock::autograd {
namespace {

using Origin = Node::Saved::Origin;

// An undefined input is for the op to report, so everything before the op lets it pass.
Edge edge_if_defined(const Tensor& tensor) { return tensor.defined() ? edge_of(tensor) : Edge(); }

// The accelerator that the op ran on, if any. That of a copy to the host is its input's.
Device device_of(const Node& node) {
  for (const Node::Output& output : node.outputs) {
    if (!output.device.is_cpu()) return output.device;
  }
  for (const Node::Input& input : node.inputs) {
    if (!input.edge) continue;
    const Device device = output_at(input.edge).device;
    if (!device.is_cpu()) return device;
  }
  return Device::cpu();
}

}  // namespace

bool any_requires_grad(Tensors tensors) {
  for (const Tensor& tensor : tensors) {
    const History* history = tensor.defined() ? find_history(tensor) : nullptr;
    if (history && history->edge) return true;
  }
  return false;
}

bool write_is_recorded(Tensors targets) {
  for (const Tensor& target : targets) {
    const History* history = target.defined() ? find_history(target) : nullptr;
    if (!history) continue;
    if (history->edge || (history->base.defined() && requires_grad(history->base))) return true;
  }
  return false;
}

void track_views(Results views, Tensors parent) {
  for (const Tensor& source : parent) {
    for (Tensor& view : views) {
      if (!view.defined() || !share_memory(view, source)) continue;
      if (view.is_same(source)) view = view.alias();
      const bool by_strides =
          !view.is_sparse() && !source.is_sparse() && view.dtype() == source.dtype();
      const bool cut_off = requires_grad(source) && !requires_grad(view);
      link_view(view, source,
                cut_off      ? ViewKind::CONSTANT
                : by_strides ? ViewKind::TRACKED
                             : ViewKind::OPAQUE);
    }
  }
}

Recorder::Recorder(const char* name) : node_(new Node(name)) {}

Recorder::~Recorder() { const Shared<Node> released(node_); }

void Recorder::target(Tensors targets) { add_targets(targets, true); }

void Recorder::reshaped_target(Tensors targets) { add_targets(targets, false); }

void Recorder::add_targets(Tensors targets, bool elements) try {
  for (const Tensor& target : targets) {
    if (!target.defined()) continue;
    check_writable(target, elements);
    targets_.emplace_back(&target, elements);
  }
} catch (Error& error) {
  error.name_op(node_->name);
  throw;
}

void Recorder::require(Tensor*& output) {
  if (!output) output = unasked_.emplace_back(std::make_unique<Tensor>()).get();
}

void Recorder::require(std::vector<Tensor*>& outputs) {
  for (Tensor*& output : outputs) require(output);
}

void Recorder::input(Slot slot, Tensors inputs) {
  for (const Tensor& tensor : inputs) add_input(slot, tensor, edge_if_defined(tensor));
}

void Recorder::refuse(Tensors inputs, const char* reason) {
  for (const Tensor& tensor : inputs) {
    if (Edge edge = edge_if_defined(tensor)) {
      add_input(kNoSlot, tensor, std::move(edge));
      node_->refusal = reason;
    }
  }
}

void Recorder::add_input(Slot slot, const Tensor& tensor, Edge edge) {
  node_->inputs.emplace_back(std::move(edge), slot);
  inputs_.emplace_back(tensor.identity());
}

bool Recorder::wants(Slot slot) const {
  for (const Node::Input& input : node_->inputs) {
    if (input.slot == slot && input.edge) return true;
  }
  return false;
}

void Recorder::save(Slot slot, Tensors tensors) {
  for (const Tensor& tensor : tensors) {
    if (!tensor.defined()) continue;
    Tensor data = will_overwrite(tensor) ? copy_of(tensor) : tensor.alias();
    const uint64_t version = data.version();
    if (const auto index = find_input(tensor)) {
      node_->saved.emplace_back(slot, Origin::INPUT, *index, false, std::move(data), version);
    } else {
      node_->saved.emplace_back(slot, Origin::OTHER, 0U, false, std::move(data), version,
                                edge_of(tensor));
    }
  }
}

void Recorder::save_meta(Slot slot, Tensors tensors) {
  for (const Tensor& tensor : tensors) {
    if (!tensor.defined()) continue;
    if (const auto index = find_input(tensor); index && node_->inputs[*index].edge) {
      node_->saved.emplace_back(slot, Origin::INPUT, *index, true);
    } else {
      node_->saved.emplace_back(slot, Origin::OTHER, 0U, true,
                                Tensor::placeholder(tensor.meta(), tensor.device()));
    }
  }
}

void Recorder::save_meta(Slot slot, const std::vector<Tensor*>& outputs) {
  for (const Tensor* tensor : outputs) save_meta(slot, tensor);
}

void Recorder::output(Slot slot, Results outputs) {
  for (Tensor& tensor : outputs) {
    if (!tensor.defined()) continue;
    // A kernel may hand back one of its inputs, whose history must stay as it is.
    const bool is_new = tensor.use_count() == 1 && !tensor.autograd_state();
    if (!is_new && !find_target(tensor)) tensor = tensor.alias();
    add_output(slot, tensor);
  }
}

void Recorder::output(Slot slot, const std::vector<Tensor*>& outputs) {
  for (Tensor* tensor : outputs) output(slot, tensor);
}

void Recorder::add_output(Slot slot, const Tensor& tensor) {
  node_->outputs.emplace_back(tensor.meta(), tensor.device(), slot);
  outputs_.emplace_back(&tensor);
}

void Recorder::save_output(Slot slot, Tensors outputs) {
  for (const Tensor& tensor : outputs) {
    if (!tensor.defined()) continue;
    const auto index = is_floating(tensor.dtype()) ? find_output(tensor) : std::nullopt;
    node_->saved.emplace_back(slot, index ? Origin::OUTPUT : Origin::OTHER, index.value_or(0),
                              false, tensor.alias(), tensor.version());
  }
}

void Recorder::save_output(Slot slot, const std::vector<Tensor*>& outputs) {
  for (const Tensor* tensor : outputs) save_output(slot, tensor);
}

void Recorder::finish(GradientFunction function) {
  node_->function = function;
  // What was overwritten without a gradient no longer depends on its past.
  for (const Target& target : targets_) {
    const Tensor& tensor = *target.tensor;
    if (!find_output(tensor) && write_is_recorded(tensor)) {
      add_output(kNoSlot, tensor);
    }
  }
  if (const Device device = device_of(*node_); !device.is_cpu()) {
    node_->stream = current_stream(device);
  }
  // The op has run, so what it overwrote gets its new history even if the watcher fails.
  std::exception_ptr failure;
  if (const auto watch = on_record.load(std::memory_order_relaxed)) [[unlikely]] {
    try {
      watch(*node_);
    } catch (const std::exception&) {
      failure = std::current_exception();
    }
  }
  node_->take_next_sequence();

  Shared<Node> node(std::exchange(node_, nullptr));
  for (uint32_t index = 0; index < outputs_.size(); ++index) {
    const Tensor& tensor = *outputs_[index];
    if (!is_floating(tensor.dtype())) continue;
    Edge edge{index + 1 < outputs_.size() ? Shared<Node>(node) : std::move(node), index};
    const Target* target = find_target(tensor);
    if (target && target->elements) {
      record_write(tensor, std::move(edge));
    } else {
      set_edge(history_of(tensor), std::move(edge));
    }
  }
  if (failure) std::rethrow_exception(failure);
}

const Recorder::Target* Recorder::find_target(const Tensor& tensor) const {
  for (const Target& target : targets_) {
    if (target.tensor->is_same(tensor)) return &target;
  }
  return nullptr;
}

// Versions are counted for a whole storage, so it is not enough to miss the target's elements.
bool Recorder::will_overwrite(const Tensor& tensor) const {
  for (const Target& target : targets_) {
    if (share_memory(*target.tensor, tensor)) return true;
  }
  return false;
}

std::optional<uint32_t> Recorder::find_input(const Tensor& tensor) {
  for (uint32_t tried = 0; tried < inputs_.size(); ++tried) {
    if (next_input_ == inputs_.size()) next_input_ = 0;
    if (inputs_[next_input_++] == tensor.identity()) return next_input_ - 1;
  }
  return std::nullopt;
}

std::optional<uint32_t> Recorder::find_output(const Tensor& tensor) const {
  for (uint32_t index = 0; index < outputs_.size(); ++index) {
    if (outputs_[index]->is_same(tensor)) return index;
  }
  return std::nullopt;
}

void deliver(Tensor result, Tensor* output) {
  if (output) *output = std::move(result);
}

void deliver(std::vector<Tensor> results, const std::vector<Tensor*>& outputs) {
  OARLOCK_CHECK(outputs.empty() || outputs.size() == results.size(), ValueError, "expected ",
                outputs.size(), " gradients, but the invoked op gave ", results.size());
  for (size_t i = 0; i < outputs.size(); ++i) deliver(std::move(results[i]), outputs[i]);
}

}  // namespace oarlock::autograd
