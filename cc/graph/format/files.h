// Reading files, and replacing them so that no reader sees half of one.
#pragma once

#include <string>
#include <string_view>

#include "cc/core/errors.h"
#include "cc/graph/format/checksum.h"

namespace oarlock::graph {

// A system call failed. Python sees the OSError that fits the code.
struct FileError : Error {
  FileError(std::string path, int code);

  std::string path;
  int code;
};

class Descriptor {
 public:
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor();

  int number() const { return number_; }

 private:
  int number_;
};

// A regular file, read from start to end.
class InputFile {
 public:
  explicit InputFile(std::string path);

  size_t remaining() const { return remaining_; }
  void read(void* target, size_t bytes);  // Throws ValueError if the file ends first.
  std::string read(size_t bytes);
  const Checksum& checksum() const { return checksum_; }  // Of what was read so far.

 private:
  std::string path_;
  Descriptor file_;
  size_t remaining_ = 0;
  Checksum checksum_;
};

// Written under another name, and removed again unless it is published.
class OutputFile {
 public:
  explicit OutputFile(std::string path);
  ~OutputFile();

  void write(std::string_view bytes);
  const Checksum& checksum() const { return checksum_; }

  // Makes it last on the disk under `path`, or else under the name that it was made for.
  void publish_as(const std::string& path);
  void publish() { publish_as(path_); }

 private:
  std::string path_;
  std::string temporary_;
  Descriptor file_;
  Checksum checksum_;
};

// Holds a lock on the folder that `path` is in, where the file system has locks.
class FolderLock {
 public:
  FolderLock(const std::string& path, bool exclusive);

 private:
  Descriptor folder_;
};

bool file_exists(const std::string& path);
void rename_file(const std::string& from, const std::string& to);
void remove_file(const std::string& path) noexcept;

}  // namespace oarlock::graph
