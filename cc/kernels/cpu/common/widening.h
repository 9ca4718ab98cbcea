// How kernels that compute in float, double or a wide integer serve the narrow dtypes too: they see
// their tensors through windows, which convert one stretch at a time.
//
//   visit_compute_float(x.dtype(), [&]<class T>() {
//     parallel_for(rows, grain, [&](int64_t begin, int64_t end) {
//       Window<T> from(x), to(out);
//       for (int64_t row = begin; row < end; ++row) {
//         process(from.read(row * length, length), to.write(row * length, length));
//       }
//     });
//   });
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>

#include "cc/core/tensor.h"

namespace oarlock::cpu {

constexpr bool is_narrow(DType dtype) { return compute_dtype(dtype) != dtype; }

// Calls `body.operator()<T>()` with the type in which the floating `dtype` is computed.
template <class Body>
void visit_compute_float(DType dtype, Body&& body) {
  visit_dtype<float, double>(is_floating(dtype) ? compute_dtype(dtype) : dtype, body);
}

// The part of Window that is the same for every type.
class WindowBase {
 public:
  WindowBase(const WindowBase&) = delete;
  WindowBase& operator=(const WindowBase&) = delete;

 protected:
  enum class Access : uint8_t { kRead, kWrite, kUpdate };

  WindowBase(const Tensor& tensor, DType dtype)
      : tensor_(tensor),
        dtype_(dtype),
        converts_(tensor.defined() && tensor.dtype() != dtype),
        memory_(tensor.defined() ? tensor.bytes() : nullptr) {}
  ~WindowBase() {
    if (changed_) store();
  }

  template <class T>
  T* open(int64_t start, int64_t length, Access access) {
    if (converts_) return static_cast<T*>(move_to(start, length, access));
    return memory_ != nullptr ? reinterpret_cast<T*>(memory_) + start : nullptr;
  }

 private:
  void* move_to(int64_t start, int64_t length, Access access);
  void store() noexcept;

  const Tensor& tensor_;
  const DType dtype_;
  const bool converts_;
  bool changed_ = false;
  std::byte* const memory_;
  Tensor buffer_;
  int64_t start_ = 0;  // Of the stretch that the buffer holds.
  int64_t end_ = 0;
};

// One thread's view of a tensor's memory as elements of T. Offsets count from the first element.
// If the tensor holds T, the pointers are into it, and if it is undefined they are null. Otherwise
// they are into a buffer, and hold until the next call. A window is used in only one of three ways.
template <class T>
class Window : WindowBase {
 public:
  explicit Window(const Tensor& tensor) : WindowBase(tensor, dtype_of<T>) {}
  explicit Window(Tensor&&) = delete;  // The tensor must outlive the window.

  // The tensor is contiguous, and nothing writes to it meanwhile.
  const T* read(int64_t start, int64_t length) { return open<T>(start, length, Access::kRead); }
  // The caller sets every element. They are stored when the window moves on or is destroyed.
  T* write(int64_t start, int64_t length) { return open<T>(start, length, Access::kWrite); }
  // Reads and writes. While the calls ask for one stretch, it is not rounded between them.
  T* update(int64_t start, int64_t length) { return open<T>(start, length, Access::kUpdate); }
};

// So many elements stay in the cache when they are widened.
inline constexpr int64_t kStretch = 8192;

// Calls body(start, length) on stretches that cover [begin, end).
template <class Body>
void for_each_stretch_of(int64_t begin, int64_t end, const Body& body) {
  for (int64_t start = begin; start < end; start += kStretch) {
    body(start, std::min(kStretch, end - start));
  }
}

// A contiguous tensor of the dtype in which `x` is computed; undefined if `x` is absent. It is for
// parameters that are much smaller than the data, and for parts of the data.
Tensor widened(const Tensor& x);
Tensor widened(const std::optional<Tensor>& x);

}  // namespace oarlock::cpu
