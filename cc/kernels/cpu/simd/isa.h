// The instruction sets that SIMD code is compiled for, and the choice between them at run time.
#pragma once

#include <cstdint>

namespace oarlock::cpu {

// The baseline is what every CPU of the architecture has: SSE2 on x86-64, and NEON on aarch64.
// Only a few loops have a variant for AVX-512.
enum class Isa : uint8_t { kBaseline, kAvx2, kAvx512 };

// Whether the CPU has AVX2 and FMA, and OARLOCK_SIMD=baseline does not forbid them.
bool use_avx2();
// Whether it also has AVX-512F, and OARLOCK_SIMD names no lower level.
bool use_avx512();

// "avx512", "avx2" or "baseline" on x86-64, and "neon" on aarch64.
const char* simd_level();

// What to call where use_avx2(). OARLOCK_ALSO_FOR_AVX512 specialises it.
template <auto kAvx2Variant>
constexpr auto widest_variant() {
  return kAvx2Variant;
}

}  // namespace oarlock::cpu

// OARLOCK_SIMD is the variant of `template <Isa, ...> function` to call on this CPU.
// OARLOCK_ALSO_FOR_AVX512, in oarlock::cpu and in the header that declares the function, says that
// its source is among the `avx512_srcs` of simd_variants.
#ifdef __aarch64__
#define OARLOCK_SIMD(function, ...) (&function<::oarlock::cpu::Isa::kBaseline, __VA_ARGS__>)
#define OARLOCK_ALSO_FOR_AVX512(function, ...)
#else
#define OARLOCK_SIMD(function, ...)                                                           \
  (::oarlock::cpu::use_avx2()                                                                 \
       ? ::oarlock::cpu::widest_variant<&function<::oarlock::cpu::Isa::kAvx2, __VA_ARGS__>>() \
       : &function<::oarlock::cpu::Isa::kBaseline, __VA_ARGS__>)
#define OARLOCK_ALSO_FOR_AVX512(function, ...)                       \
  template <>                                                        \
  inline auto widest_variant<&function<Isa::kAvx2, __VA_ARGS__>>() { \
    return use_avx512() ? &function<Isa::kAvx512, __VA_ARGS__>       \
                        : &function<Isa::kAvx2, __VA_ARGS__>;        \
  }
#endif
