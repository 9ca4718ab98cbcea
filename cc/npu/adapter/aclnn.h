// aclnn's two-phase calls: the first checks descriptors and plans, the second queues the work.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <optional>
#include <string>
#include <type_traits>
#include <vector>

#include "cc/core/tensor.h"
#include "cc/npu/adapter/driver.h"

namespace oarlock::npu::aclnn {

inline constexpr size_t kMaxRank = 8;

// Which of a gradient operator's three outputs are wanted.
using OutputMask = std::array<bool, 3>;
using TensorList = std::vector<Tensor>;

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

// One use of an operator. It frees what it made on every way out.
class Call {
 public:
  Call() = default;
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;
  ~Call();

  // False if this CANN lacks the operator or refuses the arguments, which `refusal` then says.
  template <class... Parameters>
  bool plan(const Operator<Parameters...>& op,
            const std::type_identity_t<Parameters>&... arguments) {
    static_assert(sizeof...(Parameters) <= kMostDescriptors);
    using Plan = int32_t(decltype(lower(arguments))..., uint64_t*, void**);
    if (!start(op) || !(admits(arguments) && ...)) return false;
    const auto function = reinterpret_cast<Plan*>(op.plan_.load());
    void* executor = nullptr;
    const int32_t result = function(lower(arguments)..., &workspace_size_, &executor);
    return accept_plan(result, executor);
  }

  const std::string& refusal() const { return refusal_; }
  uint64_t workspace_size() const { return workspace_size_; }
  void run(void* workspace, StreamHandle stream);

 private:
  static constexpr size_t kMostDescriptors = 32;

  struct Descriptor {
    const void* handle;
    const struct DescriptorKind* kind;
  };

  bool start(const OperatorBase& op);
  bool admits(const Tensor& tensor);
  bool admits(const TensorList& tensors);
  template <class Other>
  static bool admits(const Other&) {
    return true;
  }

  // These are the types that a parameter may have.
  const void* lower(const Tensor& tensor);  // Null if it is undefined.
  const void* lower(const TensorList& tensors);
  const void* lower(const Scalar& scalar);
  const void* lower(const IntArray& values);
  const void* lower(const std::optional<IntArray>& values);
  const void* lower(const OutputMask& mask);
  static int lower(DType dtype);
  static const char* lower(const char* text) { return text; }
  template <class T>
    requires std::is_arithmetic_v<T>
  static T lower(T number) {
    return number;
  }

  const void* keep(const void* handle, const DescriptorKind& kind);
  bool accept_plan(int32_t result, void* executor);

  const OperatorBase* op_ = nullptr;
  void* executor_ = nullptr;
  uint64_t workspace_size_ = 0;
  std::array<Descriptor, kMostDescriptors> descriptors_;
  size_t descriptor_count_ = 0;
  std::vector<const void*> loose_members_;  // Of a tensor list that is still being made.
  std::string refusal_;
};

}  // namespace oarlock::npu::aclnn

// Defines the operator kName, for CANN's aclnnName.
#define OARLOCK_ACLNN_OPERATOR(Name, ...)                                 \
  inline constinit ::oarlock::npu::aclnn::Operator<__VA_ARGS__> k##Name { \
    "aclnn" #Name "GetWorkspaceSize", "aclnn" #Name                       \
  }
