#include "python/ext/op_function.h"

#include <structmember.h>

#include <memory>

#include "python/ext/interpreter.h"
#include "python/ext/parameters.h"
#include "python/ext/straight_out.h"

namespace oarlock::python {
namespace {

struct OpFunction {
  PyObject_HEAD vectorcallfunc vectorcall;
  const OpInfo* op;
  Parameters parameters;
  SmallVector<const OpFunction*, 1> forms;  // Itself and its overloads, if it has any.
  PyObject* result_class;                   // A named tuple, or null.
  PyObject* dict;                           // Holds __name__, __doc__ and the like.
};

OpFunction& function_of(PyObject* self) { return *reinterpret_cast<OpFunction*>(self); }

PyObject* run(PyObject* called, const OpFunction& form, const BoundCall& bound) {
  if (bound.options) [[unlikely]] {
    if (PyObject* out = run_straight_into_out(*form.op, bound)) return out;
  }
  py::object result = checked(call_op(*form.op, bound.arguments));
  if (bound.options) [[unlikely]] {
    const py::tuple given = py::make_tuple(py::handle(called).attr("__name__"), result);
    const py::object apply = py::module_::import("oarlock._tensor.options").attr("with_options");
    result = checked(PyObject_Call(apply.ptr(), given.ptr(), bound.options.ptr()));
  }
  if (form.result_class && PyTuple_Check(result.ptr())) [[unlikely]] {
    result = py::handle(reinterpret_cast<PyObject*>(&PyTuple_Type))
                 .attr("__new__")(py::handle(form.result_class), result);
  }
  return result.release().ptr();
}

// If no form fits, the error comes from the first that has the call's keywords and length.
PyObject* choose_and_run(PyObject* called, const Call& call) {
  const OpFunction* nearest = nullptr;
  for (const OpFunction* form : function_of(called).forms) {
    BoundCall bound(*form->op);
    if (!form->parameters.bind(call, bound, OnMismatch::RETURN_FALSE)) continue;
    if (kinds_fit(*form->op, bound.arguments)) return run(called, *form, bound);
    if (!nearest) nearest = form;
  }
  const OpFunction& form = nearest ? *nearest : function_of(called);
  BoundCall bound(*form.op);
  form.parameters.bind(call, bound, OnMismatch::THROW);
  return run(called, form, bound);
}

PyObject* call(PyObject* self, PyObject* const* given, size_t flags, PyObject* keywords) {
  return guarded([&] {
    try {
      return choose_and_run(self,
                            {given, static_cast<size_t>(PyVectorcall_NARGS(flags)), keywords});
    } catch (Error& error) {
      // The user knows the op by its name in Python, which for a sparse op lacks the family.
      const std::string_view key = function_of(self).op->name;
      const auto shown = py::handle(self).attr("__name__").cast<std::string>();
      error.name_op(key.find("sparse.") == key.npos ? shown : key);
      throw;
    }
  });
}

PyObject* create(PyTypeObject* type, PyObject* arguments, PyObject*) {
  return guarded([&]() -> PyObject* {
    const char* key;
    PyObject *module, *qualname, *name, *positional, *spread, *keywords, *signature, *doc;
    if (!PyArg_ParseTuple(arguments, "sUUUO!OO!UU", &key, &module, &qualname, &name, &PyTuple_Type,
                          &positional, &spread, &PyDict_Type, &keywords, &signature, &doc)) {
      return nullptr;
    }
    const OpInfo& op = op_named(OpTable::RECORDING, key);
    Parameters parameters(op, positional, spread, keywords);
    py::object self = checked(type->tp_alloc(type, 0));
    OpFunction& function = function_of(self.ptr());
    function.vectorcall = &call;
    function.op = &op;
    new (&function.parameters) Parameters(std::move(parameters));
    new (&function.forms) decltype(function.forms)();
    self.attr("__module__") = py::handle(module);
    self.attr("__name__") = py::handle(name);
    self.attr("__qualname__") = py::handle(qualname);
    self.attr("__text_signature__") = py::handle(signature);
    self.attr("__doc__") = py::handle(doc);
    return self.release().ptr();
  });
}

// The overloads are kept for ever, as the ops of a library are.
PyObject* overload(PyObject* self, PyObject* others) {
  return guarded([&] {
    auto& forms = function_of(self).forms;
    if (forms.empty()) forms.push_back(&function_of(self));
    for (const py::handle other : py::handle(others)) {
      OARLOCK_CHECK(Py_TYPE(other.ptr()) == Py_TYPE(self), TypeError, "an overload must be an op");
      forms.push_back(&function_of(other.inc_ref().ptr()));
    }
    Py_RETURN_NONE;
  });
}

PyObject* return_as(PyObject* self, PyObject* result_class) {
  Py_XSETREF(function_of(self).result_class, Py_NewRef(result_class));
  Py_RETURN_NONE;
}

PyObject* all_keywords(PyObject* self, PyObject*) {
  return guarded([&] {
    py::list names(function_of(self).parameters.keywords());
    for (const OpFunction* form : function_of(self).forms) {
      for (const py::handle name : form->parameters.keywords()) names.append(name);
    }
    return PyFrozenSet_New(names.ptr());
  });
}

void deallocate_function(PyObject* self) {
  PyTypeObject* type = Py_TYPE(self);
  std::destroy_at(&function_of(self).parameters);
  std::destroy_at(&function_of(self).forms);
  Py_XDECREF(function_of(self).result_class);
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
PyMethodDef function_methods[] = {
    {"__reduce__", &reduce, METH_NOARGS, nullptr},
    {"_overload", &overload, METH_VARARGS, nullptr},
    {"_return_as", &return_as, METH_O, nullptr},
    {"_keywords", &all_keywords, METH_NOARGS, nullptr},
    {},
};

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
