#include "python/ext/observers.h"

#include <pybind11/native_enum.h>
#include <pybind11/stl.h>

#include <chrono>
#include <cmath>
#include <optional>
#include <set>
#include <utility>

#include "cc/core/backend.h"
#include "cc/core/copy.h"
#include "cc/core/device_guard.h"
#include "cc/core/op_observer.h"
#include "python/ext/casters.h"
#include "python/ext/op_call.h"
#include "python/ext/tape_watch.h"

namespace oarlock::python {
namespace {

using Tensors = std::vector<Tensor>;

// On the clock of time.perf_counter_ns.
int64_t now() {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

struct OpEvent {
  std::string name;
  ObservedOp::Phase phase;
  unsigned long thread;
  int64_t start;
  int64_t end;
  std::vector<Shape> input_shapes;
  std::optional<DType> dtype;  // Of the first floating input, or else output.
  size_t new_bytes = 0;        // Of the outputs that are not an input's memory.
};

struct Recording {
  Tensors run(const ObservedOp& op) {
    if (waits_for_devices) wait_for(op.inputs);
    const int64_t start = now();
    Tensors outputs = op.run();
    if (waits_for_devices) wait_for(outputs);
    const int64_t end = now();
    OpEvent event{std::string(op.name), op.phase, PyThread_get_thread_native_id(), start, end};
    std::set<const void*> memories;
    for (const Tensor& input : op.inputs) {
      event.input_shapes.push_back(input.shape());
      if (!event.dtype && is_floating(input.dtype())) event.dtype = input.dtype();
      if (input.storage()) memories.insert(input.storage().data());
    }
    for (const Tensor& output : outputs) {
      if (!event.dtype && is_floating(output.dtype())) event.dtype = output.dtype();
      if (output.storage() && memories.insert(output.storage().data()).second) {
        event.new_bytes += output.nbytes();
      }
    }
    events.push_back(std::move(event));
    return outputs;
  }

  static void wait_for(const Tensors& tensors) {
    if (tensors.empty() || tensors[0].device().is_cpu()) return;
    const Device device = tensors[0].device();
    const DeviceGuard guard(device);
    backend_for(device.type()).synchronize(device.index());
  }

  bool waits_for_devices;
  std::vector<OpEvent> events;
};

struct Faults {
  void add(double value) {
    nans += std::isnan(value);
    infinities += std::isinf(value);
  }
  void add(const Tensor& tensor) {
    if (!is_floating(tensor.dtype()) || tensor.is_placeholder()) return;
    if (tensor.is_sparse()) return add(tensor.sparse().values);
    const Tensor host =
        contiguous(oarlock::to_device(tensor, Device::cpu()), compute_dtype(tensor.dtype()));
    visit_dtype<float, double>(host.dtype(), [&]<class T>() {
      for (const T value : std::span(host.data<T>(), host.numel())) add(value);
    });
  }

  int64_t nans = 0;
  int64_t infinities = 0;
};

// The origin of the program's op that this thread is running, if any.
constinit thread_local const std::string* program_origin = nullptr;

class OriginScope {
 public:
  explicit OriginScope(const ObservedOp& op)
      : outer_(std::exchange(program_origin, op.origin.empty() ? nullptr : &op.origin)) {}
  OriginScope(const OriginScope&) = delete;
  OriginScope& operator=(const OriginScope&) = delete;
  ~OriginScope() { program_origin = outer_; }

 private:
  const std::string* outer_;
};

// The GIL protects its members.
struct Observer final : OpObserver {
  void observe(const ObservedOp& op) override {
    const py::gil_scoped_acquire gil;
    if (!checker) return void(run(op));
    const py::object reporter = checker;
    Faults given;
    for (const Tensor& input : op.inputs) given.add(input);
    for (const Scalar& number : op.numbers) given.add(number.to<double>());
    const OriginScope scope(op);
    for (const Tensor& output : run(op)) {
      Faults made;
      made.add(output);
      // An infinity that is only passed on, as in a mask of attention, is no fault of this op.
      if (made.nans == 0 && (made.infinities == 0 || given.infinities > 0)) continue;
      reporter.attr("report")(op.name, op.phase, op.origin, to_string(output), made, given);
    }
  }

  bool needs_each_op() const override { return static_cast<bool>(checker); }

  Tensors run(const ObservedOp& op) const {
    const std::shared_ptr<Recording> kept = recording;  // Another thread may stop it meanwhile.
    return kept ? kept->run(op) : op.run();
  }

  void publish() {
    const bool is_on = recording || checker;
    count_diversion(op_observer() == this, is_on);
    set_op_observer(is_on ? this : nullptr);
  }

  std::shared_ptr<Recording> recording;
  py::object checker;
};

Observer& the_observer = *new Observer;

void start_recording(bool waits_for_devices) {
  OARLOCK_CHECK(!the_observer.recording, Error,
                "ops are being recorded already, by a Profiler or for operator statistics");
  the_observer.recording = std::make_shared<Recording>(waits_for_devices);
  the_observer.publish();
}

std::vector<OpEvent> stop_recording() {
  const auto recording = std::exchange(the_observer.recording, nullptr);
  the_observer.publish();
  return recording ? std::move(recording->events) : std::vector<OpEvent>();
}

void set_checker(const py::object& checker) {
  count_tape_watcher(static_cast<bool>(the_observer.checker), !checker.is_none());
  the_observer.checker = checker.is_none() ? py::object() : checker;
  the_observer.publish();
}

}  // namespace

const char* origin_for_tape() {
  if (!the_observer.checker) return nullptr;
  static auto& lines = *new std::set<std::string>;
  const py::object checker = the_observer.checker;
  std::string line =
      program_origin ? *program_origin : checker.attr("user_line")().cast<std::string>();
  return lines.insert(std::move(line)).first->c_str();
}

void bind_observers(py::module_& module) {
  using py::arg;
  py::native_enum<ObservedOp::Phase>(module, "Phase", "enum.Enum")
      .value("EAGER", ObservedOp::Phase::EAGER)
      .value("PROGRAM", ObservedOp::Phase::PROGRAM)
      .value("BACKWARD", ObservedOp::Phase::BACKWARD)
      .finalize();
  py::class_<OpEvent>(module, "OpEvent")
      .def_readonly("name", &OpEvent::name)
      .def_readonly("phase", &OpEvent::phase)
      .def_readonly("thread", &OpEvent::thread)
      .def_readonly("start", &OpEvent::start)
      .def_readonly("end", &OpEvent::end)
      .def_readonly("input_shapes", &OpEvent::input_shapes)
      .def_readonly("dtype", &OpEvent::dtype)
      .def_readonly("new_bytes", &OpEvent::new_bytes);
  py::class_<Faults>(module, "Faults")
      .def_readonly("nans", &Faults::nans)
      .def_readonly("infinities", &Faults::infinities);
  module.def("start_recording", &start_recording, arg("waits_for_devices"));
  module.def("stop_recording", &stop_recording);
  module.def("set_checker", &set_checker, arg("checker"));
}

}  // namespace oarlock::python
