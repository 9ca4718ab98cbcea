// A shared pointer whose count lives in the object, so that it is one word and one allocation.
#pragma once

#include <atomic>
#include <cstdint>
#include <utility>

namespace oarlock {

// T has a `std::atomic<uint32_t> references` that starts at 1, and a `static void destroy(T*)`.
template <class T>
class Shared {
 public:
  Shared() = default;
  // Takes over the reference that `object` was made with.
  explicit Shared(T* object) : object_(object) {}
  Shared(const Shared& other) noexcept : object_(other.object_) {
    if (object_) object_->references.fetch_add(1, std::memory_order_relaxed);
  }
  Shared(Shared&& other) noexcept : object_(std::exchange(other.object_, nullptr)) {}
  Shared& operator=(Shared other) noexcept {
    std::swap(object_, other.object_);
    return *this;
  }
  ~Shared() {
    if (object_) release(object_);
  }

  T* get() const { return object_; }
  T* operator->() const { return object_; }
  explicit operator bool() const { return object_ != nullptr; }
  uint32_t use_count() const {
    return object_ ? object_->references.load(std::memory_order_acquire) : 0;
  }

 private:
  // Not inlined, because generated code destroys tensors in thousands of places.
  [[gnu::noinline]] static void release(T* object) noexcept {
    // The last owner has nobody to race with, and skips the costly locked instruction.
    if (object->references.load(std::memory_order_acquire) == 1 ||
        object->references.fetch_sub(1, std::memory_order_acq_rel) == 1) {
      T::destroy(object);
    }
  }

  T* object_ = nullptr;
};

}  // namespace oarlock
