// What generated API functions need besides dispatch.h. It is not for hand-written code.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "cc/core/api_types.h"
#include "cc/core/composite_call.h"
#include "cc/core/dispatch.h"
#include "cc/core/dtype.h"
#include "cc/core/parts.h"

namespace oarlock::detail {

// Checked forms of what an expression in YAML can ask for.

const Tensor& required(const Tensor& tensor);
template <class T>
const T& required(const std::optional<T>& optional) {
  OARLOCK_CHECK(optional.has_value(), ValueError, "an optional tensor is needed, and is absent");
  return *optional;
}

template <class List>
int64_t length(const List& list) {
  return static_cast<int64_t>(list.size());
}
template <class List>
int64_t length(const std::optional<List>& list) {
  return list ? length(*list) : 0;
}

template <class List>
typename List::value_type element(const List& list, int64_t index) {
  OARLOCK_CHECK(index >= 0 && index < length(list), IndexError, "index ", index,
                " is out of range for a list of ", length(list));
  return list[static_cast<size_t>(index)];
}

template <class Integer>
Integer divisor(Integer value) {
  OARLOCK_CHECK(value != 0, ZeroDivisionError, "integer division by zero");
  return value;
}

inline std::vector<int64_t> to_vector(const IntArray& list) { return {list.begin(), list.end()}; }

// The `dtypes` key. What is absent or undefined passes, to be judged where it is used.
[[noreturn]] void throw_wrong_dtype(const char* name, DType given, DTypeSet allowed);
inline void check_dtypes(const char* name, DType dtype, DTypeSet allowed) {
  if (!allowed.contains(dtype) && dtype != DType::UNDEFINED)
    throw_wrong_dtype(name, dtype, allowed);
}
inline void check_dtypes(const char* name, const Tensor& tensor, DTypeSet allowed) {
  if (tensor.defined()) check_dtypes(name, tensor.dtype(), allowed);
}
void check_dtypes(const char* name, const std::vector<Tensor>& tensors, DTypeSet allowed);
template <class T>
void check_dtypes(const char* name, const std::optional<T>& optional, DTypeSet allowed) {
  if (optional) check_dtypes(name, *optional, allowed);
}

// The value of a size expression, as the number of tensors in a list.
size_t list_size(int64_t size);

// Boxed attributes of the rarer types.
size_t to_size(const Scalar& value);
DataLayout to_data_layout(const std::string& name);

// For an input under `skip_transform`: hides it from OpCall if it is not on the anchor's device.
TensorArgument unless_elsewhere(TensorArgument input, const TensorArgument& anchor);

// Layouts are spelt one letter a tensor: d is dense, o is COO and r is CSR.
// The index of the first signature that the inputs match. Throws TypeError if none does.
size_t choose_kernel(std::span<const TensorArgument> inputs,
                     std::initializer_list<const char*> signatures);
void set_layout(TensorMeta& meta, char letter);
void set_layout(std::vector<TensorMeta>& metas, char letter);

// For an op with no shape rule: an output of which nothing is known until its kernel has run.
TensorMeta unknown_meta();

// The in-place form of an `invoke`: writes what the invoked function returned to the target.
void write_result(const Tensor& target, const Tensor& result, bool is_view = false);
void write_result(const std::optional<Tensor>& target, const Tensor& result, bool is_view = false);
void write_result(const std::vector<Tensor>& targets, const std::vector<Tensor>& results,
                  bool is_view = false);
void write_result(const std::optional<std::vector<Tensor>>& targets,
                  const std::vector<Tensor>& results, bool is_view = false);

[[noreturn]] void throw_not_defined(const char* op, const char* reason);

// An output of the base gradient API. The caller's tensor is assigned only by `commit`, so it may
// be one of the inputs, and a failed call leaves it alone. If it is `in_place`, the input that the
// entry's `inplace` names, the result goes into that input's memory.
class GradientOutput {
 public:
  explicit GradientOutput(Tensor* wanted, const Tensor* in_place = nullptr)
      : wanted_(wanted), in_place_(wanted && wanted == in_place) {}

  bool wanted() const { return wanted_ != nullptr; }
  // What to pass to the kernel: null if it is not wanted, or if the rule made no such output.
  Tensor* make(const OpCall& call, const TensorMeta& meta, bool is_view = false);
  void commit(const OpCall& call);
  void commit(Tensor result);  // Of an `invoke`.
  // For a composite rule to assign: null if it is not wanted.
  Tensor* slot() { return wanted_ ? &result_ : nullptr; }
  void commit_slot() { commit(std::move(result_)); }

 private:
  Tensor* wanted_;
  bool in_place_;
  bool is_view_ = false;
  Tensor result_;
};

// The same for a list. An empty `wanted` asks for none of them.
class GradientOutputs {
 public:
  explicit GradientOutputs(const std::vector<Tensor*>& wanted,
                           const std::vector<Tensor>* in_place = nullptr);
  ~GradientOutputs();

  bool wanted() const;
  std::vector<Tensor*> make(const OpCall& call, const std::vector<TensorMeta>& metas,
                            bool is_view = false);
  void commit(const OpCall& call);
  void commit(std::vector<Tensor> results);
  std::vector<Tensor*> slot();
  void commit_slot();

 private:
  void check_count(size_t results) const;

  std::vector<GradientOutput> outputs_;
};

}  // namespace oarlock::detail
