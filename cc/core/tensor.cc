#include "cc/core/tensor.h"

#include <utility>

namespace oarlock {
namespace {

bool is_row_major(const Shape& shape, const Shape& strides) {
  int64_t expected = 1;
  for (size_t axis = shape.size(); axis-- > 0;) {
    if (shape[axis] != 1 && strides[axis] != expected) return false;
    expected *= shape[axis];
  }
  return true;
}

void check_inside(const Storage& storage, const Tensor& tensor, const Shape& strides,
                  int64_t offset) {
  const Shape& shape = tensor.shape();
  OARLOCK_CHECK(strides.size() == shape.size(), ValueError, "the shape ", shape,
                " and the strides ", strides, " differ in length");
  OARLOCK_CHECK(offset >= 0, ValueError, "the offset ", offset, " is negative");
  int64_t last = offset;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    OARLOCK_CHECK(strides[axis] >= 0, ValueError, "the strides ", strides, " are negative");
    if (shape[axis] > 1) last = add_dims(last, multiply_dims(shape[axis] - 1, strides[axis]));
  }
  const auto capacity = static_cast<int64_t>(storage.bytes() / tensor.element_size());
  OARLOCK_CHECK(tensor.numel() == 0 || last < capacity, ValueError, "the shape ", shape,
                " with strides ", strides, " and offset ", offset, " leaves its storage of ",
                capacity, " elements");
}

void check_sized(const Tensor& tensor) {
  OARLOCK_CHECK(is_known(tensor.numel()), ValueError, "the shape ", tensor.shape(),
                " has a size that is known only inside a traced program");
  OARLOCK_CHECK(tensor.numel() <= INT64_MAX / 8, OverflowError, "the shape ", tensor.shape(),
                " has too many elements");
}

}  // namespace

void Tensor::Impl::destroy(Impl* impl) noexcept { delete impl; }

Tensor Tensor::describe(const Shape& shape, DType dtype, Device device) {
  OARLOCK_CHECK(dtype != DType::UNDEFINED, TypeError, "a tensor needs a dtype");
  Tensor tensor;
  tensor.impl_ = Shared(new Impl);
  tensor.impl_->numel = numel_of(shape);
  tensor.impl_->meta.shape = shape;
  tensor.impl_->meta.dtype = dtype;
  tensor.impl_->device = device;
  return tensor;
}

Tensor Tensor::empty(const Shape& shape, DType dtype, Device device) {
  if (!device.is_cpu() && !device.has_index()) device = resolve_device(device);
  Tensor tensor = describe(shape, dtype, device);
  check_sized(tensor);
  Impl& impl = *tensor.impl_.get();
  impl.strides = contiguous_strides(shape);
  impl.storage = Storage::allocate(tensor.nbytes(), device);
  if (device.is_cpu()) impl.host_data = static_cast<std::byte*>(impl.storage.data());
  return tensor;
}

Tensor Tensor::placeholder(const TensorMeta& meta, Device device) {
  Tensor tensor = describe(meta.shape, meta.dtype, device);
  tensor.impl_->meta.layout = meta.layout;
  tensor.impl_->strides = contiguous_strides(meta.shape);
  return tensor;
}

Tensor Tensor::from_storage(Storage storage, DType dtype, const Shape& shape, const Shape& strides,
                            int64_t offset) {
  OARLOCK_CHECK(storage, ValueError, "the storage is null");
  Tensor tensor = describe(shape, dtype, storage.device());
  check_sized(tensor);
  check_inside(storage, tensor, strides, offset);
  Impl& impl = *tensor.impl_.get();
  impl.strides = strides;
  impl.offset = impl.numel == 0 ? 0 : offset;
  impl.contiguous = impl.numel == 0 || is_row_major(shape, strides);
  impl.storage = std::move(storage);
  if (impl.device.is_cpu()) impl.host_data = static_cast<std::byte*>(tensor.address());
  return tensor;
}

Tensor Tensor::from_sparse(Layout layout, const Shape& shape, SparseParts parts) {
  OARLOCK_CHECK(layout != Layout::STRIDED && parts.values.defined() && parts.indices.defined() &&
                    parts.crows.defined() == (layout == Layout::SPARSE_CSR),
                ValueError, "these parts do not make a ", layout, " tensor");
  Tensor tensor = describe(shape, parts.values.dtype(), parts.values.device());
  tensor.impl_->meta.layout = layout;
  tensor.impl_->contiguous = false;
  tensor.impl_->sparse = std::make_shared<const SparseParts>(std::move(parts));
  return tensor;
}

const SparseParts& Tensor::sparse() const {
  OARLOCK_CHECK(impl_->sparse, TypeError, "expected a sparse tensor with data, got ", *this);
  return *impl_->sparse;
}

bool Tensor::owns_memory() const {
  return storage().is_unshared() && is_contiguous() && storage().bytes() == nbytes();
}

void* Tensor::address() const {
  if (!storage()) throw_unreadable(dtype());
  return static_cast<std::byte*>(storage().data()) + offset() * element_size();
}

void Tensor::throw_unreadable(DType wanted) const {
  OARLOCK_CHECK(!is_sparse(), TypeError, "expected a dense tensor, got ", *this);
  OARLOCK_CHECK(!is_placeholder(), Error, "the tensor ", *this,
                " has no data; was it made while a function was being traced?");
  OARLOCK_CHECK(device().is_cpu(), ValueError, "expected a tensor on the CPU, got ", *this);
  OARLOCK_THROW(TypeError, "expected dtype ", wanted, ", got ", *this);
}

Tensor Tensor::as_strided(const Shape& shape, const Shape& strides, int64_t offset) const {
  if (is_sparse()) throw_unreadable(dtype());
  if (is_placeholder()) return placeholder({shape, dtype()}, device());
  return from_storage(storage(), dtype(), shape, strides, offset);
}

Tensor Tensor::alias() const {
  Tensor tensor;
  tensor.impl_ = Shared(new Impl);
  tensor.rebind(*this);
  return tensor;
}

Tensor Tensor::broadcast_to(const Shape& target) const {
  OARLOCK_CHECK(rank() <= target.size(), ValueError, "the shape ", shape(),
                " does not broadcast to ", target);
  if (is_sparse()) throw_unreadable(dtype());
  const size_t added = target.size() - rank();
  Shape stretched(target.size(), 0);
  for (size_t axis = 0; axis < rank(); ++axis) {
    if (dims_agree(shape()[axis], target[added + axis])) {
      stretched[added + axis] = strides()[axis];
    } else {
      OARLOCK_CHECK(shape()[axis] == 1, ValueError, "the shape ", shape(),
                    " does not broadcast to ", target);
    }
  }
  return as_strided(target, stretched, offset());
}

void Tensor::rebind(const Tensor& other) const {
  static_cast<View&>(*impl_.get()) = *other.impl_.get();
  if (impl_->autograd) impl_->autograd->rebound(meta(), device());
}

uint64_t Tensor::version() const {
  if (impl_->sparse) return impl_->sparse->values.version();
  return storage() ? storage().version() : 0;
}

void Tensor::bump_version() const {
  if (impl_->sparse) impl_->sparse->values.bump_version();
  if (storage()) storage().bump_version();
}

std::string to_string(const Tensor& tensor) {
  if (!tensor.defined()) return "an undefined tensor";
  return join_message({tensor.meta(), " on ", tensor.device()});
}

}  // namespace oarlock
