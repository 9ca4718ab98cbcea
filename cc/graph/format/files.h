// Reading files, and replacing them so that no reader sees half of one.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "cc/core/errors.h"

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

// Sees each piece of a file as it passes, to add it to a checksum or to stop by throwing.
using Observer = std::function<void(std::string_view bytes)>;

// A regular file, read from start to end. It is not mapped, so nothing that was read depends on it.
// A Git LFS pointer is a ValueError.
class InputFile {
 public:
  explicit InputFile(std::string path, Observer observer = {});
  // A file that is open already, and stays so. `path` is for messages.
  InputFile(int descriptor, std::string path, Observer observer = {});

  size_t remaining() const { return size_ - position_; }
  void read(void* target, size_t bytes);  // Throws ValueError if the file ends first.
  std::string read(size_t bytes);

 private:
  std::string path_;
  Descriptor file_;
  Observer observer_;
  size_t size_ = 0;
  size_t position_ = 0;
};

// Written under another name, and removed again unless it is published. It then replaces the file
// that `path` leads to and takes its permissions; a link stays a link.
class OutputFile {
 public:
  explicit OutputFile(std::string path, Observer observer = {});
  ~OutputFile();

  const std::string& target() const { return target_; }
  void write(std::string_view bytes);
  void flush();  // To the disk. Publishing does it too.

  void publish() { publish_as(target_); }
  void publish_as(const std::string& path);  // In the target's folder.

 private:
  std::string path_;
  std::string target_;
  std::string temporary_;
  Descriptor file_;
  Observer observer_;
};

// Holds a lock on the folder of the file that `path` leads to, where the file system has locks.
class FolderLock {
 public:
  FolderLock(const std::string& path, bool exclusive);

 private:
  Descriptor folder_;
};

// Where `path` leads if it is a symbolic link, even to a file that does not exist; else itself.
std::string follow_links(const std::string& path);

bool file_exists(const std::string& path);
void rename_file(const std::string& from, const std::string& to);
void remove_file(const std::string& path) noexcept;

}  // namespace oarlock::graph
