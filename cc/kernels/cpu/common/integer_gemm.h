// Matrix products of int32_t or int64_t, which wrap around.
#pragma once

#include "cc/kernels/cpu/simd/small_gemm.h"

namespace oarlock::cpu {

// Runs on the calling thread.
template <class T>
void integer_gemm(const Product<T>& product);

}  // namespace oarlock::cpu
