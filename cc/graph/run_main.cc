// oarlock-run: runs a saved program on tensors from one safetensors file, and writes another.
#include <cstdio>
#include <string>
#include <vector>

#include "cc/graph/saved_program.h"
#include "cc/ops/load_library.h"

namespace oarlock::graph {
namespace {

constexpr const char* kUsage = R"(usage: oarlock-run PROGRAM [--input FILE] --output FILE [OPTIONS]
       oarlock-run PROGRAM --describe

Runs a program that oarlock.jit.save wrote as PROGRAM.json and PROGRAM.safetensors.

  --input FILE     safetensors file with a tensor for each input, by name
  --output FILE    safetensors file to write the outputs to
  --device DEVICE  cpu (the default), npu or npu:N
  --load LIBRARY   load the forward library of your own operators; may be repeated
  --describe       check the program, print its inputs, outputs and code, and stop

Exit status: 0 on success, 1 if a file is bad or the program fails, 2 for bad usage.
)";

struct UsageError : Error {
  using Error::Error;
};

struct Options {
  std::string program;
  std::string input;
  std::string output;
  std::string device;
  std::vector<std::string> libraries;
  bool describe = false;
  bool help = false;
};

std::string* text_option(Options& options, std::string_view name) {
  if (name == "--input") return &options.input;
  if (name == "--output") return &options.output;
  if (name == "--device") return &options.device;
  if (name == "--load") return &options.libraries.emplace_back();
  OARLOCK_THROW(UsageError, "there is no option ", name);
}

Options parse_options(std::span<char*> words) {
  Options options;
  for (size_t i = 0; i < words.size(); ++i) {
    const std::string_view word = words[i];
    if (word == "--help" || word == "-h") return {.help = true};
    if (word == "--describe") {
      options.describe = true;
    } else if (word.starts_with('-')) {
      const std::string_view name = word.substr(0, word.find('='));
      std::string& value = *text_option(options, name);
      OARLOCK_CHECK(value.empty(), UsageError, name, " is given twice");
      if (name != word)
        value = word.substr(name.size() + 1);
      else if (i + 1 < words.size())
        value = words[++i];
      OARLOCK_CHECK(!value.empty(), UsageError, name, " needs a value");
    } else {
      OARLOCK_CHECK(options.program.empty(), UsageError, "unexpected argument ", word);
      options.program = word;
    }
  }
  OARLOCK_CHECK(!options.program.empty(), UsageError, "name the program to run");
  OARLOCK_CHECK(options.describe || !options.output.empty(), UsageError, "--output is needed");
  return options;
}

void describe(const SavedProgram& program) {
  std::string text;
  for (const InputSpec& input : program.signature().inputs) {
    text += join_message({"input ", input.name, ": ", input.meta, "\n"});
  }
  for (const std::string& name : program.signature().outputs) text += "output " + name + "\n";
  std::fputs((text + to_string(program.program().source())).c_str(), stdout);
}

void run(const Options& options) {
  for (const std::string& library : options.libraries) load_op_library(library);
  check_op_registrations();
  const Device device = options.device.empty() ? Device::cpu() : Device::parse(options.device);
  const SavedProgram program(options.program, device);
  if (options.describe) return describe(program);

  std::vector<NamedTensor> inputs;
  if (!options.input.empty()) inputs = read_safetensors(options.input);
  write_safetensors(options.output, program.run(inputs));
}

}  // namespace
}  // namespace oarlock::graph

int main(int argc, char** argv) {
  using namespace oarlock::graph;
  try {
    const Options options = parse_options(std::span(argv, argc).subspan(argc > 0));
    if (options.help)
      std::fputs(kUsage, stdout);
    else
      run(options);
    return 0;
  } catch (const UsageError& error) {
    std::fprintf(stderr, "oarlock-run: %s\n\n%s", error.what(), kUsage);
    return 2;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "oarlock-run: %s\n", error.what());
    return 1;
  }
}
