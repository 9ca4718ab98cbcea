#include "cc/kernels/cpu/simd/isa.h"

#include <cstdlib>
#include <string_view>

#include "cc/core/errors.h"

namespace oarlock::cpu {
namespace {

Isa detect_isa() {
#ifdef __aarch64__
  return Isa::kBaseline;
#else
  const char* setting = std::getenv("OARLOCK_SIMD");
  const std::string_view ceiling = setting != nullptr && *setting != '\0' ? setting : "avx512";
  OARLOCK_CHECK(ceiling == "avx512" || ceiling == "avx2" || ceiling == "baseline", ValueError,
                "OARLOCK_SIMD must be \"avx512\", \"avx2\" or \"baseline\", got \"", ceiling, "\"");
  __builtin_cpu_init();
  if (ceiling == "baseline" || !__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma")) {
    return Isa::kBaseline;
  }
  return ceiling == "avx512" && __builtin_cpu_supports("avx512f") ? Isa::kAvx512 : Isa::kAvx2;
#endif
}

Isa chosen_isa() {
  static const Isa chosen = detect_isa();
  return chosen;
}

}  // namespace

bool use_avx2() { return chosen_isa() != Isa::kBaseline; }

bool use_avx512() { return chosen_isa() == Isa::kAvx512; }

const char* simd_level() {
#ifdef __aarch64__
  return "neon";
#else
  return use_avx512() ? "avx512" : use_avx2() ? "avx2" : "baseline";
#endif
}

}  // namespace oarlock::cpu
