#include "cc/kernels/cpu/simd/span_loop.h"

namespace oarlock::cpu {

SpanLoop find_span_loop(std::string_view op, DType dtype) {
  struct Entry {
    std::string_view name;
    SpanLoop (*find)(DType);
  };
#define OARLOCK_ENTRY(name) {#name, &span_loop<Loop::name>},
  static constexpr Entry kEntries[] = {OARLOCK_FUSABLE_OPS(OARLOCK_ENTRY)};
#undef OARLOCK_ENTRY
  for (const Entry& entry : kEntries) {
    if (entry.name == op) return entry.find(dtype);
  }
  return nullptr;
}

}  // namespace oarlock::cpu
