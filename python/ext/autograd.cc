// `_C.autograd`: the gradient switch, the engine and hooks. See also py_layer.cc.

#include <pybind11/stl.h>

#include "cc/autograd/engine.h"
#include "cc/autograd/history.h"
#include "cc/autograd/hooks.h"
#include "cc/autograd/variable.h"
#include "python/ext/casters.h"
#include "python/ext/interpreter.h"
#include "python/ext/settings.h"
#include "python/ext/tape_cycles.h"
#include "python/ext/tracer.h"

namespace oarlock::python {
namespace {

using TensorList = std::vector<Tensor>;

void backward(const TensorList& outputs, const py::list& output_grads, bool retain_graph) {
  announce(outputs, "backward");
  const LentSetting recording(gradient_setting());
  autograd::backward(outputs, tensors_or_none(output_grads, "a gradient"), retain_graph);
}

TensorList gradients(const TensorList& outputs, const TensorList& inputs,
                     const py::list& output_grads, bool retain_graph, bool create_graph,
                     bool allow_unused, const TensorList& constants) {
  announce(outputs, "backward");
  const LentSetting recording(gradient_setting());
  return autograd::gradients(outputs, inputs, tensors_or_none(output_grads, "a gradient"),
                             {retain_graph, create_graph, allow_unused, constants});
}

autograd::HookHandle register_hook(const Tensor& tensor, py::object hook) {
  announce({&tensor, 1}, "register_hook");
  const autograd::Edge edge = autograd::edge_of(tensor);  // Without one, registering throws.
  const auto held = edge ? hold_for(*edge.node.get(), std::move(hook)) : nullptr;
  return autograd::register_hook(tensor, [held](const Tensor& gradient) {
    const py::gil_scoped_acquire gil;
    return tensor_or_none((*held)(gradient), "what a hook returns");
  });
}

}  // namespace

void bind_autograd(py::module_& module) {
  using py::arg;
  module.def("is_grad_enabled", &autograd::grad_enabled, py::call_guard<FollowsTask>());
  module.def(
      "set_grad_enabled",
      [](bool enabled) {
        const bool previous = autograd::grad_enabled();
        autograd::set_grad_enabled(enabled);
        return previous;
      },
      arg("enabled"), py::call_guard<FollowsTask>());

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
  module.def("widen_grad", &autograd::widen_grad, arg("tensor"));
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
}

}  // namespace oarlock::python
