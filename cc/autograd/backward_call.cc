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

void check_saved(const Node::Saved& saved) {
  OARLOCK_CHECK(saved.data.defined(), Error,
                "its saved tensors were freed by an earlier backward pass; pass retain_graph=True "
                "to that one");
  OARLOCK_CHECK(saved.data.version() == saved.version, Error, "a tensor that its gradient needs (",
                saved.data, ") was overwritten in place, directly or through a view: it is at ",
                "version ", saved.data.version(), ", and was saved at version ", saved.version);
}

}  // namespace

BackwardCall::BackwardCall(Node& node, std::span<Tensor> output_grads, std::span<const bool> wanted,
                           bool keep_saved)
    : node_(node), output_grads_(output_grads), wanted_(wanted) {
  results_.grow_to(node.inputs.size());
  if (!node.saved.empty()) unpack_saved(keep_saved);
}

BackwardCall::~BackwardCall() = default;

void BackwardCall::unpack_saved(bool keep) {
  const std::lock_guard guard(node_.lock);
  for (const Node::Saved& saved : node_.saved) check_saved(saved);
  for (Node::Saved& saved : node_.saved) {
    const bool release = !keep && !saved.data.is_placeholder();
    Tensor& tensor = saved_.emplace_back(release ? std::move(saved.data) : Tensor(saved.data));
    if (!grad_enabled()) continue;
    // This backward pass is recorded too, so the tensor gets back the history that it had.
    const bool is_output = saved.own_output != Node::Saved::kNotAnOutput;
    if (!is_output && !saved.edge) continue;
    tensor = tensor.alias();
    history_of(tensor).edge = is_output ? Edge{share(node_), saved.own_output} : saved.edge;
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
