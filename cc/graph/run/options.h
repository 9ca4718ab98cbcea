// The command line of oarlock-run.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "cc/core/errors.h"

namespace oarlock::graph::run {

extern const char kUsage[];

struct UsageError : Error {
  using Error::Error;
};

struct Options {
  std::string program;
  std::vector<std::string> inputs;
  std::vector<std::string> outputs;
  std::vector<std::string> libraries;
  std::optional<std::string> device;
  std::optional<uint64_t> seed;
  std::optional<int> threads;
  std::optional<int> runs;
  bool benchmark = false;
  bool by_op = false;
  bool describe = false;
  bool serve = false;
  bool help = false;
};

Options parse_options(std::span<char*> words);  // Throws UsageError.

}  // namespace oarlock::graph::run
