#include "python/ext/op_function.h"

#include <structmember.h>

#include "python/ext/interpreter.h"
#include "python/ext/op_call.h"

namespace oarlock::python {
namespace {

constexpr int kUnused = -1;  // In place of an argument's position, for Paddle's `name`.
using Positions = SmallVector<int, 8>;

struct OpFunction {
  PyObject_HEAD vectorcallfunc vectorcall;
  const OpInfo* op;
  Positions positional;  // For each positional parameter, the op's argument that it gives.
  PyObject* keywords;    // A dict with the same for each keyword, with None for kUnused.
  PyObject* dict;        // Holds __name__, __doc__ and the like.
};

OpFunction& function_of(PyObject* self) { return *reinterpret_cast<OpFunction*>(self); }

int to_position(PyObject* entry) {
  return entry == Py_None ? kUnused : static_cast<int>(PyLong_AsLong(entry));
}

int position_of(const OpFunction& function, PyObject* keyword) {
  PyObject* entry = PyDict_GetItem(function.keywords, keyword);
  OARLOCK_CHECK(entry, TypeError, "there is no argument '", py::handle(keyword).cast<std::string>(),
                "'; the arguments are ",
                py::repr(checked(PySequence_Tuple(function.keywords))).cast<std::string>());
  return to_position(entry);
}

// `x.reshape(2, 3)`: a last parameter `shape` may be spread out. No other list may, since Paddle
// gives `x.transpose(0, 1)` and the like another meaning.
bool has_spread_shape(const OpFunction& function, size_t given) {
  const Positions& positional = function.positional;
  if (given <= positional.size() || positional.empty() || positional.back() == kUnused)
    return false;
  const ArgumentInfo& last = function.op->arguments[positional.back()];
  return last.type == ArgumentType::INT_LIST && last.name == std::string_view("shape");
}

// `spread` keeps the tuple alive that gathers a shape.
void bind_arguments(const OpFunction& function, PyObject* const* given, size_t positional,
                    PyObject* keywords, BoundArguments& arguments, py::object& spread) {
  const size_t count = function.positional.size();
  size_t plain = positional;
  if (has_spread_shape(function, positional)) {
    plain = count - 1;
    spread = py::tuple(positional - plain);
    for (size_t i = plain; i < positional; ++i) {
      PyTuple_SET_ITEM(spread.ptr(), i - plain, Py_NewRef(given[i]));
    }
    arguments[function.positional.back()] = spread.ptr();
  }
  OARLOCK_CHECK(plain <= count, TypeError, "expected at most ", count,
                " positional arguments, got ", positional);
  for (size_t i = 0; i < plain; ++i) {
    if (function.positional[i] != kUnused) {
      arguments[function.positional[i]] = given[i];
    } else {
      // Anything else was meant for an argument that is not there.
      OARLOCK_CHECK(given[i] == Py_None || PyUnicode_Check(given[i]), TypeError,
                    "'name' must be a str or None, got ", Py_TYPE(given[i])->tp_name);
    }
  }
  for (Py_ssize_t i = 0; keywords && i < PyTuple_GET_SIZE(keywords); ++i) {
    PyObject* keyword = PyTuple_GET_ITEM(keywords, i);
    const int position = position_of(function, keyword);
    if (position == kUnused) continue;
    OARLOCK_CHECK(!arguments[position], TypeError, "the argument '",
                  py::handle(keyword).cast<std::string>(), "' was given twice");
    arguments[position] = given[positional + i];
  }
}

PyObject* call(PyObject* self, PyObject* const* given, size_t flags, PyObject* keywords) {
  return guarded([&] {
    const OpFunction& function = function_of(self);
    BoundArguments arguments(function.op->arguments.size());
    py::object spread;
    try {
      bind_arguments(function, given, PyVectorcall_NARGS(flags), keywords, arguments, spread);
      return call_op(*function.op, arguments);
    } catch (Error& error) {
      // The user knows the op by its name in Python, which for a sparse op lacks the family.
      const std::string_view key = function.op->name;
      const auto shown = py::handle(self).attr("__name__").cast<std::string>();
      error.name_op(key.find("sparse.") == key.npos ? shown : key);
      throw;
    }
  });
}

int checked_position(const OpInfo& op, PyObject* entry) {
  const int position = entry == Py_None ? kUnused : py::handle(entry).cast<int>();
  OARLOCK_CHECK(position >= kUnused && position < std::ssize(op.arguments), ValueError,
                "the binding of '", op.name,
                "' was generated from another definition than its library");
  return position;
}

PyObject* create(PyTypeObject* type, PyObject* arguments, PyObject*) {
  return guarded([&]() -> PyObject* {
    const char* key;
    PyObject *module, *qualname, *name, *positional, *keywords, *signature, *doc;
    if (!PyArg_ParseTuple(arguments, "sUUUO!O!UU", &key, &module, &qualname, &name, &PyTuple_Type,
                          &positional, &PyDict_Type, &keywords, &signature, &doc)) {
      return nullptr;
    }
    const OpInfo& op = op_named(OpTable::RECORDING, key);
    Positions positions;
    for (py::handle entry : py::handle(positional)) {
      positions.push_back(checked_position(op, entry.ptr()));
    }
    for (const auto entry : py::reinterpret_borrow<py::dict>(keywords)) {
      checked_position(op, entry.second.ptr());
    }
    py::object self = checked(type->tp_alloc(type, 0));
    OpFunction& function = function_of(self.ptr());
    function.vectorcall = &call;
    function.op = &op;
    new (&function.positional) Positions(std::move(positions));
    function.keywords = Py_NewRef(keywords);
    self.attr("__module__") = py::handle(module);
    self.attr("__name__") = py::handle(name);
    self.attr("__qualname__") = py::handle(qualname);
    self.attr("__text_signature__") = py::handle(signature);
    self.attr("__doc__") = py::handle(doc);
    return self.release().ptr();
  });
}

void deallocate_function(PyObject* self) {
  PyTypeObject* type = Py_TYPE(self);
  function_of(self).positional.~Positions();
  Py_XDECREF(function_of(self).keywords);
  Py_XDECREF(function_of(self).dict);
  type->tp_free(self);
  Py_DECREF(type);
}

PyObject* bind_to_instance(PyObject* self, PyObject* instance, PyObject*) {
  return instance && instance != Py_None ? PyMethod_New(self, instance) : Py_NewRef(self);
}

PyObject* describe(PyObject* self) {
  return PyUnicode_FromFormat("<op %s>", function_of(self).op->name);
}

// A name tells pickle and copy to treat it as a global, as they do a function.
PyObject* reduce(PyObject* self, PyObject*) { return PyObject_GetAttrString(self, "__qualname__"); }

PyMemberDef members[] = {
    {"__vectorcalloffset__", T_PYSSIZET, offsetof(OpFunction, vectorcall), READONLY, nullptr},
    {"__dictoffset__", T_PYSSIZET, offsetof(OpFunction, dict), READONLY, nullptr},
    {},
};
PyMethodDef function_methods[] = {{"__reduce__", &reduce, METH_NOARGS, nullptr}, {}};

}  // namespace

void add_op_function(py::module_& module) {
  PyType_Slot slots[] = {
      slot(Py_tp_new, &create),
      slot(Py_tp_dealloc, &deallocate_function),
      slot(Py_tp_call, &PyVectorcall_Call),
      slot(Py_tp_descr_get, &bind_to_instance),
      slot(Py_tp_repr, &describe),
      slot(Py_tp_members, members),
      slot(Py_tp_methods, function_methods),
      {},
  };
  PyType_Spec spec = {"oarlock._C.Op", sizeof(OpFunction), 0,
                      Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_VECTORCALL |
                          Py_TPFLAGS_METHOD_DESCRIPTOR | Py_TPFLAGS_IMMUTABLETYPE,
                      slots};
  module.attr("Op") = checked(PyType_FromSpec(&spec));
}

}  // namespace oarlock::python
