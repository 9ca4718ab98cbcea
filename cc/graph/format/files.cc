#include "cc/graph/format/files.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstring>

namespace oarlock::graph {
namespace {

// Small enough that the checksum finds the bytes still in the cache.
constexpr size_t kChunkBytes = 256 << 10;
// Another program may lock the folder for good. Without the lock, a race fails a checksum at worst.
constexpr int kLockMilliseconds = 10'000;

template <class SystemCall>
auto checked(const std::string& path, SystemCall call) {
  for (;;) {
    const auto result = call();
    if (result >= 0) return result;
    if (const int code = errno; code != EINTR) throw FileError(path, code);
  }
}

void check_regular(const std::string& path, const struct stat& status) {
  if (S_ISDIR(status.st_mode)) throw FileError(path, EISDIR);
  OARLOCK_CHECK(S_ISREG(status.st_mode), ValueError, path, " is not a regular file");
}

int open_folder_of(const std::string& path) {
  const std::string folder = path.substr(0, path.rfind('/') + 1) + ".";
  return open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

// Without O_NONBLOCK, opening a named pipe would wait for a writer.
int open_to_read(const std::string& path) {
  return checked(path, [&] { return open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC); });
}

// It gets the permissions of the file that it is to replace.
int create_temporary(const std::string& temporary, const std::string& path) {
  struct stat status;
  const bool replaces = stat(path.c_str(), &status) == 0;
  if (replaces) check_regular(path, status);
  const mode_t mode = replaces ? status.st_mode & 0777 : 0666;
  remove_file(temporary);
  return checked(
      path, [&] { return open(temporary.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode); });
}

}  // namespace

FileError::FileError(std::string path, int code)
    : Error(path + ": " + std::strerror(code)), path(std::move(path)), code(code) {}

Descriptor::~Descriptor() {
  if (number_ >= 0) close(number_);
}

InputFile::InputFile(std::string path) : path_(std::move(path)), file_(open_to_read(path_)) {
  struct stat status;
  checked(path_, [&] { return fstat(file_.number(), &status); });
  check_regular(path_, status);
  remaining_ = static_cast<size_t>(status.st_size);
}

void InputFile::read(void* target, size_t bytes) {
  OARLOCK_CHECK(bytes <= remaining_, ValueError, "it is truncated");
  remaining_ -= bytes;
  for (char* next = static_cast<char*>(target); bytes > 0;) {
    const size_t count =
        checked(path_, [&] { return ::read(file_.number(), next, std::min(bytes, kChunkBytes)); });
    OARLOCK_CHECK(count > 0, ValueError, "it became shorter while it was read");
    checksum_.add({next, count});
    next += count;
    bytes -= count;
  }
}

std::string InputFile::read(size_t bytes) {
  OARLOCK_CHECK(bytes <= remaining_, ValueError, "it is truncated");
  std::string text(bytes, '\0');
  read(text.data(), bytes);
  return text;
}

OutputFile::OutputFile(std::string path)
    : path_(std::move(path)),
      temporary_(join_message({path_, ".", gettid(), ".partial"})),
      file_(create_temporary(temporary_, path_)) {}

OutputFile::~OutputFile() { remove_file(temporary_); }

void OutputFile::write(std::string_view bytes) {
  while (!bytes.empty()) {
    const size_t count = checked(path_, [&] {
      return ::write(file_.number(), bytes.data(), std::min(bytes.size(), kChunkBytes));
    });
    checksum_.add(bytes.substr(0, count));
    bytes.remove_prefix(count);
  }
}

void OutputFile::publish_as(const std::string& path) {
  checked(path_, [&] { return fsync(file_.number()); });
  rename_file(temporary_, path);
}

FolderLock::FolderLock(const std::string& path, bool exclusive) : folder_(open_folder_of(path)) {
  const int operation = (exclusive ? LOCK_EX : LOCK_SH) | LOCK_NB;
  for (int waited = 0; waited < kLockMilliseconds; ++waited) {
    if (flock(folder_.number(), operation) == 0 || errno != EWOULDBLOCK) return;
    usleep(1000);
  }
}

bool file_exists(const std::string& path) { return access(path.c_str(), F_OK) == 0; }

void rename_file(const std::string& from, const std::string& to) {
  checked(to, [&] { return std::rename(from.c_str(), to.c_str()); });
  fsync(Descriptor(open_folder_of(to)).number());  // Not every file system can.
}

void remove_file(const std::string& path) noexcept { unlink(path.c_str()); }

}  // namespace oarlock::graph
