// The instruction sets that SIMD code is compiled for, and the choice between them at run time.
#pragma once

#include <cstdint>

namespace oarlock::cpu {

// The baseline is what every CPU of the architecture has: SSE2 on x86-64, and NEON on aarch64.
enum class Isa : uint8_t { kBaseline, kAvx2 };

// Whether the CPU has AVX2 and FMA, and OARLOCK_SIMD=baseline does not forbid them.
bool use_avx2();

const char* simd_level();  // "avx2" or "baseline" on x86-64, and "neon" on aarch64.

}  // namespace oarlock::cpu

// The variant of `template <Isa, ...> function` to call on this CPU.
#ifdef __aarch64__
#define OARLOCK_SIMD(function, ...) (&function<::oarlock::cpu::Isa::kBaseline, __VA_ARGS__>)
#else
#define OARLOCK_SIMD(function, ...)                                                \
  (::oarlock::cpu::use_avx2() ? &function<::oarlock::cpu::Isa::kAvx2, __VA_ARGS__> \
                              : &function<::oarlock::cpu::Isa::kBaseline, __VA_ARGS__>)
#endif
