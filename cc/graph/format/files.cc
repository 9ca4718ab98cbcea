#include "cc/graph/format/files.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <climits>
#include <cstdio>
#include <cstring>

namespace oarlock::graph {
namespace {

// Small enough that a checksum finds the bytes still in the cache.
constexpr size_t kChunkBytes = 256 << 10;
// Another program may lock the folder for good. Without the lock, a race fails a checksum at worst.
constexpr int kLockMilliseconds = 10'000;
constexpr int kMaxLinks = 40;  // As in Linux.
constexpr std::string_view kGitLfsPointer = "version https://git-lfs.";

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

// Empty, or ends with a slash.
std::string folder_of(const std::string& path) { return path.substr(0, path.rfind('/') + 1); }

int open_folder_of(const std::string& path) {
  return open((folder_of(path) + ".").c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

// Without O_NONBLOCK, opening a named pipe would wait for a writer.
int open_to_read(const std::string& path) {
  return checked(path, [&] { return open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC); });
}

// Not made from the target's name, which may be as long as a name can be, nor from the process's
// number, which is not unique among machines that share a folder.
std::string temporary_beside(const std::string& target) {
  uint64_t number;
  checked(target, [&] { return getrandom(&number, sizeof number, 0); });
  return join_message({folder_of(target), ".oarlock-", number, ".partial"});
}

int create_temporary(const std::string& temporary, const std::string& path) {
  struct stat status;
  const bool replaces = stat(path.c_str(), &status) == 0;
  if (const int code = errno; !replaces && code != ENOENT) throw FileError(path, code);
  if (replaces) check_regular(path, status);
  const mode_t mode = replaces ? status.st_mode & 07777 : 0666;
  const int file = checked(
      path, [&] { return open(temporary.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode); });
  if (replaces) fchmod(file, mode);  // Undoes the umask. Not every file system can.
  return file;
}

}  // namespace

FileError::FileError(std::string path, int code)
    : Error(path + ": " + std::strerror(code)), path(std::move(path)), code(code) {}

Descriptor::~Descriptor() {
  if (number_ >= 0) close(number_);
}

InputFile::InputFile(std::string path, Observer observer)
    : InputFile(Descriptor(open_to_read(path)).number(), path, std::move(observer)) {}

InputFile::InputFile(int descriptor, std::string path, Observer observer)
    : path_(std::move(path)),
      file_(checked(path_, [&] { return fcntl(descriptor, F_DUPFD_CLOEXEC, 0); })),
      observer_(std::move(observer)) {
  struct stat status;
  checked(path_, [&] { return fstat(file_.number(), &status); });
  check_regular(path_, status);
  size_ = static_cast<size_t>(status.st_size);
  std::string start(kGitLfsPointer.size(), '\0');
  checked(path_, [&] { return pread(file_.number(), start.data(), start.size(), 0); });
  OARLOCK_CHECK(start != kGitLfsPointer, ValueError, path_,
                " is a Git LFS pointer, not the file itself; fetch that with `git lfs pull`");
}

void InputFile::read(void* target, size_t bytes) {
  OARLOCK_CHECK(bytes <= remaining(), ValueError, "it is truncated");
  for (char* next = static_cast<char*>(target); bytes > 0;) {
    const size_t count = checked(path_, [&] {
      return pread(file_.number(), next, std::min(bytes, kChunkBytes), position_);
    });
    OARLOCK_CHECK(count > 0, ValueError, "it became shorter while it was read");
    if (observer_) observer_({next, count});
    position_ += count;
    next += count;
    bytes -= count;
  }
}

std::string InputFile::read(size_t bytes) {
  OARLOCK_CHECK(bytes <= remaining(), ValueError, "it is truncated");
  std::string text(bytes, '\0');
  read(text.data(), bytes);
  return text;
}

OutputFile::OutputFile(std::string path, Observer observer)
    : path_(std::move(path)),
      target_(follow_links(path_)),
      temporary_(temporary_beside(target_)),
      file_(create_temporary(temporary_, path_)),
      observer_(std::move(observer)) {}

OutputFile::~OutputFile() { remove_file(temporary_); }

void OutputFile::write(std::string_view bytes) {
  while (!bytes.empty()) {
    const size_t count = checked(path_, [&] {
      return ::write(file_.number(), bytes.data(), std::min(bytes.size(), kChunkBytes));
    });
    if (observer_) observer_(bytes.substr(0, count));
    bytes.remove_prefix(count);
  }
}

void OutputFile::flush() {
  checked(path_, [&] { return fsync(file_.number()); });
}

void OutputFile::publish_as(const std::string& path) {
  flush();
  rename_file(temporary_, path);
}

FolderLock::FolderLock(const std::string& path, bool exclusive)
    : folder_(open_folder_of(follow_links(path))) {
  const int operation = (exclusive ? LOCK_EX : LOCK_SH) | LOCK_NB;
  for (int waited = 0; waited < kLockMilliseconds; ++waited) {
    if (flock(folder_.number(), operation) == 0 || errno != EWOULDBLOCK) return;
    usleep(1000);
  }
}

std::string follow_links(const std::string& path) {
  std::string current = path;
  for (int links = 0; links <= kMaxLinks; ++links) {
    char text[PATH_MAX];
    const ssize_t length = readlink(current.c_str(), text, sizeof text);
    if (length <= 0) return current;
    current = (text[0] == '/' ? "" : folder_of(current)) + std::string(text, length);
  }
  throw FileError(path, ELOOP);
}

bool file_exists(const std::string& path) { return access(path.c_str(), F_OK) == 0; }

void rename_file(const std::string& from, const std::string& to) {
  checked(to, [&] { return std::rename(from.c_str(), to.c_str()); });
  fsync(Descriptor(open_folder_of(to)).number());  // Not every file system can.
}

void remove_file(const std::string& path) noexcept { unlink(path.c_str()); }

}  // namespace oarlock::graph
