#include "cc/core/warnings.h"

#include <atomic>
#include <cstdio>

namespace oarlock {
namespace {

void print_warning(const std::string& message) {
  std::fprintf(stderr, "oarlock: warning: %s\n", message.c_str());
}

std::atomic<WarningHandler> current_handler{&print_warning};

}  // namespace

void warn(const std::string& message) { current_handler.load()(message); }

WarningHandler set_warning_handler(WarningHandler handler) {
  return current_handler.exchange(handler ? handler : &print_warning);
}

}  // namespace oarlock
