// An exception cannot leave the constructors of a shared library, so a loader gathers their faults.
#pragma once

#include <string>

namespace oarlock::detail {

class RegistrationFaults {
 public:
  RegistrationFaults();
  RegistrationFaults(const RegistrationFaults&) = delete;
  RegistrationFaults& operator=(const RegistrationFaults&) = delete;
  ~RegistrationFaults();

  const std::string& messages() const { return messages_; }  // One on each line.

  // Call it in a `catch`. It throws again unless this thread is gathering faults.
  static void keep_or_rethrow(const char* message);

 private:
  RegistrationFaults* outer_;
  std::string messages_;
};

}  // namespace oarlock::detail
