#include "cc/core/api_support.h"

#include <algorithm>
#include <string>
#include <utility>

namespace oarlock::detail {
namespace {

constexpr int64_t kMaxListSize = int64_t{1} << 24;
constexpr const char* kDataLayouts[] = {"UNDEFINED", "ANY", "NCHW", "NHWC", "NCDHW", "NDHWC"};

Layout layout_of(char letter) {
  if (letter == 'd') return Layout::STRIDED;
  return letter == 'o' ? Layout::SPARSE_COO : Layout::SPARSE_CSR;
}

bool matches(std::span<const TensorArgument> inputs, const char* signature) {
  for (const TensorArgument& input : inputs) {
    const Layout wanted = layout_of(*signature++);
    for (const Tensor& tensor : input.tensors) {
      if (tensor.layout() != wanted) return false;
    }
  }
  return true;
}

void add_to_list(std::string& list, const char* separator, const std::string& item) {
  list += list.empty() ? item : separator + item;
}

}  // namespace

const Tensor& required(const Tensor& tensor) {
  OARLOCK_CHECK(tensor.defined(), ValueError, "an argument is an undefined tensor");
  return tensor;
}

void throw_wrong_dtype(const char* name, DType given, DTypeSet allowed) {
  OARLOCK_THROW(TypeError, "the dtype of '", name, "' must be ", to_string(allowed), ", got ",
                given);
}

void check_dtypes(const char* name, const std::vector<Tensor>& tensors, DTypeSet allowed) {
  for (const Tensor& tensor : tensors) check_dtypes(name, tensor, allowed);
}

size_t list_size(int64_t size) {
  OARLOCK_CHECK(is_known(size), Error, "the number of outputs must be known when tracing");
  OARLOCK_CHECK(size >= 0 && size <= kMaxListSize, ValueError,
                "the number of outputs must be from 0 to ", kMaxListSize, ", got ", size);
  return static_cast<size_t>(size);
}

size_t to_size(const Scalar& value) {
  const int64_t size = value.to<int64_t>();
  OARLOCK_CHECK(size >= 0, OverflowError, "a size cannot be ", value);
  return static_cast<size_t>(size);
}

DataLayout to_data_layout(const std::string& name) {
  uint8_t index = 0;
  for (const char* known : kDataLayouts) {
    if (name == known) return static_cast<DataLayout>(index);
    ++index;
  }
  OARLOCK_THROW(ValueError, "'", name, "' is not a data layout such as 'NCHW'");
}

std::string name_of(DataLayout layout) { return kDataLayouts[static_cast<size_t>(layout)]; }

TensorArgument unless_elsewhere(TensorArgument input, const TensorArgument& anchor) {
  if (anchor.tensors.empty() || !anchor.tensors[0].defined()) return input;
  bool elsewhere = false;
  for (const Tensor& tensor : input.tensors) {
    if (!tensor.defined() || tensor.is_sparse()) return input;  // OpCall reports these.
    elsewhere = elsewhere || tensor.device() != anchor.tensors[0].device();
  }
  if (elsewhere) input.tensors = {};
  return input;
}

size_t choose_kernel(std::span<const TensorArgument> inputs,
                     std::initializer_list<const char*> signatures) {
  size_t index = 0;
  for (const char* signature : signatures) {
    if (matches(inputs, signature)) return index;
    ++index;
  }
  std::string given;
  for (const TensorArgument& input : inputs) {
    add_to_list(given, ", ", input.tensors.empty() ? "none" : to_string(input.tensors[0].layout()));
  }
  std::string supported;
  for (const char* signature : signatures) {
    std::string layouts;
    while (*signature) add_to_list(layouts, ", ", to_string(layout_of(*signature++)));
    add_to_list(supported, ") or (", layouts);
  }
  OARLOCK_THROW(TypeError, "the tensors' layouts must be (", supported, "), got (", given, ")");
}

void set_layout(TensorMeta& meta, char letter) { meta.layout = layout_of(letter); }

void set_layout(std::vector<TensorMeta>& metas, char letter) {
  for (TensorMeta& meta : metas) set_layout(meta, letter);
}

TensorMeta unknown_meta() {
  OARLOCK_CHECK(!ShapeOnlyGuard::active(), Error, "it has no shape rule, so it cannot be traced");
  return {{kUnknownDim}, DType::FLOAT32};
}

void write_result(const Tensor& target, const Tensor& result, bool is_view) {
  if (result.is_same(target)) return;  // An in-place function was invoked, and has written it.
  const TensorArgument inputs[] = {{"target", target}, {"result", result}};
  const OpCall call(inputs, Device(), Accepts::ANY_LAYOUT);
  if (part_listener)
    tell_of_part(is_view ? "oarlock.rebind_" : "copy_", {target, result}, {target});
  if (is_view) return call.finish_in_place_view(target, result);
  call.in_place_output(target, result.meta());  // For its checks.
  call.finish_in_place(target, result);
}

void write_result(const std::optional<Tensor>& target, const Tensor& result, bool is_view) {
  if (target) write_result(*target, result, is_view);
}

void write_result(const std::vector<Tensor>& targets, const std::vector<Tensor>& results,
                  bool is_view) {
  OARLOCK_CHECK(targets.size() == results.size(), ValueError, "there are ", results.size(),
                " results for a list of ", targets.size(), " tensors");
  for (size_t i = 0; i < targets.size(); ++i) write_result(targets[i], results[i], is_view);
}

void write_result(const std::optional<std::vector<Tensor>>& targets,
                  const std::vector<Tensor>& results, bool is_view) {
  if (targets) write_result(*targets, results, is_view);
}

void throw_not_defined(const char* op, const char* reason) {
  OARLOCK_THROW(NotImplementedError, op, ": ", reason);
}

Tensor* GradientOutput::make(const OpCall& call, const TensorMeta& meta, bool is_view) {
  if (!wanted_) return nullptr;
  is_view_ = is_view;
  if (is_view) {
    result_ = call.view_output(meta);
  } else {
    result_ = in_place_ ? call.in_place_output(*wanted_, meta) : call.output(meta);
  }
  return result_.defined() ? &result_ : nullptr;
}

void GradientOutput::commit(const OpCall& call) {
  if (in_place_ && is_view_) {
    call.finish_in_place_view(*wanted_, result_);
  } else if (in_place_) {
    call.finish_in_place(*wanted_, result_);
  } else if (wanted_) {
    *wanted_ = std::move(result_);
  }
}

void GradientOutput::commit(Tensor result) {
  if (in_place_) {
    write_result(*wanted_, result);
  } else if (wanted_) {
    *wanted_ = std::move(result);
  }
}

GradientOutputs::GradientOutputs(const std::vector<Tensor*>& wanted,
                                 const std::vector<Tensor>* in_place) {
  outputs_.reserve(wanted.size());
  for (size_t i = 0; i < wanted.size(); ++i) {
    outputs_.emplace_back(wanted[i], in_place && i < in_place->size() ? &(*in_place)[i] : nullptr);
  }
}

GradientOutputs::~GradientOutputs() = default;

bool GradientOutputs::wanted() const {
  return std::any_of(outputs_.begin(), outputs_.end(),
                     [](const GradientOutput& output) { return output.wanted(); });
}

void GradientOutputs::check_count(size_t results) const {
  OARLOCK_CHECK(outputs_.empty() || outputs_.size() == results, ValueError, "there are ", results,
                " gradients for a list of ", outputs_.size(), " outputs");
}

std::vector<Tensor*> GradientOutputs::make(const OpCall& call, const std::vector<TensorMeta>& metas,
                                           bool is_view) {
  check_count(metas.size());
  std::vector<Tensor*> made(metas.size());
  for (size_t i = 0; i < outputs_.size(); ++i) made[i] = outputs_[i].make(call, metas[i], is_view);
  return made;
}

void GradientOutputs::commit(const OpCall& call) {
  for (GradientOutput& output : outputs_) output.commit(call);
}

std::vector<Tensor*> GradientOutputs::slot() {
  std::vector<Tensor*> slots;
  for (GradientOutput& output : outputs_) slots.push_back(output.slot());
  return slots;
}

void GradientOutputs::commit_slot() {
  for (GradientOutput& output : outputs_) output.commit_slot();
}

void GradientOutputs::commit(std::vector<Tensor> results) {
  check_count(results.size());
  for (size_t i = 0; i < outputs_.size(); ++i) outputs_[i].commit(std::move(results[i]));
}

}  // namespace oarlock::detail
