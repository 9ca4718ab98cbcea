// The calls of OpenBLAS.
#pragma once

#include <cstddef>

#include "cc/kernels/cpu/simd/small_gemm.h"

namespace oarlock::cpu {

// Held by a thread while it calls OpenBLAS, which maps a work buffer for each such thread and ends
// the process if it cannot. It does not say which buffers it has, so there must be room for them
// all.
class BlasCaller {
 public:
  BlasCaller();
  BlasCaller(const BlasCaller&) = delete;
  BlasCaller& operator=(const BlasCaller&) = delete;
  ~BlasCaller();

  bool has_room() const;

 private:
  const size_t count_;
};

// Runs on the calling thread. Returns false, having done nothing, for strides or sizes that BLAS
// cannot take, or if it might run out of memory. T is float or double.
template <class T>
bool blas_gemm(const Product<T>& product);

const char* blas_description();

}  // namespace oarlock::cpu
