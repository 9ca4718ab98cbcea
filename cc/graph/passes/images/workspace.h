// The values of one run of a network, and the memory that they take turns to use.
#pragma once

#include <optional>
#include <vector>

#include "cc/graph/passes/images/network.h"

namespace oarlock::graph::images {

using cpu::channels_last::Images;

bool have_same_shape(const Images& a, const Images& b);

// Some of the images of a batch that every image of four axes has.
struct BatchPart {
  int64_t first, count, batch;
};

class Workspace {
 public:
  // The call's tensors are dense float32 on the CPU, not empty, and have at most four axes.
  Workspace(const Network& network, const Call& call, std::optional<BatchPart> part);

  // Null for the result of a step.
  const Datum* given(Id id) const { return values_[id].given; }
  size_t rank(Id id) const { return values_[id].rank; }

  // A number, or a tensor of fewer axes, is read as if it had leading axes of size 1.
  // Throws TypeError for an input that is neither.
  const Images& read(Id id);

  // Finds memory for a result. The data of `shape` is ignored.
  const Images& make(Id id, Images shape, size_t rank = kRank);
  // Gives a result the memory of `donor`, if that is the workspace's own and of the same shape.
  bool make_over(Id id, Id donor, const Images& shape, size_t rank);
  void release(Id id);

  // Writes its part of a tensor with the channels on the second axis, which it makes if undefined.
  void write_out(Id id, Tensor& tensor) const;

 private:
  struct Value {
    const Datum* given = nullptr;
    Images images = {};  // Of an input, null until it is read.
    size_t rank = 0;
    Tensor buffer;  // Undefined if it is read where it was given.
    float number = 0;
  };

  Tensor take_buffer(int64_t size);

  std::optional<BatchPart> part_;
  std::vector<Value> values_;
  std::vector<Tensor> spare_buffers_;
};

}  // namespace oarlock::graph::images
