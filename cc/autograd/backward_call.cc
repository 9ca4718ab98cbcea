#include <mutex>

#include "cc/autograd/history.h"
#include "cc/autograd/node.h"
#include "cc/autograd/recorder.h"

namespace oarlock::autograd {
namespace {

const Tensor& undefined_tensor() {
  static const Tensor undefined;
  return undefined;
}

Edge edge_of_saved(Node& node, const Node::Saved& saved) {
  using Origin = Node::Saved::Origin;
  if (saved.origin == Origin::OUTPUT) return {share(node), saved.index};
  return saved.origin == Origin::INPUT ? node.inputs[saved.index].edge : saved.edge;
}

Tensor placeholder_for(const Node& node, const Node::Saved& saved) {
  if (saved.data.defined()) return saved.data;
  const Node::Output& input = output_at(node.inputs[saved.index].edge);
  return Tensor::placeholder(input.meta, input.device);
}

}  // namespace

void check_saved(const Node::Saved& saved) {
  if (saved.meta_only) return;
  OARLOCK_CHECK(saved.data.defined(), Error,
                "its saved tensors were freed by an earlier backward pass; pass retain_graph=True "
                "to that one");
  OARLOCK_CHECK(saved.data.version() == saved.version, Error, "a tensor that its gradient needs (",
                saved.data, ") was overwritten in place, directly or through a view: it is at ",
                "version ", saved.data.version(), ", and was saved at version ", saved.version);
}

BackwardCall::BackwardCall(Node& node, std::span<Tensor> output_grads, std::span<const bool> wanted,
                           bool keep_saved)
    : node_(node), output_grads_(output_grads), wanted_(wanted), keeps_saved_(keep_saved) {
  results_.grow_to(node.inputs.size());
  if (!node.saved.empty()) unpack_saved();
}

BackwardCall::~BackwardCall() = default;

void BackwardCall::unpack_saved() {
  const std::lock_guard guard(node_.lock);
  for (const Node::Saved& saved : node_.saved) check_saved(saved);
  for (Node::Saved& saved : node_.saved) {
    if (saved.meta_only) {
      saved_.emplace_back(placeholder_for(node_, saved));
      continue;
    }
    Tensor& tensor = saved_.emplace_back(keeps_saved_ ? Tensor(saved.data) : std::move(saved.data));
    if (!grad_enabled()) continue;
    // This backward pass is recorded too, so the tensor gets back the history that it had.
    if (Edge edge = edge_of_saved(node_, saved)) {
      tensor = tensor.alias();
      history_of(tensor).edge = std::move(edge);
    }
  }
}

const Tensor& BackwardCall::saved(Slot slot) const {
  for (uint32_t i = 0; i < saved_.size(); ++i) {
    if (node_.saved[i].slot == slot) return saved_[i];
  }
  return undefined_tensor();
}

std::optional<Tensor> BackwardCall::saved_optional(Slot slot) const {
  const Tensor& tensor = saved(slot);
  return tensor.defined() ? std::optional(tensor) : std::nullopt;
}

std::vector<Tensor> BackwardCall::saved_list(Slot slot) const {
  std::vector<Tensor> list;
  for (uint32_t i = 0; i < saved_.size(); ++i) {
    if (node_.saved[i].slot == slot) list.push_back(saved_[i]);
  }
  return list;
}

std::optional<std::vector<Tensor>> BackwardCall::saved_optional_list(Slot slot) const {
  if (!saved(slot).defined()) return std::nullopt;
  return saved_list(slot);
}

const Tensor& BackwardCall::grad_or_zeros(size_t output) {
  Tensor& gradient = output_grads_[output];
  const Node::Output& described = node_.outputs[output];
  if (!gradient.defined()) gradient = zeros(described.meta, described.device);
  return gradient;
}

const Tensor& BackwardCall::grad(Slot slot) {
  for (uint32_t i = 0; i < node_.outputs.size(); ++i) {
    if (node_.outputs[i].slot == slot) return grad_or_zeros(i);
  }
  return undefined_tensor();
}

std::optional<Tensor> BackwardCall::grad_optional(Slot slot) {
  for (uint32_t i = 0; i < node_.outputs.size(); ++i) {
    if (node_.outputs[i].slot == slot && output_grads_[i].defined()) return output_grads_[i];
  }
  return std::nullopt;
}

std::vector<Tensor> BackwardCall::grad_list(Slot slot) {
  std::vector<Tensor> list;
  for (uint32_t i = 0; i < node_.outputs.size(); ++i) {
    if (node_.outputs[i].slot == slot) list.push_back(grad_or_zeros(i));
  }
  return list;
}

std::optional<std::vector<Tensor>> BackwardCall::grad_optional_list(Slot slot) {
  if (!grad_optional(slot)) return std::nullopt;
  return grad_list(slot);
}

Tensor* BackwardCall::result(Slot slot) {
  for (uint32_t i = 0; i < results_.size(); ++i) {
    if (node_.inputs[i].slot == slot && wanted_[i]) return &results_[i];
  }
  return nullptr;
}

std::vector<Tensor*> BackwardCall::results(Slot slot) {
  std::vector<Tensor*> list;
  for (uint32_t i = 0; i < results_.size(); ++i) {
    if (node_.inputs[i].slot == slot) list.push_back(wanted_[i] ? &results_[i] : nullptr);
  }
  return list;
}

}  // namespace oarlock::autograd
