#include "cc/core/tensor_meta.h"

namespace oarlock {

int64_t TensorMeta::size(int64_t axis) const {
  OARLOCK_CHECK(rank() > 0, IndexError, "a 0-d tensor has no axis ", axis);
  return shape[normalize_axis(axis, rank())];
}

std::string to_string(Layout layout) {
  constexpr const char* kNames[] = {"strided", "sparse_coo", "sparse_csr"};
  return kNames[static_cast<size_t>(layout)];
}

std::string to_string(const TensorMeta& meta) {
  const std::string dense = join_message({meta.dtype, meta.shape});
  return meta.layout == Layout::STRIDED ? dense : join_message({meta.layout, " ", dense});
}

}  // namespace oarlock
