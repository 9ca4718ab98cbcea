// A vector that needs no heap while it is short.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <initializer_list>
#include <memory>
#include <type_traits>
#include <utility>
#include <vector>

namespace oarlock {

template <class T, size_t kInline>
class SmallVector {
 public:
  using value_type = T;
  using iterator = T*;
  using const_iterator = const T*;

  SmallVector() {
    // Plain values are copied as a whole array, used or not.
    if constexpr (is_plain()) std::memset(inline_, 0, sizeof inline_);
  }
  SmallVector(std::initializer_list<T> values) : SmallVector(values.begin(), values.end()) {}
  explicit SmallVector(size_t size, T value = T()) : SmallVector() { resize(size, value); }
  template <class Iterator>
    requires(!std::is_arithmetic_v<Iterator>)
  SmallVector(Iterator first, Iterator last) : SmallVector() {
    append(first, last);
  }
  template <class U>
  SmallVector(const std::vector<U>& values) : SmallVector(values.begin(), values.end()) {}
  SmallVector(const SmallVector& other) : SmallVector() { copy_from(other); }
  SmallVector(SmallVector&& other) noexcept : SmallVector() { take_from(other); }
  SmallVector& operator=(const SmallVector& other) {
    if (this != &other) copy_from(other);
    return *this;
  }
  SmallVector& operator=(SmallVector&& other) noexcept {
    if (this != &other) take_from(other);
    return *this;
  }
  ~SmallVector() { release(); }

  size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  T* data() { return data_; }
  const T* data() const { return data_; }
  T* begin() { return data_; }
  const T* begin() const { return data_; }
  T* end() { return data_ + size_; }
  const T* end() const { return data_ + size_; }
  T& operator[](size_t index) { return data_[index]; }
  const T& operator[](size_t index) const { return data_[index]; }
  T& front() { return data_[0]; }
  const T& front() const { return data_[0]; }
  T& back() { return data_[size_ - 1]; }
  const T& back() const { return data_[size_ - 1]; }

  void reserve(size_t capacity) {
    if (capacity > capacity_) [[unlikely]]
      grow(capacity);
  }
  void resize(size_t size, T value = T()) {
    reserve(size);
    for (size_t i = size; i < size_; ++i) data_[i].~T();
    for (size_t i = size_; i < size; ++i) new (data_ + i) T(value);
    size_ = static_cast<uint32_t>(size);
  }
  // Never shrinks, and needs no copy of a T.
  void grow_to(size_t size) {
    while (size_ < size) emplace_back();
  }
  void clear() {
    std::destroy(begin(), end());
    size_ = 0;
  }

  // Builds `make()` in place. Neither it nor emplace_back's arguments may refer to elements, which
  // may move.
  template <class Make>
  T& append_result_of(const Make& make) {
    reserve(size_t{size_} + 1);
    T* element = new (end()) T(make());
    ++size_;
    return *element;
  }
  template <class... Arguments>
  T& emplace_back(Arguments&&... arguments) {
    reserve(size_t{size_} + 1);
    T* element = new (end()) T(std::forward<Arguments>(arguments)...);
    ++size_;
    return *element;
  }
  void push_back(T value) { emplace_back(std::move(value)); }
  void pop_back() { data_[--size_].~T(); }
  template <class Iterator>
  void append(Iterator first, Iterator last) {
    for (; first != last; ++first) push_back(static_cast<T>(*first));
  }
  T* insert(const T* position, T value) {
    const size_t index = static_cast<size_t>(position - data_);
    push_back(std::move(value));
    for (size_t i = size_ - 1; i > index; --i) std::swap(data_[i], data_[i - 1]);
    return data_ + index;
  }
  T* erase(const T* position) {
    const size_t index = static_cast<size_t>(position - data_);
    for (size_t i = index + 1; i < size_; ++i) data_[i - 1] = std::move(data_[i]);
    pop_back();
    return data_ + index;
  }

  friend bool operator==(const SmallVector& a, const SmallVector& b) {
    if (a.size_ != b.size_) return false;
    for (size_t i = 0; i < a.size_; ++i) {
      if (a[i] != b[i]) return false;
    }
    return true;
  }

 private:
  static constexpr bool is_plain() { return std::is_trivially_copyable_v<T>; }

  T* inline_elements() { return reinterpret_cast<T*>(inline_); }
  bool on_heap() const { return capacity_ > kInline; }
  void release() {
    std::destroy(begin(), end());
    if (on_heap()) std::allocator<T>().deallocate(data_, capacity_);
  }
  [[gnu::noinline]] void grow(size_t at_least) {
    const size_t capacity = at_least > 2 * size_t{capacity_} ? at_least : 2 * size_t{capacity_};
    T* grown = std::allocator<T>().allocate(capacity);
    std::uninitialized_move(begin(), end(), grown);
    release();
    data_ = grown;
    capacity_ = static_cast<uint32_t>(capacity);
  }
  [[gnu::noinline]] void copy_each(const SmallVector& other) {
    clear();
    reserve(other.size_);
    std::uninitialized_copy(other.begin(), other.end(), data_);
  }
  void copy_from(const SmallVector& other) {
    if (is_plain() && !other.on_heap()) [[likely]] {
      // A fixed size needs no call.
      std::memcpy(static_cast<void*>(data_), other.inline_, sizeof inline_);
    } else {
      copy_each(other);
    }
    size_ = other.size_;
  }
  void take_from(SmallVector& other) noexcept {
    const uint32_t size = other.size_;
    if (other.on_heap()) [[unlikely]] {
      release();
      data_ = std::exchange(other.data_, other.inline_elements());
      capacity_ = std::exchange(other.capacity_, kInline);
    } else if constexpr (is_plain()) {
      std::memcpy(static_cast<void*>(data_), other.inline_, sizeof inline_);
    } else {
      clear();
      std::uninitialized_move(other.begin(), other.end(), data_);
      other.clear();
    }
    size_ = size;
    other.size_ = 0;
  }

  alignas(T) std::byte inline_[kInline * sizeof(T)];
  T* data_ = inline_elements();
  uint32_t size_ = 0;
  uint32_t capacity_ = kInline;
};

}  // namespace oarlock
