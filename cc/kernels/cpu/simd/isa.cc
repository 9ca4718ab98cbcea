#include "cc/kernels/cpu/simd/isa.h"

#include <cstdlib>
#include <string_view>

#include "cc/core/errors.h"

namespace oarlock::cpu {
namespace {

bool detect_avx2() {
#ifdef __aarch64__
  return false;
#else
  const char* setting = std::getenv("OARLOCK_SIMD");
  const std::string_view ceiling = setting != nullptr && *setting != '\0' ? setting : "avx2";
  OARLOCK_CHECK(ceiling == "avx2" || ceiling == "baseline", ValueError,
                "OARLOCK_SIMD must be \"avx2\" or \"baseline\", got \"", ceiling, "\"");
  __builtin_cpu_init();
  return ceiling == "avx2" && __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
#endif
}

}  // namespace

bool use_avx2() {
  static const bool chosen = detect_avx2();
  return chosen;
}

const char* simd_level() {
#ifdef __aarch64__
  return "neon";
#else
  return use_avx2() ? "avx2" : "baseline";
#endif
}

}  // namespace oarlock::cpu
