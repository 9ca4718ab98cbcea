// The parameters that an op has in Python, and how a call's arguments are matched to them.
#pragma once

#include "python/ext/op_call.h"

namespace oarlock::python {

// A vectorcall: the values of the `keywords`, a tuple or null, follow the positional arguments.
struct Call {
  PyObject* const* given;
  size_t positional;
  PyObject* keywords;
};

struct BoundCall {
  explicit BoundCall(const OpInfo& op) : arguments(op.arguments.size()) {}

  BoundArguments arguments;
  py::object spread;   // Keeps alive the tuple that gathers separate sizes.
  py::object options;  // A dict of those that were given, such as `out`, or else null.
};

enum class OnMismatch : uint8_t { THROW, RETURN_FALSE };

// The target of a parameter is the position of an argument of the op, the name of a call option, or
// None for Paddle's unused `name`.
class Parameters {
 public:
  // `positional` is a tuple of targets, and `keywords` a dict of them. `spread` is None, or the
  // positional parameter whose items may be separate arguments.
  Parameters(const OpInfo& op, PyObject* positional, PyObject* spread, PyObject* keywords);

  bool bind(const Call& call, BoundCall& bound, OnMismatch on_mismatch) const;
  py::list keywords() const { return checked(PyDict_Keys(keywords_)); }

 private:
  bool is_spread(const Call& call) const;

  // Kept for ever, so that no function needs the interpreter as it ends.
  PyObject* positional_;
  PyObject* keywords_;
  SmallVector<int, 8> positions_;  // `positional_`, with -1 for what is no argument.
  int spread_;                     // -1 if there is none.
  bool gathers_tensors_;
};

// Whether nothing is missing or plainly of another kind, such as a word where a number goes. It is
// a quick way to choose among overloads; converting the arguments checks them.
bool kinds_fit(const OpInfo& op, const BoundArguments& arguments);

}  // namespace oarlock::python
