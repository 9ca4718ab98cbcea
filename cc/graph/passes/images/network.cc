#include "cc/graph/passes/images/network.h"

#include <algorithm>
#include <utility>

#include "cc/core/dispatch.h"
#include "cc/graph/passes/images/steps.h"

namespace oarlock::graph::images {
namespace {

bool is_plain(const Tensor& tensor) {
  return tensor.dtype() == DType::FLOAT32 && tensor.device().is_cpu() && !tensor.is_sparse() &&
         !tensor.is_placeholder() && tensor.numel() > 0 && tensor.rank() <= kRank;
}

class NetworkKernel final : public FusedKernel {
 public:
  explicit NetworkKernel(Network network)
      : network_(std::move(network)), uses_(network_.value_count), spent_(steps().size()) {
    for (const Id id : network_.outputs) ++uses_[id];
    for (size_t index = steps().size(); index-- > 0;) {
      for (const Id id : steps()[index].operands) {
        if (uses_[id]++ == 0) spent_[index].push_back(id);
      }
    }
  }

  bool try_run(const Call& call) const override {
    int64_t elements = 0;
    for (size_t i = 0; i < call.inputs.size(); ++i) {
      const auto* tensor = call.input(i).as<Tensor>();
      if (tensor && !is_plain(*tensor)) return false;
      if (tensor) elements += tensor->numel();
    }
    std::optional<std::vector<Tensor>> outputs;
    {
      // Each element takes part in many products.
      const LongKernelScope scope(elements * kProductsPerElement);
      try {
        outputs = compute(call);
      } catch (const Error&) {
        // The op at fault raises it, in its own words and with its place in the source.
      }
    }
    for (size_t i = 0; outputs && i < outputs->size(); ++i) call.output(i) = (*outputs)[i];
    return outputs.has_value();
  }

 private:
  static constexpr int64_t kProductsPerElement = 8;

  const std::vector<Step>& steps() const { return network_.steps; }

  // Large images go through the network a few at a time, so that they stay in the caches. Each part
  // reads all the weights, so more of those call for larger parts.
  std::vector<std::optional<BatchPart>> split_batch(const Call& call) const {
    constexpr int64_t kFewestPixels = 1 << 16, kWeightsPerPixel = 32;
    int64_t batch = 0, area = 1, weights = 0;
    for (size_t input = 0; input < call.inputs.size(); ++input) {
      const auto* tensor = call.input(input).as<Tensor>();
      if (!tensor || tensor->rank() != kRank) continue;
      if (uses_[network_.inputs[input]] == 0) {
        weights += tensor->numel();
        continue;
      }
      if (batch != 0 && tensor->size(0) != batch) return {std::nullopt};
      batch = tensor->size(0);
      area = std::max(area, tensor->size(2) * tensor->size(3));
    }
    const int64_t pixels = std::max(kFewestPixels, weights / kWeightsPerPixel);
    const int64_t count = std::max<int64_t>(batch / std::max<int64_t>(pixels / area, 1), 1);
    if (count == 1) return {std::nullopt};
    std::vector<std::optional<BatchPart>> parts;
    for (int64_t i = 0; i < count; ++i) {
      const int64_t first = i * batch / count;
      parts.push_back(BatchPart{first, (i + 1) * batch / count - first, batch});
    }
    return parts;
  }

  std::optional<std::vector<Tensor>> compute(const Call& call) const {
    const std::vector<Id>& ids = network_.outputs;
    std::vector<Tensor> outputs(ids.size());
    for (const std::optional<BatchPart>& part : split_batch(call)) {
      Workspace workspace(network_, call, part);
      if (!run_steps(workspace)) return std::nullopt;
      for (size_t i = 0; i < ids.size(); ++i) {
        const size_t first = std::ranges::find(ids, ids[i]) - ids.begin();
        if (first == i) workspace.write_out(ids[i], outputs[i]);
        outputs[i] = outputs[first];  // The result of an in-place op is its target.
      }
    }
    return outputs;
  }

  bool run_steps(Workspace& workspace) const {
    for (size_t next = 0; next < steps().size();) {
      const size_t first = next;
      if (!advance(next, workspace)) return false;
      for (size_t index = first; index < next; ++index) {
        for (const Id id : spent_[index]) workspace.release(id);
      }
    }
    return true;
  }

  // Runs the step `next`, with any that can share its pass, and moves past them.
  bool advance(size_t& next, Workspace& workspace) const {
    const Step& step = steps()[next];
    if (std::holds_alternative<Convolution>(step.work) ||
        std::holds_alternative<Normalization>(step.work)) {
      return advance_by_layers(next, workspace);
    }
    const size_t index = next++;
    if (const auto* formula = std::get_if<Formula>(&step.work)) {
      return run(*formula, step, spent_[index], workspace);
    }
    if (const auto* pooling = std::get_if<Pooling>(&step.work))
      return run(*pooling, step, workspace);
    return run(std::get<Concatenation>(step.work), step, workspace);
  }

  bool advance_by_layers(size_t& next, Workspace& workspace) const {
    const Id input = steps()[next].operands[0];
    if (workspace.rank(input) != kRank) return false;
    const std::optional<Layer> first = take_layer(next, workspace.read(input), workspace);
    if (!first) return false;

    size_t ahead = next;
    const std::optional<Layer> depthwise = take_depthwise(*first, ahead, workspace);
    if (!depthwise) return run(*first, workspace);
    next = ahead;
    std::optional<Layer> projection;
    if (!depthwise->residual && sole_reader(*depthwise, ahead)) {
      projection = take_layer(ahead, depthwise->shape, workspace);
    }
    // A layer between two depthwise ones saves more as the start of the next chain.
    size_t beyond = ahead;
    if (!projection || !can_project(*projection, workspace) ||
        take_depthwise(*projection, beyond, workspace)) {
      return run(*first, *depthwise, std::nullopt, workspace);
    }
    next = ahead;
    return run(*first, *depthwise, projection, workspace);
  }

  // The step `next`, if it is a convolution and nothing else reads the layer's result.
  const Convolution* sole_reader(const Layer& layer, size_t next) const {
    const bool reads = next < steps().size() && steps()[next].operands[0] == layer.result;
    return reads && uses_[layer.result] == 1 ? std::get_if<Convolution>(&steps()[next].work)
                                             : nullptr;
  }

  // The layer at `next`, if it forms a chain with the one before.
  std::optional<Layer> take_depthwise(const Layer& before, size_t& next,
                                      Workspace& workspace) const {
    const Convolution* reader = sole_reader(before, next);
    if (!reader || reader->groups == 1 || !can_expand(before, workspace)) return std::nullopt;
    const std::optional<Layer> layer = take_layer(next, before.shape, workspace);
    return layer && can_follow_expansion(*layer, workspace) ? layer : std::nullopt;
  }

  // Moves past the steps of the layer that starts at `next`, and whose input has the shape of `in`.
  std::optional<Layer> take_layer(size_t& next, const Images& in, Workspace& workspace) const {
    const Step& step = steps()[next++];
    Layer layer{.input = step.operands[0],
                .convolution = std::get_if<Convolution>(&step.work),
                .normalization = std::get_if<Normalization>(&step.work),
                .result = step.result};
    if (!measure(layer, in, workspace)) return std::nullopt;
    while (next < steps().size() && absorb(layer, steps()[next], workspace)) {
      layer.result = steps()[next++].result;
    }
    return layer;
  }

  // A layer normalizes, adds and bounds, in that order.
  bool absorb(Layer& layer, const Step& step, Workspace& workspace) const {
    if (uses_[layer.result] != 1 || !std::ranges::count(step.operands, layer.result) ||
        layer.bounds) {
      return false;
    }
    if (const auto* normalization = std::get_if<Normalization>(&step.work)) {
      if (layer.normalization || layer.residual) return false;
      layer.normalization = normalization;
      return true;
    }
    const auto* formula = std::get_if<Formula>(&step.work);
    if (formula && formula->is_sum && !layer.residual) {
      const Id other = step.operands[step.operands[0] == layer.result ? 1 : 0];
      if (workspace.rank(other) == kRank && have_same_shape(workspace.read(other), layer.shape)) {
        layer.residual = other;
        return true;
      }
    }
    if (formula) layer.bounds = formula->bounds;
    return layer.bounds.has_value();
  }

  Network network_;
  std::vector<int> uses_;               // By value, as an operand or an output.
  std::vector<std::vector<Id>> spent_;  // By step: the operands that nothing reads after it.
};

}  // namespace

std::shared_ptr<const FusedKernel> make_kernel(Network network) {
  return std::make_shared<NetworkKernel>(std::move(network));
}

}  // namespace oarlock::graph::images
