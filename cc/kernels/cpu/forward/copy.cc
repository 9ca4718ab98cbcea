#include "cc/core/copy.h"

namespace oarlock::cpu {

void assign(const Tensor& x, Tensor* out) { copy_into(*out, x); }

void as_contiguous(const Tensor& x, Tensor* out) { *out = contiguous(x).alias(); }

void cast(const Tensor& x, Tensor* out) { copy_into(*out, x); }

void copy(const Tensor& src, Tensor* out) { copy_into(*out, src); }

void copy_to(const Tensor& x, Tensor* out) { *out = to_device(x, out->device()).alias(); }

}  // namespace oarlock::cpu
