// How generated code puts an op on the tape:
//
//   autograd::Recorder record("softmax");
//   record.input(0, x);
//   Tensor out = softmax(x, axis);
//   record.output(0, out);
//   record.save_output(0, out);
//   record.finish([axis](autograd::BackwardCall& call) {
//     softmax_grad_ad_func(call.saved(0), call.grad(0), axis, call.result(0));
//   });
//
// There is one node class and all the work is out of line, so that an op compiles to a few calls.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include "cc/autograd/inline_vector.h"
#include "cc/autograd/variable.h"
#include "cc/core/tensor.h"

namespace oarlock::autograd {

struct Edge;
struct Node;

// The number by which a gradient function asks for what was recorded. Inputs, outputs and saved
// tensors are numbered apart, and the tensors of a list share a slot.
using Slot = uint32_t;

// Any kind of tensor argument or result, as the tensors that it holds.
template <class T>
struct TensorSpan : std::span<T> {
  template <class U>
  using Like = std::conditional_t<std::is_const_v<T>, const U, U>;

  TensorSpan(T& tensor) : std::span<T>(&tensor, 1) {}
  TensorSpan(T* tensor) : std::span<T>(tensor, tensor ? 1 : 0) {}
  TensorSpan(Like<std::optional<Tensor>>& tensor) : TensorSpan(tensor ? &*tensor : nullptr) {}
  TensorSpan(Like<std::vector<Tensor>>& list) : std::span<T>(list) {}
  TensorSpan(Like<std::optional<std::vector<Tensor>>>& list)
      : std::span<T>(list ? std::span<T>(*list) : std::span<T>()) {}
};
using Tensors = TensorSpan<const Tensor>;
using Results = TensorSpan<Tensor>;

bool any_requires_grad(Tensors tensors);
// Whether overwriting them changes a history, theirs or that of a tensor which they view.
bool write_is_recorded(Tensors targets);
// Links those of `views` that do share the memory of `parent` to it.
void track_views(Results views, Tensors parent);

// One run of a node's gradient function.
class BackwardCall {
 public:
  // Takes the gradients of the node's outputs, undefined where none arrived. Unless `keep_saved`,
  // the node gives up its saved tensors. Throws if one of them is gone or was overwritten.
  BackwardCall(Node& node, std::span<Tensor> output_grads, std::span<const bool> wanted,
               bool keep_saved);
  ~BackwardCall();

  const Tensor& saved(Slot slot) const;
  std::optional<Tensor> saved_optional(Slot slot) const;
  std::vector<Tensor> saved_list(Slot slot) const;
  std::optional<std::vector<Tensor>> saved_optional_list(Slot slot) const;

  // An output's gradient. One that did not arrive is zeros, or absent if it may be.
  const Tensor& grad(Slot slot);
  std::optional<Tensor> grad_optional(Slot slot);
  std::vector<Tensor> grad_list(Slot slot);
  std::optional<std::vector<Tensor>> grad_optional_list(Slot slot);

  // Where an input's gradient goes. Null if it is not wanted.
  Tensor* result(Slot slot);
  std::vector<Tensor*> results(Slot slot);

  // For the engine: the gradient of the node's nth input.
  Tensor take_result(size_t input) { return std::move(results_[input]); }
  // For code that goes around a gradient function, or keeps its own saved tensors. The lists are in
  // the node's order.
  bool keeps_saved() const { return keeps_saved_; }
  std::span<const Tensor> all_grads() const { return output_grads_; }
  std::span<Tensor> all_saved() { return saved_; }
  std::span<const Tensor> all_results() const { return results_; }

 private:
  void unpack_saved();
  const Tensor& grad_or_zeros(size_t output);

  Node& node_;
  std::span<Tensor> output_grads_;
  std::span<const bool> wanted_;
  bool keeps_saved_;
  SmallVector<Tensor, 6> saved_;
  SmallVector<Tensor, 4> results_;
};

// A callable that takes a BackwardCall&. std::function would take several times as long to compile.
struct GradientFunction {
  template <class F>
  static GradientFunction from(F function) {
    if constexpr (std::is_empty_v<F>) {
      return {[](void*, BackwardCall& call) { F()(call); }};
    } else {
      return {[](void* state, BackwardCall& call) { (*static_cast<const F*>(state))(call); },
              new F(std::move(function)), [](void* state) { delete static_cast<F*>(state); }};
    }
  }

  void (*run)(void* state, BackwardCall& call) = nullptr;
  void* state = nullptr;
  void (*destroy)(void* state) = nullptr;  // Called by the node.
};

// Builds one node. No tensor's history changes before `finish`, so an op that throws leaves no
// trace. Targets and outputs must stay where they are until then.
class Recorder {
 public:
  // The name, like each reason below, must outlive the tape.
  explicit Recorder(const char* name);
  Recorder(const Recorder&) = delete;
  Recorder& operator=(const Recorder&) = delete;
  ~Recorder();

  // First: what the op will overwrite or, as `reshape_` does, only lay out anew.
  void target(Tensors targets);
  void reshaped_target(Tensors targets);
  // Makes a gradient op compute an output that its caller did not ask for.
  void require(Tensor*& output);
  void require(std::vector<Tensor*>& outputs);

  // Before the op.
  void input(Slot slot, Tensors inputs);
  void refuse(Tensors inputs, const char* reason);  // Asking for their gradients is an error.
  bool wants(Slot slot) const;  // Whether an input with this slot requires a gradient.
  void save(Slot slot, Tensors tensors);
  void save_meta(Slot slot, Tensors tensors);  // Shape, dtype and device, and not the buffer.

  // After it.
  void output(Slot slot, Results outputs);
  void output(Slot slot, const std::vector<Tensor*>& outputs);
  void save_output(Slot slot, Tensors outputs);
  void save_output(Slot slot, const std::vector<Tensor*>& outputs);
  void save_meta(Slot slot, const std::vector<Tensor*>& outputs);

  template <class F>
  void finish(F gradient_function) {
    finish(GradientFunction::from(std::move(gradient_function)));
  }
  void finish(GradientFunction function = {});

  // Until `finish`, the node that is being built.
  const Node& node() const { return *node_; }

 private:
  struct Target {
    const Tensor* tensor;
    bool elements;
  };

  void add_targets(Tensors targets, bool elements);
  void add_input(Slot slot, const Tensor& tensor, Edge edge);
  void add_output(Slot slot, const Tensor& tensor);
  const Target* find_target(const Tensor& tensor) const;
  bool will_overwrite(const Tensor& tensor) const;
  std::optional<uint32_t> find_input(const Tensor& tensor);
  std::optional<uint32_t> find_output(const Tensor& tensor) const;

  Node* node_;               // One reference, which `finish` passes on.
  uint32_t next_input_ = 0;  // Where `find_input` starts, so that a long list takes one pass.
  SmallVector<const void*, 4> inputs_;  // Identities, in step with the node's.
  SmallVector<Target, 1> targets_;
  SmallVector<const Tensor*, 2> outputs_;
  SmallVector<std::unique_ptr<Tensor>, 1> unasked_;
};

// Hands what a forward op returned to the output pointers of the gradient op that invokes it.
void deliver(Tensor result, Tensor* output);
void deliver(std::vector<Tensor> results, const std::vector<Tensor*>& outputs);

// A backward entry may declare an attribute with another type than its forward entry does.
template <class To, class From>
To convert_attribute(const From& value) {
  if constexpr (std::is_same_v<From, Scalar> && std::is_arithmetic_v<To>) {
    using Wide = std::conditional_t<std::is_integral_v<To>, int64_t, double>;
    return static_cast<To>(value.template to<Wide>());
  } else if constexpr (requires(To list) { list.push_back({}); }) {
    To list;
    if constexpr (requires { value.begin(); }) {
      for (const auto& item : value) {
        list.push_back(convert_attribute<typename To::value_type>(item));
      }
    } else {
      list.push_back(convert_attribute<typename To::value_type>(value));
    }
    return list;
  } else {
    return static_cast<To>(value);
  }
}

}  // namespace oarlock::autograd
