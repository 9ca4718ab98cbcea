// The calls of OpenBLAS.
#pragma once

#include "cc/kernels/cpu/simd/small_gemm.h"

namespace oarlock::cpu {

// Runs on the calling thread. Returns false, having done nothing, for strides or sizes that BLAS
// cannot take, or if it might run out of memory. T is float or double.
template <class T>
bool blas_gemm(const Product<T>& product);

const char* blas_description();

}  // namespace oarlock::cpu
