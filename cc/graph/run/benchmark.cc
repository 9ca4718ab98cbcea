#include "cc/graph/run/benchmark.h"

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <functional>
#include <map>
#include <utility>

#include "cc/core/backend.h"
#include "cc/core/copy.h"
#include "cc/core/op_observer.h"
#include "cc/core/parallel.h"
#include "cc/core/random.h"
#include "cc/graph/run/printing.h"
#include "cc/graph/run/tensor_files.h"

namespace oarlock::graph::run {
namespace {

// Without --runs.
constexpr size_t kFewestRuns = 3;
constexpr std::chrono::seconds kDuration(1);

using Clock = std::chrono::steady_clock;

void finish_work(Device device) {
  if (!device.is_cpu()) backend_for(device.type()).synchronize(device.index());
}

double milliseconds_of(Device device, const std::function<void()>& work) {
  finish_work(device);
  const auto start = Clock::now();
  work();
  finish_work(device);
  return std::chrono::duration<double, std::milli>(Clock::now() - start).count();
}

template <class... Numbers>
std::string formatted(const char* format, Numbers... numbers) {
  char text[160];
  std::snprintf(text, sizeof text, format, numbers...);
  return text;
}

struct TimedCall {
  std::vector<NamedTensor> outputs;
  double milliseconds;
};

// Each call does the same work: it has the first state, the same draws and unwritten inputs.
class Caller {
 public:
  Caller(const SavedProgram& program, std::vector<NamedTensor> inputs)
      : program_(program), inputs_(std::move(inputs)) {}

  TimedCall call() const {
    const Device device = program_.signature().device;
    std::vector<NamedTensor> inputs = inputs_;
    for (NamedTensor& input : inputs) input.tensor = to_device(copy_of(input.tensor), device);
    program_.reset_state();
    set_random_state(random_state_);
    TimedCall timed;
    timed.milliseconds = milliseconds_of(device, [&] { timed.outputs = program_.run(inputs); });
    return timed;
  }

 private:
  const SavedProgram& program_;
  std::vector<NamedTensor> inputs_;
  RandomState random_state_ = random_state();
};

class OpTimer final : public OpObserver {
 public:
  explicit OpTimer(Device device) : device_(device) {}

  // A fused node that leaves its work to its ops is charged only with what it adds to them.
  void observe(const ObservedOp& op) override {
    const double of_neighbours = std::exchange(of_nested_, 0.0);
    const double milliseconds = milliseconds_of(device_, [&] { op.run(); });
    Total& total = totals_[std::string(op.name)];
    total.calls += 1;
    total.milliseconds += milliseconds - of_nested_;
    of_nested_ = of_neighbours + milliseconds;
  }

  // `milliseconds` is what all of the `runs` took together.
  std::string table(size_t runs, double milliseconds) const {
    std::multimap<double, std::string, std::greater<>> rows;
    const auto row = [&](const std::string& calls, double spent, const std::string& name) {
      return formatted("%10.4f %5.1f%% ", spent / runs, 100 * spent / milliseconds) + calls + "  " +
             name + "\n";
    };
    for (const auto& [name, total] : totals_) {
      rows.emplace(total.milliseconds,
                   row(formatted("%7.0f", total.calls / runs), total.milliseconds, name));
    }
    std::string text = "\n        ms  share   calls  op\n";
    for (const auto& [spent, line] : rows) text += line;
    return text +
           row("       ", milliseconds - of_nested_, "(numbers, lists, control flow and timing)");
  }

 private:
  struct Total {
    double calls = 0;
    double milliseconds = 0;
  };

  Device device_;
  std::map<std::string, Total> totals_;
  double of_nested_ = 0;  // The time so far of the ops directly inside the running one, if any.
};

// In calls of its own, since watching each op takes time.
void print_by_op(const Caller& caller, Device device, size_t runs) {
  static OpTimer timer(device);
  set_op_observer(&timer);
  double milliseconds = 0;
  for (size_t run = 0; run < runs; ++run) milliseconds += caller.call().milliseconds;
  set_op_observer(nullptr);
  print(timer.table(runs, milliseconds));
}

}  // namespace

void benchmark(const SavedProgram& program, const Options& options) {
  const Device device = program.signature().device;
  const Caller caller(program, read_inputs(options.inputs, program.signature()));
  {
    const TimedCall first = caller.call();
    write_outputs(options.outputs, first.outputs);
    print(join_message({"device: ", device, "\nthreads: ", num_threads(), "\n",
                        formatted("first call: %.4f ms\n", first.milliseconds)}));
  }
  std::vector<double> times;
  const auto end = Clock::now() + kDuration;
  while (options.runs ? std::ssize(times) < *options.runs
                      : times.size() < kFewestRuns || Clock::now() < end) {
    times.push_back(caller.call().milliseconds);
  }
  std::ranges::sort(times);
  const double median = (times[(times.size() - 1) / 2] + times[times.size() / 2]) / 2;
  print(formatted("runs: %zu\nmedian: %.4f ms\nfastest: %.4f ms\nslowest: %.4f ms\n", times.size(),
                  median, times.front(), times.back()));
  if (options.by_op) print_by_op(caller, device, times.size());
}

}  // namespace oarlock::graph::run
