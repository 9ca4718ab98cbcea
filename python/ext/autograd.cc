// `_C.autograd`: the engine, hooks, and the recording of functions written in Python.

#include <pybind11/stl.h>

#include <algorithm>
#include <set>
#include <string>

#include "cc/autograd/engine.h"
#include "cc/autograd/gradient_math.h"
#include "cc/autograd/history.h"
#include "cc/autograd/hooks.h"
#include "cc/autograd/recorder.h"
#include "python/ext/casters.h"
#include "python/ext/tracer.h"

namespace oarlock::python {
namespace {

using autograd::Slot;
using TensorList = std::vector<Tensor>;

// The tape may let go of it on any thread, or after the interpreter has ended.
std::shared_ptr<py::object> hold(py::object object) {
  return {new py::object(std::move(object)), [](py::object* held) {
            if (!Py_IsInitialized()) return;
            const py::gil_scoped_acquire gil;
            delete held;
          }};
}

Tensor tensor_or_none(py::handle object, const char* what) {
  if (object.is_none()) return {};
  OARLOCK_CHECK(is_tensor(object.ptr()), TypeError, what, " must be a Tensor or None, got ",
                Py_TYPE(object.ptr())->tp_name);
  return tensor_of(object.ptr());
}

TensorList tensors_or_none(const py::list& objects, const char* what) {
  TensorList tensors;
  for (const py::handle object : objects) tensors.push_back(tensor_or_none(object, what));
  return tensors;
}

// A traced program cannot hold these actions, so the tracer gets the chance to refuse them.
void announce(std::span<const Tensor> tensors, const char* action) {
  if (!tracing()) return;
  for (const Tensor& tensor : tensors) announce_read(py::cast(tensor), action);
}

void backward(const TensorList& outputs, const py::list& output_grads, bool retain_graph) {
  announce(outputs, "backward");
  autograd::backward(outputs, tensors_or_none(output_grads, "a gradient"), retain_graph);
}

TensorList gradients(const TensorList& outputs, const TensorList& inputs,
                     const py::list& output_grads, bool retain_graph, bool create_graph,
                     bool allow_unused, const TensorList& constants) {
  announce(outputs, "backward");
  return autograd::gradients(outputs, inputs, tensors_or_none(output_grads, "a gradient"),
                             {retain_graph, create_graph, allow_unused, constants});
}

autograd::HookHandle register_hook(const Tensor& tensor, py::object hook) {
  announce({&tensor, 1}, "register_hook");
  return autograd::register_hook(tensor, [held = hold(std::move(hook))](const Tensor& gradient) {
    const py::gil_scoped_acquire gil;
    return tensor_or_none((*held)(gradient), "what a hook returns");
  });
}

// Nodes hold their names by pointer. There is one for each class, so they are never freed.
const char* lasting_name(const std::string& name) {
  static auto& names = *new std::set<std::string>;
  return names.insert(name).first->c_str();
}

bool contains(const TensorList& tensors, const Tensor& tensor) {
  return std::ranges::any_of(tensors, [&](const Tensor& item) { return item.is_same(tensor); });
}

// Calls `backward(saved, output_grads)`, which returns a list with an entry for each input.
struct PythonGradient {
  void operator()(autograd::BackwardCall& call) const {
    const py::gil_scoped_acquire gil;
    TensorList saved, grads;
    for (Slot slot = 0; slot < saved_count; ++slot) saved.push_back(call.saved(slot));
    for (Slot slot = 0; slot < output_count; ++slot) {
      const bool absent = !materialize_grads && !call.grad_optional(slot);
      grads.push_back(absent ? Tensor() : autograd::exclusive(call.grad(slot)));
    }
    const TensorList results = tensors_or_none((*backward)(saved, grads), "a gradient");
    OARLOCK_CHECK(results.size() == input_count, ValueError, "expected ", input_count,
                  " gradients, one for each tensor that forward took, but got ", results.size());
    for (Slot slot = 0; slot < input_count; ++slot) {
      if (Tensor* result = call.result(slot)) *result = results[slot];
    }
  }

  std::shared_ptr<py::object> backward;
  size_t input_count;
  size_t output_count;
  size_t saved_count;
  bool materialize_grads;
};

// The tape cannot tell what a write to one of two tensors that share memory means for the other.
void forbid_writes_to_aliases(const TensorList& results, const TensorList& inputs,
                              const TensorList& outputs, const TensorList& written) {
  for (size_t index = 0; index < results.size(); ++index) {
    if (contains(written, results[index])) continue;
    const auto is_shared = [&](const Tensor& other) {
      return &other != &outputs[index] && autograd::share_memory(other, results[index]);
    };
    for (const TensorList* others : {&inputs, &outputs}) {
      const auto found = std::ranges::find_if(*others, is_shared);
      if (found == others->end()) continue;
      autograd::link_view(results[index], *found, autograd::ViewKind::OPAQUE);
      break;
    }
  }
}

// Records a function that has already run, unrecorded, and returns its outputs with their history.
// `written` are the inputs that it overwrote and returned; `constant`, outputs with no gradient.
TensorList record_function(const std::string& name, const TensorList& inputs,
                           const TensorList& outputs, const TensorList& written,
                           const TensorList& constant, const py::list& to_save,
                           bool materialize_grads, py::object gradient) {
  const TensorList saved = tensors_or_none(to_save, "a saved value");
  autograd::Recorder record(lasting_name(name));
  record.target(written);
  for (Slot slot = 0; slot < inputs.size(); ++slot) record.input(slot, inputs[slot]);
  TensorList results = outputs;
  for (Slot slot = 0; slot < results.size(); ++slot) record.output(slot, results[slot]);
  for (Slot slot = 0; slot < saved.size(); ++slot) {
    const Tensor& tensor = saved[slot];
    const auto output =
        std::ranges::find_if(outputs, [&](const Tensor& item) { return item.is_same(tensor); });
    const bool is_unchanged_input = contains(inputs, tensor) && !contains(written, tensor);
    if (output == outputs.end() || is_unchanged_input || contains(constant, tensor)) {
      record.save(slot, tensor);
    } else {
      record.save_output(slot, results[static_cast<size_t>(output - outputs.begin())]);
    }
  }
  record.finish(PythonGradient{hold(std::move(gradient)), inputs.size(), outputs.size(),
                               saved.size(), materialize_grads});

  forbid_writes_to_aliases(results, inputs, outputs, written);
  for (size_t index = 0; index < results.size(); ++index) {
    if (contains(constant, outputs[index])) autograd::set_requires_grad(results[index], false);
  }
  return results;
}

}  // namespace

void bind_autograd(py::module_& module) {
  using py::arg;
  module.def("is_grad_enabled", &autograd::grad_enabled);
  module.def(
      "set_grad_enabled",
      [](bool enabled) {
        const bool previous = autograd::grad_enabled();
        autograd::set_grad_enabled(enabled);
        return previous;
      },
      arg("enabled"));

  module.def("backward", &backward, arg("outputs"), arg("output_grads"), arg("retain_graph"));
  module.def("gradients", &gradients, arg("outputs"), arg("inputs"), arg("output_grads"),
             arg("retain_graph"), arg("create_graph"), arg("allow_unused"), arg("constants"));
  module.def(
      "clear_grads",
      [](const TensorList& tensors, bool set_to_zero) {
        announce(tensors, "set_grad");
        for (const Tensor& tensor : tensors) autograd::clear_grad(tensor, set_to_zero);
      },
      arg("tensors"), arg("set_to_zero"));
  module.def(
      "retain_grad",
      [](const Tensor& tensor) {
        announce({&tensor, 1}, "retain_grads");
        autograd::retain_grad(tensor);
      },
      arg("tensor"));

  py::class_<autograd::HookHandle>(module, "HookHandle", "What `Tensor.register_hook` returns.")
      .def("remove", &autograd::HookHandle::remove,
           "Removes the hook. Returns False if it was gone already.");
  module.def("register_hook", &register_hook, arg("tensor"), arg("hook"));

  module.def(
      "is_recorded",
      [](const TensorList& inputs) {
        announce(inputs, "PyLayer");
        return autograd::grad_enabled() && autograd::any_requires_grad(inputs);
      },
      arg("inputs"));
  module.def(
      "write_is_recorded", [](const Tensor& tensor) { return autograd::write_is_recorded(tensor); },
      arg("tensor"));
  module.def("record_function", &record_function, arg("name"), arg("inputs"), arg("outputs"),
             arg("written"), arg("constant"), arg("saved"), arg("materialize_grads"),
             arg("gradient"));
}

}  // namespace oarlock::python
