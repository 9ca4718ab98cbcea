// A vector of plain values that needs no heap while it is short.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <initializer_list>
#include <type_traits>
#include <vector>

namespace oarlock {

template <class T, size_t kInline>
class SmallVector {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  using value_type = T;
  using iterator = T*;
  using const_iterator = const T*;

  SmallVector() = default;
  SmallVector(std::initializer_list<T> values) { append(values.begin(), values.end()); }
  explicit SmallVector(size_t size, T value = T()) { resize(size, value); }
  template <class Iterator>
    requires(!std::is_arithmetic_v<Iterator>)
  SmallVector(Iterator first, Iterator last) {
    append(first, last);
  }
  template <class U>
  SmallVector(const std::vector<U>& values) : SmallVector(values.begin(), values.end()) {}
  SmallVector(const SmallVector& other) { copy_from(other); }
  SmallVector(SmallVector&& other) noexcept { take_from(other); }
  SmallVector& operator=(const SmallVector& other) {
    if (this != &other) copy_from(other);
    return *this;
  }
  SmallVector& operator=(SmallVector&& other) noexcept {
    if (this != &other) take_from(other);
    return *this;
  }
  ~SmallVector() { free_heap(); }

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
    if (capacity > capacity_) grow(capacity);
  }
  void resize(size_t size, T value = T()) {
    reserve(size);
    for (size_t i = size_; i < size; ++i) data_[i] = value;
    size_ = static_cast<uint32_t>(size);
  }
  void clear() { size_ = 0; }
  void push_back(T value) {
    reserve(size_t{size_} + 1);
    data_[size_++] = value;
  }
  void pop_back() { --size_; }
  template <class Iterator>
  void append(Iterator first, Iterator last) {
    for (; first != last; ++first) push_back(static_cast<T>(*first));
  }
  T* insert(const T* position, T value) {
    const size_t index = static_cast<size_t>(position - data_);
    push_back(value);
    for (size_t i = size_ - 1; i > index; --i) data_[i] = data_[i - 1];
    data_[index] = value;
    return data_ + index;
  }
  T* erase(const T* position) {
    const size_t index = static_cast<size_t>(position - data_);
    for (size_t i = index + 1; i < size_; ++i) data_[i - 1] = data_[i];
    --size_;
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
  bool on_heap() const { return capacity_ > kInline; }
  void free_heap() {
    if (on_heap()) delete[] data_;
  }
  [[gnu::noinline]] void grow(size_t at_least) {
    const size_t capacity = at_least > 2 * size_t{capacity_} ? at_least : 2 * size_t{capacity_};
    T* grown = new T[capacity];
    std::memcpy(grown, data_, size_ * sizeof(T));
    free_heap();
    data_ = grown;
    capacity_ = static_cast<uint32_t>(capacity);
  }
  [[gnu::noinline]] void copy_long(const SmallVector& other) {
    reserve(other.size_);
    std::memcpy(data_, other.data_, other.size_ * sizeof(T));
  }
  void copy_from(const SmallVector& other) {
    if (other.on_heap()) [[unlikely]] {
      copy_long(other);
    } else {
      std::memcpy(data_, other.inline_, sizeof inline_);  // A fixed size needs no call.
    }
    size_ = other.size_;
  }
  void take_from(SmallVector& other) noexcept {
    if (other.on_heap()) [[unlikely]] {
      free_heap();
      data_ = other.data_;
      capacity_ = other.capacity_;
      other.data_ = other.inline_;
      other.capacity_ = kInline;
    } else {
      std::memcpy(data_, other.inline_, sizeof inline_);
    }
    size_ = other.size_;
    other.size_ = 0;
  }

  T inline_[kInline] = {};
  T* data_ = inline_;
  uint32_t size_ = 0;
  uint32_t capacity_ = kInline;
};

}  // namespace oarlock
