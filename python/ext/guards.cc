// `_C.guards`: the base of Python's guards.
//
// Python handles Ctrl-C on entering any function that is written in Python, so such an `__exit__`
// can be interrupted before its first line. These cannot.

#include <vector>

#include "cc/core/errors.h"
#include "python/ext/interpreter.h"
#include "python/ext/settings.h"

namespace oarlock::python {
namespace {

// An object that holds a C++ value. Subclasses in Python add their fields after it.
template <class State>
struct Holding {
  PyObject_HEAD State state;

  static State& of(PyObject* self) { return reinterpret_cast<Holding*>(self)->state; }

  static PyObject* create(PyTypeObject* type, PyObject* = nullptr, PyObject* = nullptr) {
    PyObject* self = type->tp_alloc(type, 0);
    if (self) std::construct_at(&of(self));
    return self;
  }

  static void deallocate(PyObject* self) {
    PyTypeObject* type = Py_TYPE(self);
    if (PyType_IS_GC(type)) PyObject_GC_UnTrack(self);
    std::destroy_at(&of(self));
    type->tp_free(self);
    Py_DECREF(type);
  }
};

template <class Function>
PyCFunction as_method(Function* function) {
  return reinterpret_cast<PyCFunction>(reinterpret_cast<void (*)()>(function));
}

// What one class of guard sets.
struct SwitchState {
  ChangesFor changes_for;
  void (*check)(PyObject*) = nullptr;
  Setting* flag = nullptr;
};
using Switch = Holding<SwitchState>;

constinit PyTypeObject* switch_type = nullptr;
constinit PyTypeObject* guard_type = nullptr;
constinit PyTypeObject* steps_type = nullptr;

py::object new_switch(SwitchState state) {
  py::object self = checked(Switch::create(switch_type));
  Switch::of(self.ptr()) = std::move(state);
  return self;
}

PyObject* set_switch(PyObject* self, PyObject* argument) {
  return guarded([&] {
    for (const Change& change : Switch::of(self).changes_for(argument)) assign(change);
    Py_RETURN_NONE;
  });
}

PyObject* is_on(PyObject* self, PyObject*) {
  return guarded([&] {
    Setting* flag = Switch::of(self).flag;
    OARLOCK_CHECK(flag, TypeError, "this switch is not a flag");
    return PyBool_FromLong(value_of(*flag));
  });
}

PyMethodDef switch_methods[] = {
    {"set", &set_switch, METH_O,
     "set($self, value, /)\n--\n\nChanges the innermost block, or the default outside any."},
    {"is_on", &is_on, METH_NOARGS, "is_on($self, /)\n--\n\nReads a flag."},
    {},
};

// The generator or coroutine whose code is running, or null. It is only compared.
const void* running_generator() {
  PyFrameObject* frame = PyEval_GetFrame();
  return py::reinterpret_steal<py::object>(frame ? PyFrame_GetGenerator(frame) : nullptr).ptr();
}

struct Entry {
  OpenBlock block;
  // It tells apart the blocks of a guard that is shared. The first is known by elimination, so a
  // guard that is used once never pays for the look-up.
  std::optional<const void*> generator;
};

struct GuardState {
  ~GuardState() {
    // An interrupt that drops the guard has come between its change and its with statement.
    if (!PyErr_Occurred() || !PyErr_ExceptionMatches(PyExc_KeyboardInterrupt)) return;
    const py::error_scope interrupt;
    for (Entry& entry : entries) entry.block.end();
    if (!guarded(false, [&] { return take_back(); })) PyErr_Clear();
  }

  bool take_back() {
    for (const Change& change : replaced) assign(change);
    replaced.clear();
    return true;
  }

  // The block that a call of `__exit__` from here means.
  Entry* entry_to_leave() {
    if (entries.size() == 1) return entries.begin();
    const void* generator = running_generator();
    const auto latest = [&](const auto& fits) {
      for (Entry* entry = entries.end(); entry != entries.begin();) {
        if (fits(*--entry)) return entry;
      }
      return entries.end();
    };
    const auto is_its_own = [&](const Entry& entry) {
      return generator && entry.generator == generator;
    };
    const auto may_be_its = [&](const Entry& entry) {
      return entry.generator.value_or(generator) == generator;
    };
    const auto is_here = [&](const Entry& entry) { return entry.block.is_here(); };
    auto found = latest(is_its_own);
    if (found == entries.end())
      found = latest([&](auto& e) { return may_be_its(e) && is_here(e); });
    if (found == entries.end()) found = latest(may_be_its);
    if (found == entries.end()) found = latest(is_here);
    return found == entries.end() ? std::prev(entries.end()) : found;
  }

  py::object value;
  SmallVector<Entry, 1> entries;
  Changes replaced;  // What `_set_at_once` replaced, until the guard is used as a guard.
};
using Guard = Holding<GuardState>;

Changes changes_of(PyObject* guard) {
  static const py::handle name = PyUnicode_InternFromString("_switch");
  const py::object found = py::getattr(guard, name);
  const py::object value = Guard::of(guard).value;
  OARLOCK_CHECK(Py_TYPE(found.ptr()) == switch_type && value, TypeError, Py_TYPE(guard)->tp_name,
                " has not been initialised");
  return Switch::of(found.ptr()).changes_for(value.ptr());
}

int initialise_guard(PyObject* self, PyObject* arguments, PyObject* keywords) {
  return guarded(-1, [&] {
    OARLOCK_CHECK(PyTuple_GET_SIZE(arguments) == 1 && (!keywords || !PyDict_GET_SIZE(keywords)),
                  TypeError, Py_TYPE(self)->tp_name, " takes one argument");
    Guard::of(self).value = py::reinterpret_borrow<py::object>(PyTuple_GET_ITEM(arguments, 0));
    return 0;
  });
}

// A class whose `__init__` only checks its argument and keeps it. Calling that costs as much as the
// block does, so an argument of the usual type is kept without it. Subclasses do not inherit this.
struct Shortcut {
  PyObject* guard_class;
  PyObject* usual_type;
  void (*check)(PyObject*);
};

std::vector<Shortcut>& shortcuts() {
  static auto& all = *new std::vector<Shortcut>;
  return all;
}

PyObject* construct(PyObject* cls, PyObject* const* given, size_t flags, PyObject* keywords) {
  return guarded([&] {
    const Shortcut* shortcut = shortcuts().data();
    while (shortcut->guard_class != cls) ++shortcut;
    const Py_ssize_t count = PyVectorcall_NARGS(flags);
    if (count == 1 && !keywords && py::type::handle_of(given[0]).ptr() == shortcut->usual_type) {
      if (shortcut->check) shortcut->check(given[0]);
      PyObject* self = Guard::create(reinterpret_cast<PyTypeObject*>(cls));
      if (self) Guard::of(self).value = py::reinterpret_borrow<py::object>(given[0]);
      return self;
    }
    py::tuple positional(count);
    py::dict named;
    for (Py_ssize_t i = 0; i < count; ++i) positional[i] = py::handle(given[i]);
    for (Py_ssize_t i = 0; keywords && i < PyTuple_GET_SIZE(keywords); ++i) {
      named[PyTuple_GET_ITEM(keywords, i)] = py::handle(given[count + i]);
    }
    return PyType_Type.tp_call(cls, positional.ptr(), named.ptr());
  });
}

void add_shortcut(const py::type& cls, const py::type& usual_type) {
  auto* type = reinterpret_cast<PyTypeObject*>(cls.ptr());
  const py::object found = cls.attr("_switch");
  OARLOCK_CHECK(PyType_IsSubtype(type, guard_type) && Py_TYPE(found.ptr()) == switch_type,
                TypeError, "expected a class of guard");
  shortcuts().push_back(
      {cls.inc_ref().ptr(), usual_type.inc_ref().ptr(), Switch::of(found.ptr()).check});
  type->tp_vectorcall = &construct;
}

PyObject* enter(PyObject* self, PyObject*) {
  return guarded([&] {
    GuardState& guard = Guard::of(self);
    guard.take_back();
    std::optional<const void*> generator;
    if (!guard.entries.empty()) generator = running_generator();
    OpenBlock block(changes_of(self));
    guard.entries.emplace_back(std::move(block), generator);
    Py_RETURN_NONE;
  });
}

PyObject* leave(PyObject* self, PyObject* const* exception, Py_ssize_t count) {
  return guarded([&] {
    GuardState& guard = Guard::of(self);
    if (guard.entries.size() > 1) running_generator();  // Its first call may run the collector.
    OARLOCK_CHECK(!guard.entries.empty(), Error, Py_TYPE(self)->tp_name,
                  " was left more often than entered");
    const auto entry = guard.entry_to_leave();
    OpenBlock block = std::move(entry->block);
    guard.entries.erase(entry);
    if (count > 0 && exception[0] == PyExc_GeneratorExit) {
      block.end();
    } else {
      block.leave();
    }
    Py_RETURN_NONE;
  });
}

PyObject* set_at_once(PyObject* self, PyObject*) {
  return guarded([&] {
    for (const Change& change : changes_of(self)) {
      const int64_t previous = value_of(*change.setting);
      assign(change);
      Guard::of(self).replaced.push_back({change.setting, previous});
    }
    Py_RETURN_NONE;
  });
}

PyObject* take_back(PyObject* self, PyObject*) {
  return guarded([&] {
    Guard::of(self).take_back();
    Py_RETURN_NONE;
  });
}

int traverse_guard(PyObject* self, visitproc visit, void* arg) {
  Py_VISIT(Py_TYPE(self));
  Py_VISIT(Guard::of(self).value.ptr());
  for (const Entry& entry : Guard::of(self).entries) Py_VISIT(entry.block.token());
  return 0;
}

// One run of a generator or a coroutine. It is entered for each step.
struct StepsState {
  py::object guard;
  std::optional<SteppedBlock> block;
  bool is_running = false;
};
using Steps = Holding<StepsState>;

PyObject* new_steps(PyObject* self, PyObject*) {
  PyObject* steps = Steps::create(steps_type);
  if (steps) Steps::of(steps).guard = py::reinterpret_borrow<py::object>(self);
  return steps;
}

PyObject* begin_step(PyObject* self, PyObject*) {
  return guarded([&] {
    StepsState& steps = Steps::of(self);
    OARLOCK_CHECK(!steps.is_running, Error, "a step has already begun");
    if (steps.block) {
      steps.block->resume();
    } else {
      steps.block.emplace(changes_of(steps.guard.ptr()));
    }
    steps.is_running = true;
    Py_RETURN_NONE;
  });
}

PyObject* end_step(PyObject* self, PyObject* const*, Py_ssize_t) {
  return guarded([&] {
    StepsState& steps = Steps::of(self);
    OARLOCK_CHECK(std::exchange(steps.is_running, false), Error, "no step has begun");
    steps.block->suspend();
    Py_RETURN_NONE;
  });
}

constexpr const char* kEnterDoc = "__enter__(self)\n--\n\nBegins a block.";
constexpr const char* kExitDoc = "__exit__(self, *exception)\n--\n\nEnds a block.";

PyMethodDef guard_methods[] = {
    {"__enter__", &enter, METH_NOARGS, kEnterDoc},
    {"__exit__", as_method(&leave), METH_FASTCALL, kExitDoc},
    {"_set_at_once", &set_at_once, METH_NOARGS,
     "_set_at_once($self, /)\n--\n\nActs as a setter, which entering the guard takes back."},
    {"_take_back", &take_back, METH_NOARGS, "_take_back($self, /)\n--\n\nUndoes _set_at_once."},
    {"_steps", &new_steps, METH_NOARGS,
     "_steps($self, /)\n--\n\nA context manager for the steps of one generator or coroutine."},
    {},
};
PyMethodDef steps_methods[] = {
    {"__enter__", &begin_step, METH_NOARGS, kEnterDoc},
    {"__exit__", as_method(&end_step), METH_FASTCALL, kExitDoc},
    {},
};

PyObject* get_value(PyObject* self, void*) {
  const py::object& value = Guard::of(self).value;
  return Py_NewRef(value ? value.ptr() : Py_None);
}

int set_value(PyObject* self, PyObject* value, void*) {
  Guard::of(self).value = py::reinterpret_borrow<py::object>(value);
  return 0;
}

PyGetSetDef guard_properties[] = {{"_value", &get_value, &set_value, nullptr, nullptr}, {}};

template <class Object>
PyTypeObject* add_type(py::module_& module, const char* name, unsigned flags,
                       std::vector<PyType_Slot> slots) {
  slots.insert(slots.end(), {slot(Py_tp_dealloc, &Object::deallocate), {}});
  PyType_Spec spec = {name, sizeof(Object), 0, flags, slots.data()};
  py::object type = checked(PyType_FromSpec(&spec));
  module.attr(type.attr("__name__")) = type;
  return reinterpret_cast<PyTypeObject*>(type.release().ptr());
}

}  // namespace

void bind_guards(py::module_& module) {
  set_up_blocks();
  constexpr unsigned kInternal = Py_TPFLAGS_DISALLOW_INSTANTIATION | Py_TPFLAGS_IMMUTABLETYPE;
  switch_type = add_type<Switch>(module, "oarlock._C.guards.Switch", kInternal,
                                 {slot(Py_tp_methods, switch_methods)});
  steps_type = add_type<Steps>(module, "oarlock._C.guards.Steps", kInternal,
                               {slot(Py_tp_methods, steps_methods)});
  guard_type =
      add_type<Guard>(module, "oarlock._C.guards.GuardBase",
                      Py_TPFLAGS_BASETYPE | Py_TPFLAGS_HAVE_GC | Py_TPFLAGS_IMMUTABLETYPE,
                      {slot(Py_tp_new, &Guard::create), slot(Py_tp_init, &initialise_guard),
                       slot(Py_tp_traverse, &traverse_guard), slot(Py_tp_methods, guard_methods),
                       slot(Py_tp_getset, guard_properties)});

  for (const auto& [name, changes_for, check] : thread_switches()) {
    module.attr(name) = new_switch({changes_for, check});
  }
  module.def(
      "flag",
      [](bool on) {
        Setting* flag = &new_flag(on);
        return new_switch(
            {[flag](PyObject* value) { return flag_changes(*flag, value); }, nullptr, flag});
      },
      py::arg("on"));
  module.def("receiver_serial", [] { return value_of(receiver_setting()); });
  module.def("add_shortcut", &add_shortcut, py::arg("cls"), py::arg("usual_type"));
  module.def("npu_index", &npu_index, py::arg("device"));
}

}  // namespace oarlock::python
