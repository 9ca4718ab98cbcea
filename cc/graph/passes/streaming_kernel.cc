#include "cc/graph/passes/streaming_kernel.h"

#include <optional>
#include <span>
#include <utility>

#include "cc/core/copy.h"
#include "cc/core/dispatch.h"

namespace oarlock::graph {
namespace {

namespace streaming = cpu::streaming;
using streaming::Order;

bool is_on_host(const Tensor* x) { return x && x->storage() && x->device().is_cpu(); }

// The inputs of one layer.
struct Operands {
  Operands(const Call& call, size_t member)
      : weight(call.input(1 + 3 * member)),
        scale(call.input(2 + 3 * member)),
        bias(call.input(3 + 3 * member)) {}

  const Datum &weight, &scale, &bias;
};

bool is_none_or_floats(const Datum& datum, const Shape& shape) {
  const auto* x = datum.as<Tensor>();
  return datum.is_none() || (is_on_host(x) && x->dtype() == DType::FLOAT32 && x->shape() == shape &&
                             x->is_contiguous());
}

const float* floats_of(const Datum& datum) {
  return datum.is_none() ? nullptr : datum.tensor().data<float>();
}

// The layer on its weight as that lies, without its result.
std::optional<streaming::Layer> describe(const StreamingKernel::Member& member,
                                         const Operands& given, int64_t depth) {
  const auto* weight = given.weight.as<Tensor>();
  if (!is_on_host(weight) || weight->rank() != 2 || weight->numel() == 0) return std::nullopt;
  const size_t input_axis = member.is_transposed ? 1 : 0, output_axis = 1 - input_axis;
  const int64_t columns = weight->shape()[output_axis];
  const auto lies_as = [&](int64_t input_stride, int64_t output_stride) {
    return weight->strides()[input_axis] == input_stride &&
           weight->strides()[output_axis] == output_stride;
  };
  const DType dtype = weight->dtype();
  const bool by_output = lies_as(1, depth);
  const bool suits = member.is_quantized
                         ? by_output && (dtype == DType::INT8 || dtype == DType::BFLOAT16)
                         : dtype == DType::FLOAT32 && (by_output || lies_as(columns, 1));
  if (!suits || weight->shape()[input_axis] != depth ||
      !is_none_or_floats(given.scale, {columns, 1}) || !is_none_or_floats(given.bias, {columns})) {
    return std::nullopt;
  }
  return streaming::Layer{.columns = columns,
                          .order = by_output ? Order::BY_OUTPUT : Order::BY_INPUT,
                          .dtype = dtype,
                          .weight = weight->bytes(),
                          .scale = floats_of(given.scale),
                          .bias = floats_of(given.bias),
                          .activation = member.activation};
}

}  // namespace

bool StreamingKernel::try_run(const Call& call) const {
  const auto* x = call.input(0).as<Tensor>();
  if (!is_on_host(x) || x->dtype() != DType::FLOAT32 || x->rank() < 2 || x->numel() == 0) {
    return false;
  }
  const int64_t depth = x->shape().back(), rows = x->numel() / depth;
  const bool packs = rows > streaming::kFewRows;
  streaming::Layer all_layers[kMostLayers];
  const std::span layers(all_layers, members_.size());
  for (size_t i = 0; i < layers.size(); ++i) {
    const Operands given(call, i);
    const std::optional<streaming::Layer> layer = describe(members_[i], given, depth);
    if (!layer) return false;
    // To look for writes to memory that another library can reach would cost more than it saves.
    const bool may_pack = members_[i].may_pack && given.weight.tensor().storage().revision();
    if (packs && !may_pack) return false;
    layers[i] = *layer;
  }

  const LongKernelScope scope;
  std::shared_ptr<const streaming::Packed> held[kMostLayers];
  for (size_t i = 0; i < layers.size(); ++i) {
    streaming::Layer& layer = layers[i];
    if (packs) {
      const Operands given(call, i);
      const Tensor *weight = given.weight.as<Tensor>(), *bias = given.bias.as<Tensor>();
      held[i] =
          packed_[i].get({weight, bias}, {}, [&] { return streaming::Packed(*weight, bias); });
      layer.order = Order::PACKED;
      layer.weight = held[i]->panels.bytes();
      layer.bias = bias ? held[i]->bias.data<float>() : nullptr;
    }
    Shape shape = x->shape();
    shape.back() = layer.columns;
    Tensor out = Tensor::empty(shape, DType::FLOAT32);
    layer.out = out.data<float>();
    call.output(i).plain().emplace<Tensor>(std::move(out));
  }
  const Tensor dense = contiguous(*x);
  streaming::apply({dense.data<float>(), rows, depth}, layers);
  return true;
}

}  // namespace oarlock::graph
