#include "python/ext/settings.h"

#include <array>

#include "cc/autograd/variable.h"
#include "cc/npu/functions.h"
#include "cc/npu/stream.h"
#include "python/ext/arguments.h"
#include "python/ext/precision.h"
#include "python/ext/tape_watch.h"

namespace oarlock::python {
namespace {

struct ThreadSetting : Setting {
  ThreadSetting() : Setting(Home::kThread) {}
};

struct Gradients final : ThreadSetting {
  int64_t read() const noexcept override { return autograd::grad_enabled(); }
  void restore(int64_t value) noexcept override { autograd::set_grad_enabled(value); }
};

struct DefaultDevice final : ThreadSetting {
  static constexpr int64_t kIndices = DeviceIndex::kMax + 1;

  static int64_t number_of(Device device) {
    return static_cast<int64_t>(device.type()) * kIndices + device.index();
  }
  int64_t read() const noexcept override { return number_of(default_device()); }
  // It cannot throw, since the device was checked before it became a number.
  void restore(int64_t value) noexcept override {
    set_default_device(Device(static_cast<DeviceType>(value / kIndices), value % kIndices));
  }
};

struct CurrentNpu final : ThreadSetting {
  int64_t read() const noexcept override { return npu::current_device(); }
  void restore(int64_t value) noexcept override { npu::restore_device(value); }
  void choose(int64_t value) override { npu::exchange_device(value); }
};

struct CurrentStream final : ThreadSetting {
  int64_t read() const noexcept override { return npu::current_stream(device).id(); }
  void restore(int64_t value) noexcept override {
    set_current_stream(npu::NPUStream({npu::device(device), value}));
  }

  DeviceIndex device;
};

struct Flag final : Setting {
  explicit Flag(bool on) : Setting(Home::kProcess), on(on) {}
  int64_t read() const noexcept override { return on; }
  void restore(int64_t value) noexcept override { on = value; }

  bool on;
};

// The serial of the function that `jit.on_emit` was given, or 0. Python finds the function by it.
struct Receiver final : Setting {
  Receiver() : Setting(Home::kProcess) {}
  int64_t read() const noexcept override { return serial; }
  void restore(int64_t value) noexcept override { serial = value; }

  int64_t serial = 0;
};

// Never destroyed: a thread may still be inside a block while the process exits.
template <class T>
T& lasting() {
  static T& instance = *new T;
  return instance;
}

Changes gradient_changes(PyObject* argument) { return flag_changes(gradient_setting(), argument); }

Device named_device(PyObject* argument) {
  if (!PyUnicode_CheckExact(argument)) return to_device(argument, "place");
  // A guard asks twice, and a loop asks about one string again and again.
  static constinit PyObject* last_name = nullptr;
  static Device last_device;
  if (argument != last_name) {
    last_device = Device::parse(py::handle(argument).cast<std::string_view>());
    Py_XSETREF(last_name, Py_NewRef(argument));
  }
  return last_device;
}

Changes default_device_changes(PyObject* argument) {
  const Device device = resolve_device(named_device(argument));
  return {{&lasting<DefaultDevice>(), DefaultDevice::number_of(device)}};
}

Changes npu_changes(PyObject* argument) {
  if (argument == Py_None) return {};
  return {{&lasting<CurrentNpu>(), npu_index(argument)}};
}

Changes stream_changes(PyObject* argument) {
  if (argument == Py_None) return {};
  static const py::handle index = PyUnicode_InternFromString("_index");
  static const py::handle id = PyUnicode_InternFromString("_id");
  const auto field = [&](py::handle name) {
    const int64_t value = PyLong_AsLongLong(py::getattr(argument, name).ptr());
    if (value == -1 && PyErr_Occurred()) throw py::error_already_set();
    return value;
  };
  const npu::NPUStream stream({npu::device(field(index)), field(id)});
  CurrentStream& setting =
      lasting<std::array<CurrentStream, npu::kMaxDevices>>()[stream.device_index()];
  setting.device = stream.device_index();
  return {{&lasting<CurrentNpu>(), setting.device}, {&setting, stream.id()}};
}

Changes receiver_changes(PyObject* argument) {
  return {{&receiver_setting(), py::getattr(argument, "serial").cast<int64_t>()}};
}

DeviceIndex unchecked_npu_index(py::handle device) {
  if (device.is_none()) return npu::current_device();
  if (PyIndex_Check(device.ptr()) && !PyBool_Check(device.ptr())) {
    const py::object number = checked(PyNumber_Index(device.ptr()));
    int overflow = 0;
    const int64_t index = PyLong_AsLongLongAndOverflow(number.ptr(), &overflow);
    OARLOCK_CHECK(!overflow, IndexError, "device index ", std::string(py::str(number)),
                  " is out of range");
    return index;
  }
  OARLOCK_CHECK(PyUnicode_Check(device.ptr()) || py::isinstance(device, python_types.place),
                TypeError, "a device is an index, a name such as 'npu:0' or a Place, got ",
                std::string(py::repr(device)));
  return npu::index_of(named_device(device.ptr()));
}

}  // namespace

std::span<const NamedSwitch> thread_switches() {
  static const auto& switches = *new std::vector<NamedSwitch>{
      {"GRADIENTS", &gradient_changes},
      {"DEFAULT_DEVICE", &default_device_changes, [](PyObject* name) { named_device(name); }},
      {"NPU", &npu_changes},
      {"STREAM", &stream_changes},
      {"AUTO_CAST", &auto_cast_changes},
      {"SAVED_TENSORS", &saved_hooks_changes},
      {"RECEIVER", &receiver_changes},
  };
  return switches;
}

Setting& gradient_setting() { return lasting<Gradients>(); }

Setting& receiver_setting() { return lasting<Receiver>(); }

Setting& new_flag(bool on) { return *new Flag(on); }

Changes flag_changes(Setting& flag, PyObject* argument) {
  OARLOCK_CHECK(PyBool_Check(argument), TypeError, "expected True or False, got ",
                Py_TYPE(argument)->tp_name);
  return {{&flag, argument == Py_True}};
}

int npu_index(py::handle device) {
  follow_task();
  const DeviceIndex index = unchecked_npu_index(device);
  npu::check_device(index);
  return index;
}

}  // namespace oarlock::python
