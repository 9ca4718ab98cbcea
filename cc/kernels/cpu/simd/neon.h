// Replaces those of xsimd's NEON functions that do not round as its AVX2 ones do.
#pragma once

#include <xsimd/xsimd.hpp>

namespace xsimd {
namespace kernel {

// xsimd's own refine an estimate, as 32-bit Arm must. They are inexact, and wrong at infinity.
template <>
XSIMD_INLINE batch<float, neon64> div(const batch<float, neon64>& x, const batch<float, neon64>& y,
                                      requires_arch<neon>) noexcept {
  return vdivq_f32(x, y);
}
template <>
XSIMD_INLINE batch<float, neon64> sqrt(const batch<float, neon64>& x,
                                       requires_arch<neon>) noexcept {
  return vsqrtq_f32(x);
}

}  // namespace kernel

// xsimd's own rounds twice.
template <>
XSIMD_INLINE batch<float, neon64> fnma(const batch<float, neon64>& x, const batch<float, neon64>& y,
                                       const batch<float, neon64>& z) noexcept {
  return vfmsq_f32(z, x, y);
}
template <>
XSIMD_INLINE batch<double, neon64> fnma(const batch<double, neon64>& x,
                                        const batch<double, neon64>& y,
                                        const batch<double, neon64>& z) noexcept {
  return vfmsq_f64(z, x, y);
}

}  // namespace xsimd
