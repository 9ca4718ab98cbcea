#include "cc/graph/run/options.h"

#include <charconv>
#include <limits>
#include <string_view>

#include "cc/core/parallel.h"

namespace oarlock::graph::run {

const char kUsage[] = R"(usage: oarlock-run PROGRAM [--input FILE]... --output FILE... [OPTIONS]
       oarlock-run PROGRAM [--input FILE]... --benchmark [--by-op] [--runs N] [OPTIONS]
       oarlock-run PROGRAM --serve [OPTIONS]
       oarlock-run PROGRAM --describe

Runs a program that oarlock.jit.save wrote as PROGRAM.json and PROGRAM.safetensors.
Each value that it emits is printed at once, as a line of JSON.

  --input FILE     a safetensors file with inputs by name, NAME=FILE.npy, or FILE.npy for the
                   next input in order; may be repeated
  --output FILE    the same for outputs; a program that emits values needs none
  --device DEVICE  cpu (the default), npu or npu:N
  --load LIBRARY   load the forward library of your own operators; may be repeated
  --seed N         make random ops repeatable, as oarlock.seed does
  --threads N      how many threads a CPU kernel may use
  --benchmark      time the program
  --by-op          also time each kind of op
  --runs N         how many calls to time; by default, those of about a second
  --serve          make a call for each line of standard input, and keep state between them:
                   {"input": FILES, "output": FILES} or {"reset": true}
  --describe       check the program, print a summary and then its code, and stop

Exit status: 0 on success, 1 if a file is bad or the program fails, 2 for bad usage.
)";

namespace {

constexpr int kMaxRuns = 10'000'000;

template <class T>
T integer(std::string_view name, std::string_view text, T lowest, T highest) {
  T value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  OARLOCK_CHECK(error == std::errc() && end == text.data() + text.size() && value >= lowest &&
                    value <= highest,
                UsageError, name, " takes a whole number from ", lowest, " to ", highest, ", got ",
                text);
  return value;
}

bool* flag_named(Options& options, std::string_view name) {
  if (name == "--benchmark") return &options.benchmark;
  if (name == "--by-op") return &options.by_op;
  if (name == "--describe") return &options.describe;
  if (name == "--serve") return &options.serve;
  return nullptr;
}

void set(Options& options, std::string_view name, std::string_view text) {
  const auto value = [&] {
    OARLOCK_CHECK(!text.empty(), UsageError, name, " needs a value");
    return std::string(text);
  };
  const auto once = [&](auto& option, auto given) {
    OARLOCK_CHECK(!option, UsageError, name, " is given twice");
    option = given;
  };
  if (name == "--input") return options.inputs.push_back(value());
  if (name == "--output") return options.outputs.push_back(value());
  if (name == "--load") return options.libraries.push_back(value());
  if (name == "--device") return once(options.device, value());
  if (name == "--threads") return once(options.threads, integer(name, value(), 1, kMaxThreads));
  if (name == "--runs") return once(options.runs, integer(name, value(), 1, kMaxRuns));
  if (name == "--seed") {
    return once(options.seed,
                integer<uint64_t>(name, value(), 0, std::numeric_limits<uint64_t>::max()));
  }
  OARLOCK_CHECK(!flag_named(options, name), UsageError, name, " takes no value");
  OARLOCK_THROW(UsageError, "there is no option ", name);
}

void check(const Options& options) {
  OARLOCK_CHECK(!options.program.empty(), UsageError, "name the program to run");
  OARLOCK_CHECK(options.benchmark + options.describe + options.serve <= 1, UsageError,
                "give only one of --benchmark, --describe and --serve");
  OARLOCK_CHECK(options.benchmark || !(options.by_op || options.runs), UsageError,
                "--by-op and --runs need --benchmark");
  OARLOCK_CHECK(!options.serve || (options.inputs.empty() && options.outputs.empty()), UsageError,
                "with --serve, each line of standard input names the files of its call");
}

}  // namespace

Options parse_options(std::span<char*> words) {
  Options options;
  for (size_t i = 0; i < words.size(); ++i) {
    const std::string_view word = words[i];
    if (word == "--help" || word == "-h") return {.help = true};
    if (bool* flag = flag_named(options, word)) {
      *flag = true;
    } else if (!word.starts_with('-')) {
      OARLOCK_CHECK(options.program.empty(), UsageError, "unexpected argument ", word);
      options.program = word;
    } else if (const size_t equals = word.find('='); equals != word.npos) {
      set(options, word.substr(0, equals), word.substr(equals + 1));
    } else {
      set(options, word, ++i < words.size() ? words[i] : "");
    }
  }
  check(options);
  return options;
}

}  // namespace oarlock::graph::run
