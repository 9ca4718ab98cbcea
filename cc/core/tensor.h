// A strided or sparse array on a device.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "cc/core/device.h"
#include "cc/core/scalar.h"
#include "cc/core/shared.h"
#include "cc/core/storage.h"
#include "cc/core/tensor_meta.h"

namespace oarlock {

struct SparseParts;

// What autograd attaches to a tensor. Core only owns it, and so needs no gradient code.
struct AutogradState {
  virtual ~AutogradState() = default;
  // Called once `rebind` has given its tensor this description.
  virtual void rebound(const TensorMeta&, Device) {}
};

// A handle: copies refer to one tensor, and a const handle does not make the elements const.
// Except for `defined`, `identity` and `use_count`, members need a defined tensor.
class Tensor {
 public:
  Tensor() = default;

  // Contiguous and uninitialised.
  static Tensor empty(const Shape& shape, DType dtype, Device device = Device::cpu());
  // A shape, dtype and device with no elements behind them: a value being traced, a saved tensor
  // whose buffer is not needed, or an output that its kernel is to make.
  static Tensor placeholder(const TensorMeta& meta, Device device);
  // Strides and offset count elements and are not negative. Throws if they leave the storage.
  static Tensor from_storage(Storage storage, DType dtype, const Shape& shape, const Shape& strides,
                             int64_t offset = 0);
  // Does not look at the indices: the ops that take them from users validate them.
  static Tensor from_sparse(Layout layout, const Shape& shape, SparseParts parts);

  bool defined() const { return static_cast<bool>(impl_); }
  bool is_placeholder() const { return !impl_->storage && !impl_->sparse; }
  const void* identity() const { return impl_.get(); }
  bool is_same(const Tensor& other) const { return identity() == other.identity(); }
  uint32_t use_count() const { return impl_.use_count(); }

  const TensorMeta& meta() const { return impl_->meta; }
  const Shape& shape() const { return impl_->meta.shape; }
  size_t rank() const { return shape().size(); }
  int64_t size(int64_t axis) const { return meta().size(axis); }
  int64_t numel() const { return impl_->numel; }
  DType dtype() const { return impl_->meta.dtype; }
  size_t element_size() const { return size_of(dtype()); }
  size_t nbytes() const { return static_cast<size_t>(numel()) * element_size(); }
  Layout layout() const { return impl_->meta.layout; }
  bool is_sparse() const { return layout() != Layout::STRIDED; }
  Device device() const { return impl_->device; }
  // The spellings of C++ that is embedded in YAML.
  const Shape& dims() const { return shape(); }
  Device place() const { return device(); }

  const Shape& strides() const { return impl_->strides; }
  int64_t offset() const { return impl_->offset; }
  bool is_contiguous() const { return impl_->contiguous; }
  const Storage& storage() const { return impl_->storage; }  // Null if sparse or a placeholder.
  const SparseParts& sparse() const;                         // Throws if there are none.

  // Whether it is contiguous and fills memory that no other tensor, or other library, can reach.
  bool owns_memory() const;
  // Whether nothing but this handle could see a write to it, so that its memory may be reused.
  bool is_unshared() const { return use_count() == 1 && !autograd_state() && owns_memory(); }

  // The first element. They throw unless it is in host memory, and `data` unless it is a T.
  std::byte* bytes() const {
    if (!impl_->host_data) [[unlikely]]
      throw_unreadable(dtype());
    return impl_->host_data;
  }
  template <class T>
  T* data() const {
    constexpr DType wanted = dtype_of<std::remove_const_t<T>>;
    if (!impl_->host_data || dtype() != wanted) [[unlikely]]
      throw_unreadable(wanted);
    return reinterpret_cast<T*>(impl_->host_data);
  }
  // The first element on any device, for back ends.
  void* address() const;

  // New tensors on the same memory, with no autograd state. The offset counts from the start of
  // the storage. Those of a placeholder are placeholders.
  Tensor as_strided(const Shape& shape, const Shape& strides, int64_t offset) const;
  Tensor alias() const;
  Tensor broadcast_to(const Shape& shape) const;

  // Makes this tensor, through all its handles, view what `other` views. Autograd state stays.
  void rebind(const Tensor& other) const;

  // Sets TensorMeta::is_number, on a 0-d tensor that was just made for one.
  void mark_as_number() const { impl_->meta.is_number = true; }

  // See Storage::version. A sparse tensor has that of its values, and a placeholder has 0.
  uint64_t version() const;
  void bump_version() const;

  AutogradState* autograd_state() const { return impl_->autograd.get(); }
  void set_autograd_state(std::unique_ptr<AutogradState> state) const {
    impl_->autograd = std::move(state);
  }

 private:
  struct View {
    TensorMeta meta;
    Shape strides;
    int64_t offset = 0;
    int64_t numel = 0;
    std::byte* host_data = nullptr;
    Storage storage;
    std::shared_ptr<const SparseParts> sparse;
    Device device;
    bool contiguous = true;
  };
  struct Impl : View {
    static void destroy(Impl* impl) noexcept;

    std::atomic<uint32_t> references = 1;
    std::unique_ptr<AutogradState> autograd;
  };

  static Tensor describe(const Shape& shape, DType dtype, Device device);
  [[noreturn]] void throw_unreadable(DType wanted) const;

  Shared<Impl> impl_;
};

// COO has `indices` [sparse dimensions, nnz] and `values` [nnz, dense dimensions...].
// CSR has `crows` [rows + 1], the columns in `indices` [nnz], and `values` [nnz].
struct SparseParts {
  Tensor values;
  Tensor indices;
  Tensor crows;
  bool coalesced = false;  // The indices are sorted and unique.
};

std::string to_string(const Tensor& tensor);  // "float32[2, 3] on cpu"

}  // namespace oarlock
