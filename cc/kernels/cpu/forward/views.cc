// These run for every device. Each output arrives as a placeholder that has its shape.
#include "cc/kernels/cpu/common/views.h"

#include <vector>

namespace oarlock::cpu {

void reshape(const Tensor& x, Tensor* out) { *out = reshaped(x, out->shape()); }

void transpose(const Tensor& x, const IntArray& perm, Tensor* out) { *out = permuted(x, perm); }

void expand(const Tensor& x, Tensor* out) { *out = x.broadcast_to(out->shape()); }

void diagonal(const Tensor& x, int64_t offset, int axis1, int axis2, Tensor* out) {
  *out = diagonal_view(x, offset, axis1, axis2);
}

void subscript(const Tensor& x, const std::string& key, const IntArray& numbers, Tensor* out) {
  *out = subscript_view(x, key, numbers);
}

void split(const Tensor& x, int axis, std::vector<Tensor*> out) {
  const int64_t along = normalize_axis(axis, x.rank());
  int64_t start = 0;
  for (Tensor* part : out) {
    *part = narrow(x, along, start, part->shape()[along]);
    start += part->shape()[along];
  }
}

void unbind(const Tensor& input, int axis, std::vector<Tensor*> out) {
  const int64_t along = normalize_axis(axis, input.rank());
  for (size_t i = 0; i < out.size(); ++i) *out[i] = slice_at(input, along, i);
}

}  // namespace oarlock::cpu
