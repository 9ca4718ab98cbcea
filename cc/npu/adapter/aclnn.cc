#include "cc/npu/adapter/aclnn.h"

#include <string>
#include <utility>

#include "cc/npu/adapter/abi.h"
#include "cc/npu/adapter/codes.h"
#include "cc/npu/adapter/errors.h"
#include "cc/npu/adapter/loader.h"

namespace oarlock::npu::aclnn {

struct DescriptorKind {
  DescriptorKind(const char* create_name, const char* destroy_name)
      : create_name(create_name),
        destroy_name(destroy_name),
        create(loader::find_operator_symbol(create_name)),
        destroy(reinterpret_cast<int32_t (*)(const void*)>(
            loader::find_operator_symbol(destroy_name))) {}

  bool found() const { return create && destroy; }

  template <class... Arguments>
  const void* make(Arguments... arguments) const {
    return reinterpret_cast<const void* (*)(Arguments...)>(create)(arguments...);
  }

  const char* create_name;
  const char* destroy_name;
  void* create;
  int32_t (*destroy)(const void*);
};

namespace {

struct Library {
  DescriptorKind tensor{"aclCreateTensor", "aclDestroyTensor"};
  DescriptorKind tensor_list{"aclCreateTensorList", "aclDestroyTensorList"};
  DescriptorKind scalar{"aclCreateScalar", "aclDestroyScalar"};
  DescriptorKind int_array{"aclCreateIntArray", "aclDestroyIntArray"};
  DescriptorKind bool_array{"aclCreateBoolArray", "aclDestroyBoolArray"};
  int32_t (*destroy_executor)(void*) =
      reinterpret_cast<int32_t (*)(void*)>(loader::find_operator_symbol("aclDestroyAclOpExecutor"));

  bool found() const {
    return tensor.found() && scalar.found() && int_array.found() && bool_array.found();
  }
};

const Library& library() {
  static const Library instance;
  return instance;
}

abi::Format format_for(size_t rank) {
  return rank == 3 ? abi::kNcl : rank == 4 ? abi::kNchw : rank == 5 ? abi::kNcdhw : abi::kNd;
}

abi::DataType type_code(DType dtype) {
  switch (dtype) {
    case DType::BOOL:
      return abi::kBool;
    case DType::UINT8:
      return abi::kUint8;
    case DType::INT8:
      return abi::kInt8;
    case DType::INT16:
      return abi::kInt16;
    case DType::INT32:
      return abi::kInt32;
    case DType::INT64:
      return abi::kInt64;
    case DType::FLOAT16:
      return abi::kFloat16;
    case DType::BFLOAT16:
      return abi::kBfloat16;
    case DType::FLOAT32:
      return abi::kFloat32;
    case DType::FLOAT64:
      return abi::kFloat64;
    case DType::UNDEFINED:
      break;
  }
  OARLOCK_THROW(TypeError, "the NPU has no dtype ", dtype);
}

const void* describe(const Tensor& tensor) {
  const Storage& storage = tensor.storage();
  OARLOCK_CHECK(storage, Error, "the tensor ", tensor, " has no elements to compute with");
  const auto stored = static_cast<int64_t>(storage.bytes() / tensor.element_size());
  return library().tensor.make(tensor.shape().data(), uint64_t{tensor.rank()},
                               type_code(tensor.dtype()), tensor.strides().data(), tensor.offset(),
                               format_for(tensor.rank()), &stored, uint64_t{1}, storage.data());
}

const void* checked(const void* handle, const DescriptorKind& kind) {
  check_call(kind.create_name, handle ? code::kSuccess : code::kOpInnerNullptr);
  return handle;
}

}  // namespace

bool OperatorBase::available() const {
  if (!looked_up_) {
    plan_ = loader::find_operator_symbol(plan_name_);
    run_ = loader::find_operator_symbol(run_name_);
    looked_up_ = true;
  }
  return plan_ && run_ && library().found();
}

// Only a call that is already failing gets here with anything left, so the results add nothing.
Call::~Call() {
  if (executor_ && library().destroy_executor) library().destroy_executor(executor_);
  for (size_t i = 0; i < descriptor_count_; ++i)
    descriptors_[i].kind->destroy(descriptors_[i].handle);
  for (const void* member : loose_members_) library().tensor.destroy(member);
}

bool Call::start(const OperatorBase& op) {
  op_ = &op;
  if (op.available()) return true;
  const std::string problems = loader::operator_problems();
  refusal_ =
      join_message({"this CANN has no ", op.run_name_, problems.empty() ? "" : "; ", problems});
  return false;
}

bool Call::admits(const Tensor& tensor) {
  if (!tensor.defined() || tensor.rank() <= kMaxRank) return true;
  refusal_ = join_message({"aclnn takes at most ", kMaxRank, " axes, not ", tensor.rank()});
  return false;
}

bool Call::admits(const TensorList& tensors) {
  if (!library().tensor_list.found()) refusal_ = "this CANN has no tensor lists";
  for (const Tensor& tensor : tensors) admits(tensor);
  return refusal_.empty();
}

bool Call::accept_plan(int32_t result, void* executor) {
  if (result == code::kOpParamInvalid) {
    const std::string message = last_failure(op_->plan_name_, result).driver_message;
    refusal_ = join_message({op_->run_name_, " refused", message.empty() ? "" : ": ", message});
    return false;
  }
  check_call(op_->plan_name_, result);
  executor_ = executor;
  return true;
}

void Call::run(void* workspace, StreamHandle stream) {
  const auto function =
      reinterpret_cast<int32_t (*)(void*, uint64_t, void*, void*)>(op_->run_.load());
  // The second phase frees the executor. To free it again after a failure could be a double free.
  check_call(op_->run_name_,
             function(workspace, workspace_size_, std::exchange(executor_, nullptr), stream));
  for (; descriptor_count_ > 0; --descriptor_count_) {
    const auto [handle, kind] = descriptors_[descriptor_count_ - 1];
    check_call(kind->destroy_name, kind->destroy(handle));
  }
}

const void* Call::keep(const void* handle, const DescriptorKind& kind) {
  checked(handle, kind);
  descriptors_[descriptor_count_++] = {handle, &kind};
  return handle;
}

const void* Call::lower(const Tensor& tensor) {
  return tensor.defined() ? keep(describe(tensor), library().tensor) : nullptr;
}

const void* Call::lower(const TensorList& tensors) {
  loose_members_.reserve(tensors.size());
  for (const Tensor& tensor : tensors) {
    loose_members_.push_back(checked(describe(tensor), library().tensor));
  }
  const DescriptorKind& kind = library().tensor_list;
  const void* list = keep(kind.make(loose_members_.data(), uint64_t{tensors.size()}), kind);
  loose_members_.clear();  // Destroying the list destroys them.
  return list;
}

const void* Call::lower(const Scalar& scalar) {
  const DescriptorKind& kind = library().scalar;
  const auto make = [&](auto value) {
    return keep(kind.make(&value, type_code(scalar.dtype())), kind);
  };
  if (scalar.is_floating()) return make(scalar.to<double>());
  return scalar.is_bool() ? make(scalar.to<bool>()) : make(scalar.to<int64_t>());
}

const void* Call::lower(const IntArray& values) {
  const DescriptorKind& kind = library().int_array;
  return keep(kind.make(values.data(), uint64_t{values.size()}), kind);
}

const void* Call::lower(const std::optional<IntArray>& values) {
  return values ? lower(*values) : nullptr;
}

const void* Call::lower(const OutputMask& mask) {
  const DescriptorKind& kind = library().bool_array;
  return keep(kind.make(mask.data(), uint64_t{mask.size()}), kind);
}

int Call::lower(DType dtype) { return static_cast<int>(type_code(dtype)); }

}  // namespace oarlock::npu::aclnn
