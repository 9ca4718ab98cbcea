// Matrix products of the narrow dtypes. Blocks of the operands are widened, multiplied in the
// dtype in which a is computed and summed as such, so each result is rounded once.
#pragma once

#include "cc/core/host_copy.h"
#include "cc/kernels/cpu/common/gemm.h"

namespace oarlock::cpu {

// A matrix of any dtype.
struct StoredMatrix {
  // The last two dimensions of a tensor, `offset` elements on.
  static StoredMatrix of(const Tensor& x, int64_t offset = 0);

  std::byte* at(int64_t row, int64_t column) const {
    return data + (row * layout.row_stride + column * layout.column_stride) *
                      static_cast<int64_t>(size_of(layout.dtype));
  }

  std::byte* data;
  detail::BlockLayout layout;
};

// c = a b + bias, where a has k columns.
struct NarrowProduct {
  int64_t k;
  StoredMatrix a;
  StoredMatrix b;
  StoredMatrix c;
  StoredMatrix bias = {};  // Null data stands for none.
};

// Computes one tile of the product on the calling thread.
void narrow_gemm_tile(const NarrowProduct& product, const Tile& tile);

}  // namespace oarlock::cpu
