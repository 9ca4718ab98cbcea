#include "cc/kernels/cpu/simd/isa.h"

#include <cstdlib>
#include <string_view>

#include "cc/core/errors.h"

namespace oarlock::cpu {
namespace {

bool detect_avx2() {
  const char* setting = std::getenv("OARLOCK_SIMD");
  const std::string_view ceiling = setting != nullptr && *setting != '\0' ? setting : "avx2";
  OARLOCK_CHECK(ceiling == "avx2" || ceiling == "baseline", ValueError,
                "OARLOCK_SIMD must be \"avx2\" or \"baseline\", got \"", ceiling, "\"");
  __builtin_cpu_init();
  return ceiling == "avx2" && __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
}

}  // namespace

bool use_avx2() {
  static const bool chosen = detect_avx2();
  return chosen;
}

const char* simd_level() { return use_avx2() ? "avx2" : "baseline"; }

}  // namespace oarlock::cpu
