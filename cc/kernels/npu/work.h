// What generated NPU kernels are made of: the dtype that a call works in, and registration.
#pragma once

#include <initializer_list>
#include <optional>
#include <vector>

#include "cc/core/dispatch.h"
#include "cc/npu/chip.h"
#include "cc/npu/launch.h"

namespace oarlock::npu {

// float64 is left to the CPU, since a chip's main cores lack it.
inline constexpr DTypeSet kFloats = {DType::FLOAT16, DType::BFLOAT16, DType::FLOAT32};
inline constexpr DTypeSet kWideIntegers = {DType::INT32, DType::INT64};

// Whether there is anything to write to an output.
inline bool is_wanted(const Tensor* out) { return out && out->defined() && out->numel() != 0; }
bool is_wanted(const std::vector<Tensor*>& outputs);
// Zeroes those that are wanted.
void zero(std::initializer_list<Tensor*> outputs);

// An undefined tensor, which aclnn gets as null, for one that is absent or not wanted.
inline Tensor or_null(const std::optional<Tensor>& input) { return input ? *input : Tensor(); }
inline Tensor or_null(const Tensor* out) { return out ? *out : Tensor(); }

// These throw Declined unless each dtype is among `allowed`, and the chip has it.
void require_dtype(DType dtype, DTypeSet allowed);
void require_dtypes(const Tensor& input, DTypeSet allowed);
void require_dtypes(const std::optional<Tensor>& input, DTypeSet allowed);
void require_dtypes(const std::vector<Tensor>& inputs, DTypeSet allowed);
void require_dtypes(const Tensor* out, DTypeSet allowed);
void require_dtypes(const std::vector<Tensor*>& outputs, DTypeSet allowed);

// The dtype in which these are compared.
DType common_dtype(std::initializer_list<TensorArgument> inputs);

// Like to_dtype, except that a number stays one.
Tensor converted(const Tensor& tensor, DType dtype);

// Converts an operator's tensors to the dtype that it works in. That is `result`, unless only its
// compute dtype is `allowed`, or it is a half and rounding one of `inputs` to it would lose bits.
class Work {
 public:
  Work(DType result, DTypeSet allowed, std::initializer_list<TensorArgument> inputs = {});
  ~Work();

  DType dtype() const { return dtype_; }
  Tensor input(const Tensor& tensor) const { return converted(tensor, dtype_); }
  Tensor input(const std::optional<Tensor>& tensor) const;
  std::vector<Tensor> input(const std::vector<Tensor>& tensors) const;
  // Its value, if it stands for a number.
  std::optional<Scalar> number(const Tensor& tensor) const;

  // What the operator writes to. If that is not `out`, `finish` copies it there.
  Tensor output(const Tensor* out);
  void finish() const;

 private:
  struct Deferred {
    Tensor target;
    Tensor result;
  };

  DType dtype_;
  std::vector<Deferred> deferred_;
};

// `of<kernel>` is the kernel as the registry takes it: Declined becomes a false result.
template <class... Parameters>
struct Attempt {
  [[gnu::noinline]] static bool call(void (*kernel)(Parameters...), Parameters... arguments) {
    try {
      kernel(arguments...);
      return true;
    } catch (const Declined& declined) {
      return decline(declined.what());
    }
  }

  template <void (*kKernel)(Parameters...)>
  static bool of(Parameters... arguments) {
    return call(kKernel, arguments...);
  }
};

template <class Kernel>
void add_kernel(const char* name, Kernel* kernel) {
  register_kernel(name, device_type(), kernel);
}

}  // namespace oarlock::npu
