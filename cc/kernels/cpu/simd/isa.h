// The instruction sets that SIMD code is compiled for, and the choice between them at run time.
#pragma once

#include <cstdint>

namespace oarlock::cpu {

enum class Isa : uint8_t { kBaseline, kAvx2 };

// Whether the CPU has AVX2 and FMA, and OARLOCK_SIMD=baseline does not forbid them.
bool use_avx2();

const char* simd_level();  // "avx2" or "baseline"

}  // namespace oarlock::cpu

// The variant of `template <Isa, ...> function` to call on this CPU.
#define OARLOCK_SIMD(function, ...)                                                \
  (::oarlock::cpu::use_avx2() ? &function<::oarlock::cpu::Isa::kAvx2, __VA_ARGS__> \
                              : &function<::oarlock::cpu::Isa::kBaseline, __VA_ARGS__>)
