#include "cc/core/registration_faults.h"

#include <utility>

namespace oarlock::detail {
namespace {

constinit thread_local RegistrationFaults* gathering = nullptr;

}  // namespace

RegistrationFaults::RegistrationFaults() : outer_(std::exchange(gathering, this)) {}
RegistrationFaults::~RegistrationFaults() { gathering = outer_; }

void RegistrationFaults::keep_or_rethrow(const char* message) {
  if (!gathering) throw;
  if (!gathering->messages_.empty()) gathering->messages_ += '\n';
  gathering->messages_ += message;
}

}  // namespace oarlock::detail
