// The steps that every generated API function takes. They look like this:
//
//   Tensor relu(const Tensor& x) try {
//     const std::initializer_list<TensorArgument> inputs = {{"x", x}};
//     const OpCall call(inputs);
//     TensorMeta out_meta;
//     UnchangedInferMeta(meta_of(x), &out_meta);
//     Tensor out = call.output(out_meta);     // In place: call.in_place_output(x, out_meta)
//     call.run("relu", &cpu::relu, x, &out);  // In place, then: call.finish_in_place(x, out)
//     return out;
//   } catch (Error& error) {
//     error.name_op("relu");
//     throw;
//   }
#pragma once

#include <initializer_list>
#include <optional>
#include <span>
#include <type_traits>
#include <vector>

#include "cc/core/cpu_fallback.h"
#include "cc/core/device_guard.h"
#include "cc/core/kernel_registry.h"
#include "cc/core/tensor.h"

namespace oarlock {

// In its scope, on this thread, ops run their shape rules alone and return placeholders.
class ShapeOnlyGuard {
 public:
  explicit ShapeOnlyGuard(bool shape_only = true);
  ShapeOnlyGuard(const ShapeOnlyGuard&) = delete;
  ShapeOnlyGuard& operator=(const ShapeOnlyGuard&) = delete;
  ~ShapeOnlyGuard();

  static bool active();

 private:
  bool previous_;
};

// Any kind of tensor argument, as the tensors that it holds.
struct TensorArgument {
  TensorArgument(const char* name, const Tensor& tensor) : name(name), tensors(&tensor, 1) {}
  TensorArgument(const char* name, const std::vector<Tensor>& list) : name(name), tensors(list) {}
  template <class T>
  TensorArgument(const char* name, const std::optional<T>& optional) : name(name) {
    if (optional) tensors = TensorArgument(name, *optional).tensors;
  }

  const char* name;
  std::span<const Tensor> tensors;
};

// Arguments as shape rules take them.
inline const TensorMeta& meta_of(const Tensor& tensor) { return tensor.meta(); }
inline const TensorMeta* meta_of(const std::optional<Tensor>& tensor) {
  return tensor ? &tensor->meta() : nullptr;
}
std::vector<TensorMeta> meta_of(const std::vector<Tensor>& tensors);
std::vector<TensorMeta> meta_of(const std::optional<std::vector<Tensor>>& tensors);

// List outputs as kernels take them.
std::vector<Tensor*> pointers_to(std::vector<Tensor>& tensors);

namespace detail {
// Throws TypeError if `target` views a widened weight.
void check_takes_writes(const Tensor& target);
}  // namespace detail

// The layouts that an op's inputs may have.
enum class Accepts : uint8_t { STRIDED, ANY_LAYOUT };

// A host that has a lock to give up, as Python has the GIL, sets these to hear of long kernels.
// `begin` returns null if it did nothing; otherwise `end` is given what it returned.
struct LongKernelHooks {
  void* (*begin)() noexcept = nullptr;
  void (*end)(void*) = nullptr;
};
void set_long_kernel_hooks(LongKernelHooks hooks);

// Calls the hooks around work on `elements` elements, if that is enough to be worth their cost.
class LongKernelScope {
 public:
  static constexpr int64_t kLongElements = 1 << 16;

  explicit LongKernelScope(int64_t elements = kLongElements) {
    if (elements >= kLongElements) begin();
  }
  LongKernelScope(const LongKernelScope&) = delete;
  LongKernelScope& operator=(const LongKernelScope&) = delete;
  ~LongKernelScope() noexcept(false) {
    if (token_) end();
  }

 private:
  void begin() noexcept;
  void end();

  void* token_ = nullptr;
};

// One call of an op. It holds the device guard.
class OpCall {
 public:
  // Checks that the inputs, which must outlive it, are defined and on one device. The op runs on
  // `place` if that is specified, else on the inputs' device, else on the default device.
  explicit OpCall(std::span<const TensorArgument> inputs, Device place = Device(),
                  Accepts accepts = Accepts::STRIDED);

  Device device() const { return guard_.current_device(); }

  // Allocated, or a placeholder for the kernel to replace if it is sparse or has an unknown size.
  // Undefined if the rule set no dtype.
  Tensor output(const TensorMeta& meta) const;
  std::vector<Tensor> output(const std::vector<TensorMeta>& metas) const;
  // For the gradient API: makes those outputs that are not null.
  void make_output(Tensor* output, const TensorMeta& meta) const;
  void make_output(const std::vector<Tensor*>& outputs, const std::vector<TensorMeta>& metas) const;
  // Placeholders, for the kernel to replace with views.
  Tensor view_output(const TensorMeta& meta) const;
  std::vector<Tensor> view_output(const std::vector<TensorMeta>& metas) const;

  // The target itself where a kernel can write straight to it, and a temporary where it is strided
  // or overlaps another input. Throws if the result would not fit it. An absent optional target
  // gives an undefined tensor, or an empty list.
  Tensor in_place_output(const Tensor& target, const TensorMeta& meta) const;
  Tensor in_place_output(const std::optional<Tensor>& target, const TensorMeta& meta) const;
  std::vector<Tensor> in_place_output(const std::vector<Tensor>& targets,
                                      const std::vector<TensorMeta>& metas) const;
  std::vector<Tensor> in_place_output(const std::optional<std::vector<Tensor>>& targets,
                                      const std::vector<TensorMeta>& metas) const;
  // Copies a temporary back, and counts the write.
  void finish_in_place(const Tensor& target, const Tensor& result) const;
  void finish_in_place(const std::optional<Tensor>& target, const Tensor& result) const;
  void finish_in_place(const std::vector<Tensor>& targets,
                       const std::vector<Tensor>& results) const;
  void finish_in_place(const std::optional<std::vector<Tensor>>& targets,
                       const std::vector<Tensor>& results) const;
  // For an output that is both in place and a view: the target becomes that view.
  void finish_in_place_view(const Tensor& target, const Tensor& result) const;

  // Runs the device's kernel called `name`, or else `cpu_kernel`. Not inlined, so that ops with
  // the same parameters share it.
  template <class... Parameters>
  [[gnu::noinline]] void run(const char* name, void (*cpu_kernel)(Parameters...),
                             std::type_identity_t<Parameters>... arguments) const {
    if (shape_only_) return;
    const LongKernelScope scope(elements_);
    if (device().is_cpu()) [[likely]] {
      return cpu_kernel(arguments...);
    }
    using DeviceKernel = bool(Parameters...);
    const auto kernel = detail::find_kernel(name, device().type(), typeid(DeviceKernel));
    if (kernel && reinterpret_cast<DeviceKernel*>(kernel)(arguments...)) return;
    CpuFallback fallback(name, device());
    cpu_kernel(fallback.stage(arguments)...);
    fallback.finish();
  }

  // Views only rearrange strides, so one kernel serves every device.
  template <class... Parameters>
  void run_view(void (*kernel)(Parameters...),
                std::type_identity_t<Parameters>... arguments) const {
    if (!shape_only_) kernel(arguments...);
  }

 private:
  Device check_inputs(Device place, Accepts accepts);
  bool can_write_directly(const Tensor& target) const;

  std::span<const TensorArgument> inputs_;
  mutable int64_t elements_ = 0;  // Of the largest input or output.
  bool shape_only_;
  DeviceGuard guard_;
};

}  // namespace oarlock
