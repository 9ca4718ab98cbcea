#include "cc/ops/load_library.h"

#include <cxxabi.h>
#include <dlfcn.h>
#include <elf.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <memory>
#include <mutex>
#include <string_view>

#include "cc/core/errors.h"
#include "cc/core/op_table.h"
#include "cc/core/registration_faults.h"

// "built for oarlock 0.1.0 (headers 0123456789ab)". Every library of ops holds such a string.
extern "C" const char oarlock_build_stamp[];

namespace oarlock {
namespace {

constexpr std::string_view kStampStart = "built for oarlock ";
constexpr size_t kLongestStamp = 80;
#ifdef __aarch64__
constexpr Elf64_Half kOwnMachine = EM_AARCH64;
#else
constexpr Elf64_Half kOwnMachine = EM_X86_64;
#endif
// A backward library needs a symbol of this name and a digest; see BUILD.bazel.
constexpr std::string_view kTapeStampStart = "oarlock_tape_stamp_";

std::string read_library(const std::string& path) {
  std::FILE* file = std::fopen(path.c_str(), "rb");
  OARLOCK_CHECK(file, Error, "cannot open ", path, ": ", std::strerror(errno));
  std::string bytes;
  char block[1 << 14];
  // The first block decides, so that a large file of another kind is not read to its end.
  while (const size_t count = std::fread(block, 1, sizeof block, file)) {
    bytes.append(block, count);
    if (!bytes.starts_with("\177ELF")) break;
  }
  std::fclose(file);
  OARLOCK_CHECK(bytes.starts_with("\177ELF"), Error, path, " is not a shared library");

  // The loader would crash on a missing end, which is where the section headers are.
  Elf64_Ehdr header{};
  std::memcpy(&header, bytes.data(), std::min(sizeof header, bytes.size()));
  OARLOCK_CHECK(bytes.size() >= header.e_shoff + header.e_shnum * sizeof(Elf64_Shdr), Error, path,
                " is cut short");
  // The loader would say that there is no such file.
  OARLOCK_CHECK(header.e_machine == kOwnMachine, Error, path,
                " was built for another kind of processor. Build it again on this one.");
  return bytes;
}

// Read from the file, because loading a library runs its code.
void check_stamp(const std::string& path) {
  const std::string bytes = read_library(path);
  const size_t start = bytes.find(kStampStart);
  OARLOCK_CHECK(start != std::string::npos, Error, path,
                " is not a library of operators or a back end, for it has no build stamp. Make the "
                "first with op_library or `oarlock-gen build`, and compile oarlock's "
                "build_stamp.cc into the second");
  const std::string theirs = bytes.substr(start, kLongestStamp).c_str();
  OARLOCK_CHECK(theirs == oarlock_build_stamp, Error, path, " was ", theirs,
                ", but this is oarlock ", oarlock_build_stamp + kStampStart.size(),
                ". Build it again.");
}

// dlerror(), with the name of a missing symbol as C++ spells it.
std::string load_failure() {
  std::string message = dlerror();
  if (message.find(kTapeStampStart) != std::string::npos) {
    return "it was built against other autograd headers than this oarlock has. Build it again.";
  }
  const size_t symbol = message.rfind(" _Z");
  if (symbol == std::string::npos) return message;
  const std::unique_ptr<char, decltype(&std::free)> readable(
      abi::__cxa_demangle(message.c_str() + symbol + 1, nullptr, nullptr, nullptr), &std::free);
  return readable ? message.substr(0, symbol + 1) + readable.get() : message;
}

}  // namespace

void load_op_library(const std::string& path) {
  static std::mutex mutex;
  // A library registers things only once, so a later load would not see its faults.
  static std::map<void*, std::string> refused;
  const std::lock_guard lock(mutex);

  check_stamp(path);
  // Without a slash, dlopen would search the system's folders instead of opening that file.
  const std::string file = path.find('/') == std::string::npos ? "./" + path : path;
  detail::RegistrationFaults faults;
  void* library = dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL);
  OARLOCK_CHECK(library, Error, "cannot load ", path, ": ", load_failure());
  if (!faults.messages().empty()) refused[library] = faults.messages();
  try {
    check_op_registrations();
  } catch (const Error& clash) {
    refused[library] = clash.what();
  }
  const auto fault = refused.find(library);
  OARLOCK_CHECK(fault == refused.end(), Error, "cannot load ", path, ": ", fault->second);
}

}  // namespace oarlock
