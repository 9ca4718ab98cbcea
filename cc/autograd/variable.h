// What autograd knows about a tensor, and the switch that turns recording on.
#pragma once

#include <string_view>

#include "cc/core/tensor.h"

namespace oarlock::autograd {

namespace detail {
extern thread_local constinit bool recording;
}

// Whether this thread records ops. Every thread starts with it on.
inline bool grad_enabled() { return detail::recording; }
inline void set_grad_enabled(bool enabled) { detail::recording = enabled; }

class GradModeGuard {
 public:
  explicit GradModeGuard(bool enabled) : previous_(grad_enabled()) { set_grad_enabled(enabled); }
  GradModeGuard(const GradModeGuard&) = delete;
  GradModeGuard& operator=(const GradModeGuard&) = delete;
  ~GradModeGuard() { set_grad_enabled(previous_); }

 private:
  bool previous_;
};

// The negation of Python's `stop_gradient`.
bool requires_grad(const Tensor& tensor);
// Turning it off makes the tensor forget how it was computed. Turning it on makes a leaf, and
// throws TypeError unless the dtype is floating.
void set_requires_grad(const Tensor& tensor, bool required);

// True unless the tensor is the result of a recorded op.
bool is_leaf(const Tensor& tensor);
// The recorded op that made it. Empty for a leaf.
std::string_view producer_name(const Tensor& tensor);

// Undefined if there is none.
Tensor grad(const Tensor& tensor);
// An undefined gradient removes it. Throws unless shape, dtype and device are the tensor's.
void set_grad(const Tensor& tensor, const Tensor& gradient);
// With `set_to_zero`, a gradient that exists reads as zeros afterwards.
void clear_grad(const Tensor& tensor, bool set_to_zero = false);
// Makes `backward` keep the gradient of a tensor that is not a leaf.
void retain_grad(const Tensor& tensor);

// The same memory, with no history.
inline Tensor detach(const Tensor& tensor) { return tensor.alias(); }

}  // namespace oarlock::autograd
