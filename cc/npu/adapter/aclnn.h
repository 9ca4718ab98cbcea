// aclnn's two-phase calls: the first checks descriptors and plans, the second queues the work.
#pragma once

#include <array>
#include <atomic>
#include <concepts>
#include <cstdint>
#include <type_traits>

#include "cc/core/tensor.h"
#include "cc/npu/adapter/abi.h"
#include "cc/npu/adapter/driver.h"

namespace oarlock::npu::aclnn {

inline constexpr size_t kMaxRank = 8;

using OutputMask = std::array<bool, 3>;

// An operator's two functions, which are looked up on first use.
class OperatorBase {
 public:
  constexpr OperatorBase(const char* plan_name, const char* run_name)
      : plan_name_(plan_name), run_name_(run_name) {}

  // Whether this CANN has both, and the functions that make descriptors.
  bool available() const;

 private:
  friend class Call;

  const char* plan_name_;
  const char* run_name_;
  mutable std::atomic<void*> plan_ = nullptr;
  mutable std::atomic<void*> run_ = nullptr;
  mutable std::atomic<bool> looked_up_ = false;
};

// `Parameters` are those of the first phase, less its last two, in oarlock's types.
template <class... Parameters>
struct Operator : OperatorBase {
  using OperatorBase::OperatorBase;
};

// One use of an available operator. It frees what it made on every way out.
class Call {
 public:
  Call() = default;
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;
  ~Call();

  // Returns the size of the workspace that `run` needs. An undefined tensor is passed as null.
  template <class... Parameters>
  uint64_t plan(const Operator<Parameters...>& op,
                const std::type_identity_t<Parameters>&... arguments) {
    static_assert(sizeof...(Parameters) <= kMostDescriptors);
    using Plan = int32_t(decltype(lower(arguments))..., uint64_t*, void**);
    op_ = &op;
    const auto function = reinterpret_cast<Plan*>(op.plan_.load());
    void* executor = nullptr;
    const int32_t result = function(lower(arguments)..., &workspace_size_, &executor);
    return accept_plan(result, executor);
  }

  void run(void* workspace, StreamHandle stream);

 private:
  static constexpr size_t kMostDescriptors = 16;

  struct Descriptor {
    const void* handle;
    const struct DescriptorKind* kind;
  };

  const void* lower(const Tensor& tensor);
  const void* lower(const Scalar& scalar);
  const void* lower(const IntArray& values);
  const void* lower(const OutputMask& mask);
  static abi::DataType lower(DType dtype);
  static const char* lower(const char* text) { return text; }
  template <class T>
    requires std::is_arithmetic_v<T>
  static T lower(T number) {
    return number;
  }

  const void* keep(const void* handle, const DescriptorKind& kind);
  uint64_t accept_plan(int32_t result, void* executor);

  const OperatorBase* op_ = nullptr;
  void* executor_ = nullptr;
  uint64_t workspace_size_ = 0;
  std::array<Descriptor, kMostDescriptors> descriptors_;
  size_t descriptor_count_ = 0;
};

}  // namespace oarlock::npu::aclnn

// Defines the operator kName, for CANN's aclnnName.
#define OARLOCK_ACLNN_OPERATOR(Name, ...)                                 \
  inline constinit ::oarlock::npu::aclnn::Operator<__VA_ARGS__> k##Name { \
    "aclnn" #Name "GetWorkspaceSize", "aclnn" #Name                       \
  }
