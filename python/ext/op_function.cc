#include "python/ext/op_function.h"

#include <structmember.h>

#include "python/ext/interpreter.h"
#include "python/ext/op_call.h"

namespace oarlock::python {
namespace {

struct OpFunction {
  PyObject_HEAD vectorcallfunc vectorcall;
  const OpInfo* op;
  PyObject* parameters;  // The op's arguments as Python names them, then perhaps "name".
  PyObject* dict;        // Holds __name__, __doc__ and the like.
};

OpFunction& function_of(PyObject* self) { return *reinterpret_cast<OpFunction*>(self); }

size_t position_of(const OpFunction& function, PyObject* keyword) {
  const Py_ssize_t count = PyTuple_GET_SIZE(function.parameters);
  for (Py_ssize_t i = 0; i < count; ++i) {
    if (PyTuple_GET_ITEM(function.parameters, i) == keyword) return i;  // Both are interned.
  }
  for (Py_ssize_t i = 0; i < count; ++i) {
    if (PyUnicode_Compare(PyTuple_GET_ITEM(function.parameters, i), keyword) == 0) return i;
  }
  OARLOCK_THROW(TypeError, function.op->name, ": there is no argument '",
                py::handle(keyword).cast<std::string>(), "'; the arguments are ",
                py::repr(function.parameters).cast<std::string>());
}

// `x.reshape(2, 3)`: a last argument `shape` may be spread out. No other list may, since Paddle
// gives `x.transpose(0, 1)` and the like another meaning.
bool has_spread_shape(const OpInfo& op, size_t positional) {
  const size_t count = op.arguments.size();
  return count > 0 && positional > count && op.arguments.back().type == ArgumentType::INT_LIST &&
         op.arguments.back().name == std::string_view("shape");
}

PyObject* call(PyObject* self, PyObject* const* given, size_t flags, PyObject* keywords) {
  return guarded([&] {
    const OpFunction& function = function_of(self);
    const size_t positional = PyVectorcall_NARGS(flags);
    BoundArguments arguments(PyTuple_GET_SIZE(function.parameters));
    const size_t count = function.op->arguments.size();
    py::object spread;
    size_t plain = positional;
    if (has_spread_shape(*function.op, positional)) {
      plain = count - 1;
      spread = py::tuple(positional - plain);
      for (size_t i = plain; i < positional; ++i) {
        PyTuple_SET_ITEM(spread.ptr(), i - plain, Py_NewRef(given[i]));
      }
      arguments[plain] = spread.ptr();
    }
    OARLOCK_CHECK(plain <= count, TypeError, function.op->name, ": expected at most ", count,
                  " positional arguments, got ", positional);
    for (size_t i = 0; i < plain; ++i) arguments[i] = given[i];
    for (Py_ssize_t i = 0; keywords && i < PyTuple_GET_SIZE(keywords); ++i) {
      PyObject* keyword = PyTuple_GET_ITEM(keywords, i);
      PyObject*& bound = arguments[position_of(function, keyword)];
      OARLOCK_CHECK(!bound, TypeError, function.op->name, ": the argument '",
                    py::handle(keyword).cast<std::string>(), "' was given twice");
      bound = given[positional + i];
    }
    arguments.resize(count);  // Drops `name`, which is only for compatibility.
    return call_op(*function.op, arguments);
  });
}

PyObject* create(PyTypeObject* type, PyObject* arguments, PyObject*) {
  return guarded([&]() -> PyObject* {
    const char* key;
    PyObject *module, *name, *parameters, *signature, *doc;
    if (!PyArg_ParseTuple(arguments, "sUUO!UU", &key, &module, &name, &PyTuple_Type, &parameters,
                          &signature, &doc)) {
      return nullptr;
    }
    const OpInfo& op = op_named(OpTable::RECORDING, key);
    const size_t extra = PyTuple_GET_SIZE(parameters) - op.arguments.size();
    OARLOCK_CHECK(extra <= 1, ValueError, "the binding of '", key,
                  "' was generated from another definition than its library");
    for (py::handle parameter : py::handle(parameters)) {
      OARLOCK_CHECK(PyUnicode_Check(parameter.ptr()), TypeError, "a parameter must be a str");
    }
    py::object self = checked(type->tp_alloc(type, 0));
    OpFunction& function = function_of(self.ptr());
    function.vectorcall = &call;
    function.op = &op;
    function.parameters = Py_NewRef(parameters);
    self.attr("__module__") = py::handle(module);
    self.attr("__name__") = py::handle(name);
    self.attr("__qualname__") = py::handle(name);
    self.attr("__text_signature__") = py::handle(signature);
    self.attr("__doc__") = py::handle(doc);
    return self.release().ptr();
  });
}

void deallocate_function(PyObject* self) {
  PyTypeObject* type = Py_TYPE(self);
  Py_XDECREF(function_of(self).parameters);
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
