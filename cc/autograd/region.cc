#include "cc/autograd/region.h"

#include <utility>

#include "cc/autograd/variable.h"
#include "cc/core/copy.h"
#include "cc/core/stream_guard.h"

namespace oarlock::autograd {
namespace {

// Where a view lies in its base. In a gradient laid out as the base is, it lies at the same place.
class Region {
 public:
  Region(const Tensor& base, const Tensor& view)
      : whole_shape_(base.shape()),
        whole_strides_(base.strides()),
        shape_(view.shape()),
        strides_(view.strides()),
        offset_(view.numel() == 0 ? 0 : view.offset() - base.offset()),
        span_(base.numel() == 0 ? 0 : 1) {
    for (size_t axis = 0; span_ > 0 && axis < whole_shape_.size(); ++axis) {
      span_ += (whole_shape_[axis] - 1) * whole_strides_[axis];
    }
  }

  Tensor allocate_whole(const Tensor& like) const {
    const Tensor memory = Tensor::empty({span_}, like.dtype(), like.device());
    return memory.as_strided(whole_shape_, whole_strides_, 0);
  }
  Tensor part_of(const Tensor& whole) const { return whole.as_strided(shape_, strides_, offset_); }

 private:
  Shape whole_shape_;
  Shape whole_strides_;
  Shape shape_;
  Shape strides_;
  int64_t offset_;
  int64_t span_;
};

// Three linear maps. `take` and `place` are each other's gradients, and `erase` is its own.
using RegionMap = Tensor (*)(const Tensor&, const Region&);

Tensor recorded(Tensor result, const Tensor& input, const Region& region, RegionMap gradient) {
  if (!grad_enabled() || !requires_grad(input)) return result;
  Recorder record("view_grad");
  record.input(0, input);
  record.output(0, result);
  record.finish(
      [region, gradient](BackwardCall& call) { *call.result(0) = gradient(call.grad(0), region); });
  return result;
}

Tensor place(const Tensor& part, const Region& region);

// The elements under the region.
Tensor take(const Tensor& whole, const Region& region) {
  const Tensor laid_out = region.allocate_whole(whole);
  copy_into(laid_out, whole);
  return recorded(copy_of(region.part_of(laid_out)), whole, region, &place);
}

// Zeros, with `part` under the region.
Tensor place(const Tensor& part, const Region& region) {
  Tensor whole = region.allocate_whole(part);
  fill_with(whole, 0);
  copy_into(region.part_of(whole), part);
  return recorded(std::move(whole), part, region, &take);
}

// A copy with zeros under the region.
Tensor erase(const Tensor& whole, const Region& region) {
  Tensor rest = region.allocate_whole(whole);
  copy_into(rest, whole);
  fill_with(region.part_of(rest), 0);
  return recorded(std::move(rest), whole, region, &erase);
}

Edge add_node(const char* name, const Tensor& output, std::initializer_list<Edge> inputs,
              auto gradient_function) {
  Shared<Node> node(new Node(name));
  node->function = GradientFunction::from(std::move(gradient_function));
  node->stream = current_stream(output.device());
  for (const Edge& input : inputs) node->inputs.emplace_back(input, node->inputs.size());
  node->outputs.emplace_back(output.meta(), output.device(), Slot{0});
  node->take_next_sequence();
  return {std::move(node)};
}

}  // namespace

Edge read_region(const Edge& whole, const Tensor& base, const Tensor& view) {
  return add_node("view", view, {whole}, [region = Region(base, view)](BackwardCall& call) {
    *call.result(0) = place(call.grad(0), region);
  });
}

Edge write_region(const Edge& whole, const Edge& part, const Tensor& base, const Tensor& view) {
  const auto split = [region = Region(base, view)](BackwardCall& call) {
    if (Tensor* whole_grad = call.result(0)) *whole_grad = erase(call.grad(0), region);
    if (Tensor* part_grad = call.result(1)) *part_grad = take(call.grad(0), region);
  };
  return add_node("write_to_view", base, {whole, part}, split);
}

}  // namespace oarlock::autograd
