#include "cc/core/dispatch.h"

#include <algorithm>
#include <utility>

#include "cc/core/copy.h"

namespace oarlock {
namespace {

constinit thread_local bool thread_shape_only = false;
constinit LongKernelHooks long_kernel_hooks;

void check_count(size_t given, size_t results) {
  OARLOCK_CHECK(given == results, ValueError, "there are ", results, " results for a list of ",
                given, " tensors");
}

}  // namespace

ShapeOnlyGuard::ShapeOnlyGuard(bool shape_only)
    : previous_(std::exchange(thread_shape_only, shape_only)) {}
ShapeOnlyGuard::~ShapeOnlyGuard() { thread_shape_only = previous_; }
bool ShapeOnlyGuard::active() { return thread_shape_only; }

void set_long_kernel_hooks(LongKernelHooks hooks) { long_kernel_hooks = hooks; }
void LongKernelScope::begin() noexcept {
  if (long_kernel_hooks.begin) token_ = long_kernel_hooks.begin();
}
void LongKernelScope::end() { long_kernel_hooks.end(token_); }

std::vector<TensorMeta> meta_of(const std::vector<Tensor>& tensors) {
  std::vector<TensorMeta> metas;
  metas.reserve(tensors.size());
  for (const Tensor& tensor : tensors) metas.push_back(tensor.meta());
  return metas;
}

std::vector<TensorMeta> meta_of(const std::optional<std::vector<Tensor>>& tensors) {
  return tensors ? meta_of(*tensors) : std::vector<TensorMeta>();
}

std::vector<Tensor*> pointers_to(std::vector<Tensor>& tensors) {
  std::vector<Tensor*> pointers;
  pointers.reserve(tensors.size());
  for (Tensor& tensor : tensors) pointers.push_back(&tensor);
  return pointers;
}

OpCall::OpCall(std::span<const TensorArgument> inputs, Device place, Accepts accepts)
    : inputs_(inputs), shape_only_(thread_shape_only), guard_(check_inputs(place, accepts)) {}

Device OpCall::check_inputs(Device place, Accepts accepts) {
  Device common;
  const char* first = nullptr;
  for (const TensorArgument& input : inputs_) {
    for (const Tensor& tensor : input.tensors) {
      OARLOCK_CHECK(tensor.defined(), ValueError, "'", input.name, "' is an undefined tensor");
      OARLOCK_CHECK(!tensor.is_sparse() || accepts == Accepts::ANY_LAYOUT, TypeError, "'",
                    input.name, "' must be dense, got ", tensor);
      OARLOCK_CHECK(shape_only_ || is_known(tensor.numel()), Error, "'", input.name, "' is ",
                    tensor, ", a value that exists only inside a traced program");
      if (!first) {
        common = tensor.device();
        first = input.name;
      }
      OARLOCK_CHECK(tensor.device() == common, ValueError, "'", first, "' is on ", common, " but '",
                    input.name, "' is on ", tensor.device(), "; move one with .to(device)");
      elements_ = std::max(elements_, tensor.numel());
    }
  }
  return first && !place.is_specified() ? common : resolve_device(place);
}

Tensor OpCall::output(const TensorMeta& meta) const {
  if (shape_only_ || meta.dtype == DType::UNDEFINED || meta.layout != Layout::STRIDED ||
      !is_known(meta.shape)) {
    return view_output(meta);
  }
  Tensor tensor = Tensor::empty(meta.shape, meta.dtype, device());
  elements_ = std::max(elements_, tensor.numel());
  return tensor;
}

std::vector<Tensor> OpCall::output(const std::vector<TensorMeta>& metas) const {
  std::vector<Tensor> tensors;
  tensors.reserve(metas.size());
  for (const TensorMeta& meta : metas) tensors.push_back(output(meta));
  return tensors;
}

void OpCall::make_output(Tensor* wanted, const TensorMeta& meta) const {
  if (wanted) *wanted = output(meta);
}

void OpCall::make_output(const std::vector<Tensor*>& wanted,
                         const std::vector<TensorMeta>& metas) const {
  if (wanted.empty()) return;
  check_count(wanted.size(), metas.size());
  for (size_t i = 0; i < wanted.size(); ++i) make_output(wanted[i], metas[i]);
}

Tensor OpCall::view_output(const TensorMeta& meta) const {
  return meta.dtype == DType::UNDEFINED ? Tensor() : Tensor::placeholder(meta, device());
}

std::vector<Tensor> OpCall::view_output(const std::vector<TensorMeta>& metas) const {
  std::vector<Tensor> tensors;
  tensors.reserve(metas.size());
  for (const TensorMeta& meta : metas) tensors.push_back(view_output(meta));
  return tensors;
}

bool OpCall::can_write_directly(const Tensor& target) const {
  if (!target.is_contiguous()) return false;
  if (!target.storage()) return true;  // The kernel reports that there is no data.
  // Even the same view as a second argument is unsafe: only the target is known to be read at
  // the place where it is written.
  for (const TensorArgument& input : inputs_) {
    for (const Tensor& other : input.tensors) {
      if (&other == &target || other.storage().is_apart_from(target.storage())) continue;
      if (may_overlap(target, other)) return false;
    }
  }
  return true;
}

void detail::check_takes_writes(const Tensor& target) {
  OARLOCK_CHECK(!target.storage() || !target.storage().is_widened_weight(), TypeError,
                "a quantized weight cannot be changed, and this tensor is one or a view of one; "
                "write before quantize_weights, or to a clone()");
}

Tensor OpCall::in_place_output(const Tensor& target, const TensorMeta& meta) const {
  detail::check_takes_writes(target);
  OARLOCK_CHECK(shapes_agree(target.shape(), meta.shape), ValueError, "a result of shape ",
                meta.shape, " cannot be written in place to a tensor of shape ", target.shape());
  OARLOCK_CHECK(target.dtype() == meta.dtype, TypeError, "a result of dtype ", meta.dtype,
                " cannot be written in place to a tensor of dtype ", target.dtype());
  OARLOCK_CHECK(!repeats_elements(target), ValueError, "cannot write in place to ", target,
                ": it is a broadcast view, whose elements share memory; clone it first");
  return shape_only_ || can_write_directly(target) ? target : output(meta);
}

Tensor OpCall::in_place_output(const std::optional<Tensor>& target, const TensorMeta& meta) const {
  return target ? in_place_output(*target, meta) : Tensor();
}

std::vector<Tensor> OpCall::in_place_output(const std::vector<Tensor>& targets,
                                            const std::vector<TensorMeta>& metas) const {
  check_count(targets.size(), metas.size());
  std::vector<Tensor> results;
  results.reserve(targets.size());
  for (size_t i = 0; i < targets.size(); ++i) {
    results.push_back(in_place_output(targets[i], metas[i]));
  }
  return results;
}

std::vector<Tensor> OpCall::in_place_output(const std::optional<std::vector<Tensor>>& targets,
                                            const std::vector<TensorMeta>& metas) const {
  return targets ? in_place_output(*targets, metas) : std::vector<Tensor>();
}

void OpCall::finish_in_place(const Tensor& target, const Tensor& result) const {
  if (shape_only_) return;
  target.bump_version();
  if (result.is_same(target)) return;
  if (target.is_sparse()) return target.rebind(result);
  copy_into(target, result);
}

void OpCall::finish_in_place(const std::optional<Tensor>& target, const Tensor& result) const {
  if (target) finish_in_place(*target, result);
}

void OpCall::finish_in_place(const std::vector<Tensor>& targets,
                             const std::vector<Tensor>& results) const {
  for (size_t i = 0; i < targets.size(); ++i) finish_in_place(targets[i], results[i]);
}

void OpCall::finish_in_place(const std::optional<std::vector<Tensor>>& targets,
                             const std::vector<Tensor>& results) const {
  if (targets) finish_in_place(*targets, results);
}

void OpCall::finish_in_place_view(const Tensor& target, const Tensor& result) const {
  OARLOCK_CHECK(!shape_only_ || target.is_placeholder(), Error,
                "a traced function cannot change the shape of a tensor from outside it in place");
  detail::check_takes_writes(target);
  target.bump_version();
  target.rebind(result);
}

}  // namespace oarlock
