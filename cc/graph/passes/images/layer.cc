// Folds batch norm into a convolution's filters, and runs the two with what follows them.
#include <algorithm>
#include <cmath>
#include <memory>
#include <vector>

#include "cc/core/copy.h"
#include "cc/graph/passes/images/steps.h"
#include "cc/kernels/cpu/channels_last/chain.h"
#include "cc/kernels/cpu/channels_last/convolution.h"
#include "cc/kernels/cpu/channels_last/direct.h"

namespace oarlock::graph::images {
namespace {

using cpu::channels_last::Filters;
using cpu::channels_last::Finish;
using cpu::channels_last::Method;

// The tensors that a layer's filters are made of. Those that it lacks are null.
struct Sources {
  const Tensor* weight = nullptr;
  const Tensor* bias = nullptr;
  const Tensor* mean = nullptr;
  const Tensor* variance = nullptr;
  const Tensor* gain = nullptr;
  const Tensor* shift = nullptr;
  int64_t groups = 0;
  double epsilon = 0;
};

std::optional<Sources> find_sources(const Layer& layer, const Workspace& workspace) {
  const auto required = [&](Id id) { return &workspace.given(id)->tensor(); };
  const auto optional = [&](Id id) {
    return workspace.given(id)->is_none() ? nullptr : required(id);
  };
  Sources sources{.groups = layer.shape.channels};
  if (const Convolution* convolution = layer.convolution) {
    sources.weight = required(convolution->weight);
    sources.bias = optional(convolution->bias);
    sources.groups = convolution->groups;
  }
  if (const Normalization* norm = layer.normalization) {
    sources.mean = required(norm->mean);
    sources.variance = required(norm->variance);
    sources.gain = optional(norm->weight);
    sources.shift = optional(norm->bias);
    sources.epsilon = norm->epsilon;
  }
  for (const Tensor* values :
       {sources.bias, sources.mean, sources.variance, sources.gain, sources.shift}) {
    if (values && values->shape() != Shape{layer.shape.channels}) return std::nullopt;
  }
  return sources;
}

bool is_finite(const Tensor& tensor) {
  return std::ranges::all_of(std::span(tensor.data<float>(), tensor.numel()),
                             [](float value) { return std::isfinite(value); });
}

// Nothing if that is not finite, since folding and padding change where an infinity makes a NaN.
std::optional<Filters> fold(const Sources& sources, Method method, int64_t channels) {
  std::vector<double> scales(channels), shifts(channels);
  for (int64_t channel = 0; channel < channels; ++channel) {
    const auto read = [&](const Tensor* values, double absent) -> double {
      return values ? values->data<float>()[channel * values->strides()[0]] : absent;
    };
    scales[channel] =
        read(sources.gain, 1) / std::sqrt(read(sources.variance, 1) + sources.epsilon);
    shifts[channel] =
        (read(sources.bias, 0) - read(sources.mean, 0)) * scales[channel] + read(sources.shift, 0);
  }
  // Batch norm alone is a depthwise convolution of one tap.
  const Tensor weight = contiguous(
      sources.weight ? *sources.weight
                     : scalar_tensor(1, DType::FLOAT32).broadcast_to({channels, 1, 1, 1}));
  Filters filters(method, weight, sources.groups, scales, shifts);
  if (!is_finite(filters.weights) || !is_finite(filters.bias)) return std::nullopt;
  return filters;
}

std::optional<Method> best_method(const Layer& layer, const Workspace& workspace) {
  const Convolution* conv = layer.convolution;
  if (!conv) return Method::DEPTHWISE;
  const Shape& weight = workspace.given(conv->weight)->tensor().shape();
  return cpu::channels_last::choose_method(layer.shape.count, weight, conv->groups, layer.windows);
}

// Null if there are none.
std::shared_ptr<const Filters> find_filters(const Layer& layer, Method method,
                                            const Workspace& workspace) {
  const std::optional<Sources> found = find_sources(layer, workspace);
  if (!found) return nullptr;
  const Sources& sources = *found;
  const FilterCache& cache =
      *(layer.convolution ? layer.convolution->cache : layer.normalization->cache);
  const auto filters = cache[static_cast<size_t>(method)].get(
      {sources.weight, sources.bias, sources.mean, sources.variance, sources.gain, sources.shift},
      {static_cast<double>(method), static_cast<double>(sources.groups), sources.epsilon},
      [&] { return fold(sources, method, layer.shape.channels); });
  return *filters ? std::shared_ptr<const Filters>(filters, &**filters) : nullptr;
}

Finish finish_of(const Layer& layer, Workspace& workspace) {
  Finish finish;
  if (layer.residual) finish.residual = workspace.read(*layer.residual).data;
  if (layer.bounds) {
    finish.lowest = layer.bounds->lowest;
    finish.highest = layer.bounds->highest;
  }
  return finish;
}

bool is_one_product(const Layer& layer, const Workspace& workspace) {
  return best_method(layer, workspace) == Method::DIRECT && layer.convolution->groups == 1;
}

}  // namespace

bool measure(Layer& layer, const Images& in, const Workspace& workspace) {
  const Shape x{in.count, in.channels, in.height, in.width};
  int64_t channels = in.channels;
  if (const Convolution* conv = layer.convolution) {
    const Shape& weight = workspace.given(conv->weight)->tensor().shape();
    if (weight.size() != kRank || conv->groups <= 0 || weight[0] % conv->groups != 0 ||
        weight[1] * conv->groups != in.channels) {
      return false;
    }
    channels = weight[0];
    layer.windows =
        convolution_windows(x, weight, conv->stride, conv->padding, conv->dilation, conv->same);
  } else {
    layer.windows = convolution_windows(x, {channels, 1, 1, 1}, {1}, {0}, {1}, /*same=*/false);
  }
  layer.shape = {nullptr, in.count, layer.windows.rows.output, layer.windows.columns.output,
                 channels};
  return true;
}

bool run(const Layer& layer, Workspace& workspace) {
  const std::optional<Method> best = best_method(layer, workspace);
  if (!best) return false;
  const Finish finish = finish_of(layer, workspace);
  const Images& out = workspace.make(layer.result, layer.shape);
  const auto convolve_by = [&](Method method) {
    const auto filters = find_filters(layer, method, workspace);
    return filters && convolve(workspace.read(layer.input), *filters, layer.windows, finish, out);
  };
  return convolve_by(*best) || (best == Method::WINOGRAD && convolve_by(Method::DIRECT));
}

bool can_expand(const Layer& layer, const Workspace& workspace) {
  return !layer.residual && is_one_product(layer, workspace);
}

bool can_follow_expansion(const Layer& layer, const Workspace& workspace) {
  return best_method(layer, workspace) == Method::DEPTHWISE &&
         cpu::channels_last::chain_pays(layer.windows);
}

bool can_project(const Layer& layer, const Workspace& workspace) {
  return cpu::channels_last::is_pointwise(layer.windows) && is_one_product(layer, workspace);
}

bool run(const Layer& expansion, const Layer& depthwise, const std::optional<Layer>& projection,
         Workspace& workspace) {
  const auto expanding = find_filters(expansion, Method::DIRECT, workspace);
  const auto filtering = find_filters(depthwise, Method::DEPTHWISE, workspace);
  const auto projecting =
      projection ? find_filters(*projection, Method::DIRECT, workspace) : nullptr;
  if (!expanding || !filtering || (projection && !projecting)) return false;
  const auto link = [&](const Layer& layer, const Filters& filters) {
    return cpu::channels_last::Link{filters, layer.windows, finish_of(layer, workspace)};
  };
  cpu::channels_last::Chain chain{link(expansion, *expanding), link(depthwise, *filtering)};
  if (projection) chain.projection.emplace(link(*projection, *projecting));
  const Layer& last = projection ? *projection : depthwise;
  convolve(workspace.read(expansion.input), chain, workspace.make(last.result, last.shape));
  return true;
}

}  // namespace oarlock::graph::images
