#include "cc/kernels/cpu/common/widening.h"

#include "cc/core/copy.h"
#include "cc/core/host_copy.h"

namespace oarlock::cpu {
namespace {

// Short stretches that follow one another are converted this many elements at a time.
constexpr int64_t kBatch = 1024;

}  // namespace

void* WindowBase::move_to(int64_t start, int64_t length, Access access) {
  const int64_t end = start + length;
  const bool follows = start == end_;
  if (buffer_.defined()) {
    if (access == Access::kWrite && follows && end - start_ <= buffer_.numel()) end_ = end;
    if (start >= start_ && end <= end_) return buffer_.bytes() + (start - start_) * size_of(dtype_);
  }
  if (changed_) store();
  if (!buffer_.defined() || buffer_.numel() < length) {
    buffer_ = Tensor::empty({std::max(length, kBatch)}, dtype_);
  }
  if (access == Access::kRead && follows && length > 0 && length < kBatch) {
    length = std::min(kBatch / length * length, tensor_.numel() - start);
  }
  start_ = start;
  end_ = start + length;
  changed_ = access != Access::kRead;
  if (access != Access::kWrite) {
    detail::convert_span(buffer_.bytes(), dtype_, memory_ + start * tensor_.element_size(),
                         tensor_.dtype(), length);
  }
  return buffer_.bytes();
}

void WindowBase::store() noexcept {
  detail::convert_span(memory_ + start_ * tensor_.element_size(), tensor_.dtype(), buffer_.bytes(),
                       dtype_, end_ - start_);
  changed_ = false;
}

Tensor widened(const Tensor& x) { return contiguous(x, compute_dtype(x.dtype())); }

Tensor widened(const std::optional<Tensor>& x) { return x ? widened(*x) : Tensor(); }

}  // namespace oarlock::cpu
