// `_C.training`: the parts of a converted training step that need not go back to Python.
//
// A program calls these in place of the callbacks of _tracing/program/callbacks.py. Each is given
// that callback, and leaves the work to it unless it can tell that no Python code has a say.

#include <algorithm>
#include <memory_resource>
#include <optional>
#include <string_view>
#include <unordered_set>
#include <vector>

#include "cc/autograd/engine.h"
#include "cc/autograd/history.h"
#include "cc/core/op_observer.h"
#include "python/ext/arguments.h"
#include "python/ext/casters.h"
#include "python/ext/interpreter.h"
#include "python/ext/op_call.h"
#include "python/ext/tape_cycles.h"
#include "python/ext/tensor_object.h"

namespace oarlock::python {
namespace {

// `attempt` returns false if it has done nothing.
py::object unless_done(const auto& attempt, py::handle callback, const py::args& values) {
  try {
    if (!op_observer() && attempt()) return py::none();
  } catch (const std::exception&) {
    callback.attr("make_changes")(*values);
    throw;
  }
  return callback(*values);
}

bool tape_runs_python(const Tensor& output) {
  std::byte buffer[2048];
  std::pmr::monotonic_buffer_resource memory(buffer, sizeof buffer);
  std::pmr::unordered_set<autograd::Node*> met(&memory);
  std::pmr::vector<autograd::Node*> pending(&memory);
  const auto meet = [&](const autograd::Edge& edge) {
    if (edge && met.insert(edge.node.get()).second) pending.push_back(edge.node.get());
  };
  meet(autograd::edge_of(output));
  while (!pending.empty()) {
    autograd::Node& node = *pending.back();
    pending.pop_back();
    if (node.hooks || holds_objects(node)) return true;
    for (const autograd::Node::Input& input : node.inputs) meet(input.edge);
  }
  return false;
}

// The values are those of the callback: the call, and then the tensor.
py::object backward_or(py::handle callback, bool retain_graph, const py::args& values) {
  const auto attempt = [&] {
    PyObject* const output = PyTuple_GET_ITEM(values.ptr(), 1);
    if (!is_tensor(output) || tape_runs_python(tensor_of(output))) return false;
    autograd::backward({tensor_of(output)}, {}, retain_graph);
    return true;
  };
  OARLOCK_CHECK(values.size() >= 2, TypeError, "backward_or needs a call and a tensor");
  return unless_done(attempt, callback, values);
}

// The attributes of oarlock.optimizer's classes. Python stays their only home.
struct Names {
  static py::str interned(const char* text) { return checked(PyUnicode_InternFromString(text)); }

  py::str entries = interned("_entries"), grad_clip = interned("_grad_clip"),
          learning_rate = interned("_learning_rate"), last_lr = interned("last_lr"),
          get_lr = interned("get_lr"), call = interned("__call__"), kind = interned("kind"),
          parameter = interned("parameter"), parameter_list = interned("_parameter_list"),
          rate_factor = interned("rate_factor"), regularizer = interned("regularizer"),
          settings = interned("settings"), state = interned("state"), steps = interned("steps"),
          weight_decay = interned("weight_decay");
};
const Names& names() {
  static const Names& names = *new Names;
  return names;
}

// `Optimizer.step`, for a rule that is one op on the parameters as they are.
class FusedStep {
 public:
  // The op takes lists of parameters, gradients and state, and then numbers. `settings` names those
  // of the numbers that an entry's settings hold. The last two are the unchanged methods.
  FusedStep(const std::string& op, py::tuple settings, py::object get_lr, py::object scheduler_call)
      : op_(op_named(OpTable::RECORDING, op)),
        list_count_(
            std::ranges::count(op_.arguments, ArgumentType::TENSOR_LIST, &ArgumentInfo::type)),
        settings_(std::move(settings)),
        get_lr_(std::move(get_lr)),
        scheduler_call_(std::move(scheduler_call)) {}

  bool try_step(py::handle optimizer) const {
    const std::optional<double> rate = learning_rate(optimizer);
    if (!rate || !py::getattr(optimizer, names().grad_clip).is_none()) return false;
    std::vector<Batch> batches;
    for (const py::handle entry : py::list(optimizer.attr(names().entries))) {
      if (!enlist(entry, batches)) return false;
    }
    const autograd::GradModeGuard mode(false);
    for (Batch& batch : batches) update(batch, *rate);
    return true;
  }

 private:
  static constexpr size_t kFirstState = 2;
  static constexpr size_t kUsualCount = 16;  // Of parameters, where allocations are felt.

  // Entries that one call can update.
  struct Batch {
    int64_t steps;
    int64_t kind;
    std::vector<std::vector<Tensor>> lists;
    std::vector<py::object> entries;
  };

  std::optional<double> learning_rate(py::handle optimizer) const {
    const py::object method = optimizer.attr(names().get_lr);
    if (!PyMethod_Check(method.ptr()) || PyMethod_GET_FUNCTION(method.ptr()) != get_lr_.ptr()) {
      return std::nullopt;
    }
    py::object rate = optimizer.attr(names().learning_rate);
    if (!PyFloat_Check(rate.ptr())) {
      if (!py::getattr(py::type::handle_of(rate), names().call).is(scheduler_call_))
        return std::nullopt;
      const py::object own = rate.attr("__dict__");
      if (!own.contains(names().last_lr)) return std::nullopt;
      rate = own[names().last_lr];
    }
    return PyFloat_Check(rate.ptr()) ? std::optional(PyFloat_AS_DOUBLE(rate.ptr())) : std::nullopt;
  }

  // False if the entry needs more than the op: new state, master weights or a regularizer.
  bool enlist(py::handle entry, std::vector<Batch>& batches) const {
    const auto parameter = entry.attr(names().parameter).cast<Tensor>();
    if (!autograd::requires_grad(parameter)) return true;
    Tensor grad = autograd::grad(parameter);
    if (!grad.defined()) return true;
    const auto is_like_parameter = [&](const Tensor& tensor) {
      return tensor.dtype() == parameter.dtype() && tensor.device() == parameter.device();
    };
    const py::list state = entry.attr(names().state);
    if (compute_dtype(parameter.dtype()) != parameter.dtype() || !is_like_parameter(grad) ||
        kFirstState + state.size() != list_count_ ||
        !py::getattr(entry, names().regularizer).is_none()) {
      return false;
    }
    const auto steps = entry.attr(names().steps).cast<int64_t>();
    const auto kind = entry.attr(names().kind).cast<int64_t>();
    auto batch = std::ranges::find_if(batches, [&](const Batch& other) {
      return other.steps == steps && other.kind == kind && is_like_parameter(other.lists[0][0]);
    });
    if (batch == batches.end()) {
      batch =
          batches.insert(batch, {steps, kind, std::vector<std::vector<Tensor>>(list_count_), {}});
    }
    if (batch->entries.empty()) {
      batch->entries.reserve(kUsualCount);
      for (std::vector<Tensor>& list : batch->lists) list.reserve(kUsualCount);
    }
    batch->entries.push_back(py::reinterpret_borrow<py::object>(entry));
    batch->lists[0].push_back(parameter);
    batch->lists[1].push_back(std::move(grad));
    for (size_t i = 0; i < state.size(); ++i) {
      batch->lists[kFirstState + i].push_back(state[i].cast<Tensor>());
      if (!is_like_parameter(batch->lists[kFirstState + i].back())) return false;
    }
    return true;
  }

  void update(Batch& batch, double rate) const {
    const py::handle first = batch.entries[0];
    const py::int_ step(batch.steps + 1);
    std::vector<Value> arguments;
    arguments.reserve(op_.arguments.size());
    for (std::vector<Tensor>& list : batch.lists) arguments.emplace_back(std::move(list));
    size_t next_setting = 0;
    for (const ArgumentInfo& argument : op_.arguments.subspan(list_count_)) {
      const std::string_view name = argument.name;
      py::object number;
      if (name == "step") {
        number = step;
      } else if (name == "learning_rate") {
        number = py::float_(rate) * first.attr(names().rate_factor);
      } else if (name == "weight_decay") {
        number = first.attr(names().weight_decay);
      } else {
        number = first.attr(names().settings)[settings_[next_setting++]];
      }
      arguments.push_back(to_value(number.ptr(), argument));
    }
    std::vector<const Value*> pointers;
    pointers.reserve(arguments.size());
    for (const Value& argument : arguments) pointers.push_back(&argument);
    op_.call(pointers.data(), std::vector<Value>(op_.outputs.size()).data());
    for (const py::object& entry : batch.entries) entry.attr(names().steps) = step;
  }

  const OpInfo& op_;
  size_t list_count_;
  py::tuple settings_;
  py::object get_lr_;
  py::object scheduler_call_;
};

py::object step_or(py::handle callback, const FusedStep& step, py::handle optimizer,
                   const py::args& values) {
  return unless_done([&] { return step.try_step(optimizer); }, callback, values);
}

void clear_grads_of(py::handle optimizer, bool set_to_zero) {
  for (const py::handle parameter : py::list(optimizer.attr(names().parameter_list))) {
    autograd::clear_grad(parameter.cast<Tensor>(), set_to_zero);
  }
}

}  // namespace

void bind_training(py::module_& module) {
  using py::arg;
  py::class_<FusedStep>(module, "FusedStep", py::is_final())
      .def(py::init<const std::string&, py::tuple, py::object, py::object>(), arg("op"),
           arg("settings"), arg("get_lr"), arg("scheduler_call"));
  module.def("backward_or", &backward_or, arg("callback"), arg("retain_graph"));
  module.def("step_or", &step_or, arg("callback"), arg("step"), arg("optimizer"));
  module.def("clear_grads_of", &clear_grads_of, arg("optimizer"), arg("set_to_zero"));
}

}  // namespace oarlock::python
