// oarlock-run: runs, serves, times or describes a saved program.
#include <malloc.h>

#include <chrono>
#include <cstdio>

#include "cc/core/host_allocator.h"
#include "cc/core/parallel.h"
#include "cc/core/random.h"
#include "cc/graph/run/benchmark.h"
#include "cc/graph/run/options.h"
#include "cc/graph/run/printing.h"
#include "cc/graph/run/serve.h"
#include "cc/graph/run/tensor_files.h"
#include "cc/graph/saved_program.h"
#include "cc/ops/load_library.h"

namespace oarlock::graph::run {
namespace {

// What one round of a loop freed, such as a prompt's activations, may never be asked for again.
class TrimmingEnvironment final : public PrintingEnvironment {
 public:
  void check_interrupt() const override {
    if (Clock::now() < due_) return;
    empty_host_cache();
    malloc_trim(0);
    due_ = Clock::now() + kInterval;
  }

 private:
  using Clock = std::chrono::steady_clock;
  static constexpr std::chrono::seconds kInterval{1};

  mutable Clock::time_point due_;
};

void call_once(const SavedProgram& program, const Options& options) {
  bool emits = false;
  for_each_node(program.program().source().main,
                [&](const Node& node) { emits |= node.kind == "emit"; });
  OARLOCK_CHECK(emits || !options.outputs.empty(), UsageError, "--output is needed");
  write_outputs(options.outputs, program.run(read_inputs(options.inputs, program.signature())));
}

// Returns whether all went well.
bool run(const Options& options) {
  if (options.threads) set_num_threads(*options.threads);
  if (options.seed) set_random_state({.seed = *options.seed});
  for (const std::string& library : options.libraries) load_op_library(library);
  check_op_registrations();

  const TrimmingEnvironment printing;
  const SavedProgram program(options.program, Device::parse(options.device.value_or("cpu")),
                             options.benchmark ? Environment::forward_only() : printing);
  if (options.serve) return serve(program);
  if (options.describe) {
    print(program.summary() + "\n" + to_string(program.program().source()));
  } else if (options.benchmark) {
    benchmark(program, options);
  } else {
    call_once(program, options);
  }
  return true;
}

}  // namespace
}  // namespace oarlock::graph::run

int main(int argc, char** argv) {
  using namespace oarlock::graph::run;
  try {
    const Options options = parse_options(std::span(argv, argc).subspan(argc > 0));
    if (!options.help) return run(options) ? 0 : 1;
    print(kUsage);
    return 0;
  } catch (const UsageError& error) {
    std::fprintf(stderr, "oarlock-run: %s\n\n%s", error.what(), kUsage);
    return 2;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "oarlock-run: %s\n", error.what());
    return 1;
  }
}
