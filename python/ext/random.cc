#include "cc/core/random.h"

#include <pybind11/pybind11.h>

#include <utility>

namespace oarlock::python {

void bind_random(pybind11::module_& module) {
  module.def("get_state", [] {
    const RandomState state = random_state();
    return std::pair(state.seed, state.streams_taken);
  });
  module.def(
      "set_state", [](uint64_t seed, uint64_t taken) { set_random_state({seed, taken}); },
      pybind11::arg("seed"), pybind11::arg("streams_taken"));
}

}  // namespace oarlock::python
