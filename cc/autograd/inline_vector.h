// A list that needs no heap while it is short. Unlike core's SmallVector it runs destructors.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>

namespace oarlock::autograd {

template <class T, size_t kInline>
class InlineVector {
 public:
  InlineVector() {}
  InlineVector(const InlineVector&) = delete;
  InlineVector& operator=(const InlineVector&) = delete;
  ~InlineVector() { release(); }

  uint32_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  T* begin() { return data_; }
  T* end() { return data_ + size_; }
  const T* begin() const { return data_; }
  const T* end() const { return data_ + size_; }
  T& operator[](size_t index) { return data_[index]; }
  const T& operator[](size_t index) const { return data_[index]; }

  // The arguments must not refer to elements, which may move.
  template <class... Arguments>
  T& emplace_back(Arguments&&... arguments) {
    if (size_ == capacity_) [[unlikely]]
      grow();
    T* element = new (end()) T{std::forward<Arguments>(arguments)...};
    ++size_;
    return *element;
  }
  void grow_to(size_t size) {
    while (size_ < size) emplace_back();
  }

 private:
  void release() {
    std::destroy(begin(), end());
    if (capacity_ > kInline) std::allocator<T>().deallocate(data_, capacity_);
  }
  [[gnu::noinline]] void grow() {
    T* grown = std::allocator<T>().allocate(2 * size_t{capacity_});
    std::uninitialized_move(begin(), end(), grown);
    release();
    data_ = grown;
    capacity_ *= 2;
  }

  union {
    T inline_[kInline];
  };
  T* data_ = inline_;
  uint32_t size_ = 0;
  uint32_t capacity_ = kInline;
};

}  // namespace oarlock::autograd
