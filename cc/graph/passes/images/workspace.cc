#include "cc/graph/passes/images/workspace.h"

#include <algorithm>
#include <utility>

#include "cc/core/copy.h"
#include "cc/kernels/cpu/channels_last/images.h"

namespace oarlock::graph::images {

bool have_same_shape(const Images& a, const Images& b) {
  return a.count == b.count && a.height == b.height && a.width == b.width &&
         a.channels == b.channels;
}

Workspace::Workspace(const Network& network, const Call& call, std::optional<BatchPart> part)
    : part_(part), values_(network.value_count) {
  for (size_t i = 0; i < network.inputs.size(); ++i) {
    Value& value = values_[network.inputs[i]];
    value.given = &call.input(i);
    if (const auto* tensor = value.given->as<Tensor>()) value.rank = tensor->rank();
  }
}

const Images& Workspace::read(Id id) {
  Value& value = values_[id];
  if (value.images.data) return value.images;
  if (const auto* number = value.given->as<Scalar>()) {
    value.number = number->to<float>();
    return value.images = {&value.number, 1, 1, 1, 1};
  }
  Tensor tensor = value.given->tensor();
  if (part_ && value.rank == kRank) {
    tensor =
        tensor.as_strided({part_->count, tensor.size(1), tensor.size(2), tensor.size(3)},
                          tensor.strides(), tensor.offset() + part_->first * tensor.strides()[0]);
  }
  Shape shape(kRank, 1);
  std::copy_backward(tensor.shape().begin(), tensor.shape().end(), shape.end());
  const Images images{tensor.data<float>(), shape[0], shape[2], shape[3], shape[1]};
  const Shape strides = tensor.broadcast_to(shape).strides();
  const Tensor channels_last =
      tensor.as_strided({shape[0], shape[2], shape[3], shape[1]},
                        {strides[0], strides[2], strides[3], strides[1]}, tensor.offset());
  if (channels_last.is_contiguous()) return value.images = images;
  cpu::channels_last::from_planes(contiguous(tensor).data<float>(), make(id, images, value.rank));
  return value.images;
}

const Images& Workspace::make(Id id, Images shape, size_t rank) {
  Value& value = values_[id];
  value.buffer = take_buffer(numel_of({shape.count, shape.height, shape.width, shape.channels}));
  value.rank = rank;
  shape.data = value.buffer.data<float>();
  return value.images = shape;
}

bool Workspace::make_over(Id id, Id donor, const Images& shape, size_t rank) {
  Value& old = values_[donor];
  if (!old.buffer.defined() || !have_same_shape(old.images, shape)) return false;
  values_[id] = {.images = old.images, .rank = rank, .buffer = std::move(old.buffer)};
  return true;
}

void Workspace::release(Id id) {
  if (values_[id].buffer.defined()) spare_buffers_.push_back(std::move(values_[id].buffer));
}

// A few buffers serve a whole network, and so stay in the processor's caches. Taking the smallest
// that fits leaves the large ones for large results.
Tensor Workspace::take_buffer(int64_t size) {
  std::ranges::sort(spare_buffers_, {}, &Tensor::numel);
  const auto fitting = std::ranges::lower_bound(spare_buffers_, size, {}, &Tensor::numel);
  if (fitting == spare_buffers_.end()) {
    // The new one takes the place of a smaller, or a network of growing results would keep them
    // all.
    if (!spare_buffers_.empty()) spare_buffers_.pop_back();
    return Tensor::empty({size}, DType::FLOAT32);
  }
  Tensor buffer = std::move(*fitting);
  spare_buffers_.erase(fitting);
  return buffer;
}

void Workspace::write_out(Id id, Tensor& tensor) const {
  const Value& value = values_[id];
  const Images& images = value.images;
  const BatchPart part =
      part_ && value.rank == kRank ? *part_ : BatchPart{0, images.count, images.count};
  if (!tensor.defined()) {
    const Shape shape{part.batch, images.channels, images.height, images.width};
    tensor = Tensor::empty(Shape(shape.end() - value.rank, shape.end()), DType::FLOAT32);
  }
  cpu::channels_last::to_planes(images, tensor.data<float>() + images.offset(part.first, 0, 0));
}

}  // namespace oarlock::graph::images
