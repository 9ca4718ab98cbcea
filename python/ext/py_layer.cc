// The part of `_C.autograd` that puts a function written in Python on the tape.

#include <pybind11/stl.h>

#include <algorithm>
#include <set>
#include <string>

#include "cc/autograd/gradient_math.h"
#include "cc/autograd/history.h"
#include "cc/autograd/recorder.h"
#include "python/ext/casters.h"
#include "python/ext/tape_cycles.h"
#include "python/ext/tracer.h"

namespace oarlock::python {
namespace {

using autograd::Slot;
using TensorList = std::vector<Tensor>;

bool is_recorded(const TensorList& inputs) {
  announce(inputs, "PyLayer");
  return autograd::grad_enabled() && autograd::any_requires_grad(inputs);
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
  record.finish(PythonGradient{hold_for(record.node(), std::move(gradient)), inputs.size(),
                               outputs.size(), saved.size(), materialize_grads});

  forbid_writes_to_aliases(results, inputs, outputs, written);
  for (size_t index = 0; index < results.size(); ++index) {
    if (contains(constant, outputs[index])) autograd::set_requires_grad(results[index], false);
  }
  return results;
}

}  // namespace

void bind_py_layer(py::module_& module) {
  using py::arg;
  module.def("is_recorded", &is_recorded, arg("inputs"));
  module.def(
      "write_is_recorded", [](const Tensor& tensor) { return autograd::write_is_recorded(tensor); },
      arg("tensor"));
  module.def("record_function", &record_function, arg("name"), arg("inputs"), arg("outputs"),
             arg("written"), arg("constant"), arg("saved"), arg("materialize_grads"),
             arg("gradient"));
}

}  // namespace oarlock::python
