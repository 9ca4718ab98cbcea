#include "python/ext/precision.h"

#include <pybind11/native_enum.h>

#include <algorithm>
#include <deque>
#include <unordered_map>
#include <utility>

#include "cc/core/dispatch.h"
#include "python/ext/casters.h"

namespace oarlock::python {
namespace {

struct AutoCast {
  explicit AutoCast(py::handle given)
      : rules(py::reinterpret_borrow<py::object>(given)),
        half(given.attr("dtype").cast<DType>()),
        keeps_float32(given.attr("keeps_float32").cast<bool>()),
        otherwise(given.attr("otherwise").cast<AmpPolicy>()) {
    for (const py::handle name : given.attr("half_ops")) choose(name, AmpPolicy::HALF);
    for (const py::handle name : given.attr("float32_ops")) choose(name, AmpPolicy::FLOAT32);
  }

  void choose(py::handle name, AmpPolicy policy) {
    chosen[&op_named(OpTable::RECORDING, name.cast<std::string>())] = policy;
  }

  AmpPolicy policy_of(const OpInfo& op) const {
    if (const auto found = chosen.find(&op); found != chosen.end()) return found->second;
    const bool is_open =
        op.amp == AmpPolicy::FLOAT32 ? !keeps_float32 : op.amp == AmpPolicy::WIDEST;
    return is_open ? otherwise : op.amp;
  }

  py::object rules;
  DType half;
  bool keeps_float32;
  AmpPolicy otherwise;
  std::unordered_map<const OpInfo*, AmpPolicy> chosen;
};

// Each distinct set of rules that has been entered. Its number is its position plus one.
auto& auto_casts = *new std::deque<AutoCast>;
constinit thread_local int32_t thread_auto_cast = 0;
constinit DType process_dtype = DType::FLOAT32;

struct AutoCastSetting final : Setting {
  AutoCastSetting() : Setting(Home::kThread) {}
  int64_t read() const noexcept override { return thread_auto_cast; }
  void restore(int64_t value) noexcept override {
    count_diversion(std::exchange(thread_auto_cast, value) != 0, value != 0);
  }
};

bool holds_tensors(const ArgumentInfo& argument) {
  return argument.type == ArgumentType::TENSOR || argument.type == ArgumentType::TENSOR_LIST;
}

// The dtype in which the op is to run, or UNDEFINED to leave the call alone.
DType dtype_to_run_in(const AutoCast& auto_cast, const OpInfo& op, const BoundArguments& given) {
  const AmpPolicy policy = auto_cast.policy_of(op);
  const auto writes = [](const OutputInfo& output) { return output.writes >= 0; };
  if (policy == AmpPolicy::KEEP || std::ranges::any_of(op.outputs, writes)) return DType::UNDEFINED;

  DType widest = DType::UNDEFINED;
  bool is_exempt = false;
  SmallVector<DTypeSet, 4> limits;
  for (size_t i = 0; i < given.size(); ++i) {
    const ArgumentInfo& argument = op.arguments[i];
    if (!holds_tensors(argument)) continue;
    for_each_tensor(given[i], [&](const Tensor& tensor) {
      const DType dtype = tensor.dtype();
      is_exempt |= tensor.is_sparse() || dtype == DType::FLOAT64;
      if (!is_castable(dtype) || argument.amp_wide) return;
      widest = widest == DType::UNDEFINED || widest == dtype ? dtype : DType::FLOAT32;
      if (argument.dtypes.contains(DType::FLOAT32)) limits.push_back(argument.dtypes);
    });
  }
  if (is_exempt || widest == DType::UNDEFINED) return DType::UNDEFINED;
  if (policy == AmpPolicy::FLOAT32) return DType::FLOAT32;
  const DType wanted = policy == AmpPolicy::HALF ? auto_cast.half : widest;
  const auto allows = [&](const DTypeSet& limit) { return limit.contains(wanted); };
  return std::ranges::all_of(limits, allows) ? wanted : DType::FLOAT32;
}

Retypings casts(const AutoCast& auto_cast, const OpInfo& op, const BoundArguments& given) {
  Retypings found;
  const DType common = dtype_to_run_in(auto_cast, op, given);
  for (size_t i = 0; common != DType::UNDEFINED && i < given.size(); ++i) {
    if (!holds_tensors(op.arguments[i])) continue;
    const DType wanted = op.arguments[i].amp_wide ? DType::FLOAT32 : common;
    bool differs = false;
    for_each_tensor(given[i], [&](const Tensor& tensor) {
      differs |= tensor.dtype() != common && needs_cast(tensor.dtype(), wanted);
    });
    if (differs) found.push_back({i, wanted});
  }
  return found;
}

// A factory takes no tensor, and a dtype that may be left out. Where its shape rule would then
// choose float32, the default dtype applies.
Retypings defaults(const OpInfo& op, const BoundArguments& given) {
  const auto chooser = std::ranges::find(op.arguments, ArgumentType::DTYPE, &ArgumentInfo::type);
  if (chooser == op.arguments.end()) return {};
  const size_t position = chooser - op.arguments.begin();
  if (given[position] && given[position] != Py_None) return {};
  for (size_t i = 0; i < given.size(); ++i) {
    bool has_tensor = false;
    for_each_tensor(given[i], [&](const Tensor&) { has_tensor = true; });
    if (has_tensor && holds_tensors(op.arguments[i])) return {};
  }
  const ShapeOnlyGuard shape_only;
  try {
    const py::object made = checked(run_op(op, given));
    if (!is_tensor(made.ptr()) || tensor_of(made.ptr()).dtype() != DType::FLOAT32) return {};
  } catch (const Error&) {
    // It may be the fault of float32. If not, the call itself reports it.
  }
  return {{position, process_dtype}};
}

py::dict retypings_by_name(std::string_view name, const py::tuple& given) {
  const OpInfo& op = op_named(OpTable::RECORDING, name);
  BoundArguments arguments(op.arguments.size());
  for (size_t i = 0; i < std::min(given.size(), arguments.size()); ++i) {
    arguments[i] = given[i].ptr();
  }
  py::dict found;
  for (const auto& [position, dtype] : retypings(op, arguments)) found[py::int_(position)] = dtype;
  return found;
}

void set_default_dtype(DType dtype) {
  count_diversion(std::exchange(process_dtype, dtype) != DType::FLOAT32, dtype != DType::FLOAT32);
}

}  // namespace

Retypings retypings(const OpInfo& op, const BoundArguments& arguments) {
  if (process_dtype != DType::FLOAT32) {
    if (Retypings found = defaults(op, arguments); !found.empty()) return found;
  }
  return thread_auto_cast ? casts(auto_casts[thread_auto_cast - 1], op, arguments) : Retypings();
}

Changes auto_cast_changes(PyObject* rules) {
  static auto& setting = *new AutoCastSetting;
  static const py::handle numbers = py::dict().release();
  if (rules == Py_None) return {{&setting, 0}};
  if (PyObject* known = PyDict_GetItem(numbers.ptr(), rules))
    return {{&setting, PyLong_AsLong(known)}};
  auto_casts.push_back(AutoCast(rules));
  const int64_t number = std::ssize(auto_casts);
  numbers[rules] = number;
  return {{&setting, number}};
}

int64_t precision_code() {
  return int64_t{thread_auto_cast} << 8 | static_cast<uint8_t>(process_dtype);
}

void bind_precision(py::module_& module) {
  using py::arg;
  py::native_enum<AmpPolicy>(module, "Policy", "enum.Enum")
      .value("WIDEST", AmpPolicy::WIDEST)
      .value("HALF", AmpPolicy::HALF)
      .value("FLOAT32", AmpPolicy::FLOAT32)
      .finalize();
  module.def(
      "auto_cast_rules",
      []() -> py::object {
        return thread_auto_cast ? auto_casts[thread_auto_cast - 1].rules : py::none();
      },
      py::call_guard<FollowsTask>());
  module.def(
      "set_auto_cast_rules",
      [](py::handle rules) {
        for (const auto& [setting, value] : auto_cast_changes(rules.ptr())) setting->restore(value);
      },
      arg("rules"), py::call_guard<FollowsTask>());
  module.def("default_dtype", [] { return process_dtype; });
  module.def("set_default_dtype", &set_default_dtype, arg("dtype"));
  module.def("retypings", &retypings_by_name, arg("name"), arg("arguments"),
             py::call_guard<FollowsTask>());
}

}  // namespace oarlock::python
