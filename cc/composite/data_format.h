// Paddle's data formats, and groups of channels.
#pragma once

#include "cc/composite/common.h"

namespace oarlock::composite {

inline bool is_channels_last(const std::string& format) {
  if (format == "NLC" || format == "NHWC" || format == "NDHWC") return true;
  OARLOCK_CHECK(format == "NC" || format == "NCL" || format == "NCHW" || format == "NCDHW",
                ValueError, "data_format must be one of NC, NCL, NCHW, NCDHW, NLC, NHWC, NDHWC, ",
                "got '", format, "'");
  return false;
}

inline Tensor to_channels_first(const Tensor& x, bool channels_last) {
  return channels_last ? oarlock::moveaxis(x, {-1}, {1}) : x;
}

inline Tensor from_channels_first(const Tensor& x, bool channels_last) {
  return channels_last ? oarlock::moveaxis(x, {1}, {-1}) : x;
}

// A vector with an element for each channel of `x`, shaped to broadcast against it.
inline Tensor per_channel(const char* name, const Tensor& values, const Tensor& x) {
  check_shape_is(name, values.meta(), {x.size(1)});
  Shape shape(x.rank() - 1, 1);
  shape[0] = values.size(0);
  return with_dtype(reshape(values, shape), x.dtype());
}

// `size` over the argument called `name`, which must divide it.
inline int64_t equal_share(int64_t size, const char* name, int64_t parts) {
  OARLOCK_CHECK(parts > 0, ValueError, name, " must be positive, got ", parts);
  if (!is_known(size)) return size;
  OARLOCK_CHECK(size % parts == 0, ValueError, name, " (", parts, ") must divide the size ", size);
  return size / parts;
}

}  // namespace oarlock::composite
