// `_C.distributed`: where collective ops and watched leaves reach Python, and HCCL.

#include <pybind11/stl.h>

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "cc/autograd/leaf_watcher.h"
#include "cc/core/dispatch.h"
#include "cc/kernels/cpu/common/collectives.h"
#include "cc/npu/communicator.h"
#include "python/ext/casters.h"
#include "python/ext/interpreter.h"

namespace oarlock::python {
namespace {

auto& collective_function = *new py::object;

void run_in_python(const cpu::Collective& call) {
  const py::gil_scoped_acquire gil;
  collective_function(call.name, call.group, call.input.alias(), call.output.alias(),
                      call.reduction, call.root);
}

class PythonWatcher final : public autograd::LeafWatcher {
 public:
  explicit PythonWatcher(py::object listener) : listener_(hold(std::move(listener))) {}

  void on_gradient(size_t index) override {
    const py::gil_scoped_acquire gil;
    listener_->attr("on_gradient")(index);
  }
  void on_end(bool failed) override {
    const py::gil_scoped_acquire gil;
    listener_->attr("on_end")(failed);
  }

 private:
  std::shared_ptr<py::object> listener_;
};

void bind_hccl(py::module_& module) {
  using npu::Communicator;
  using npu::hccl::Reduction;
  using py::arg;
  const py::call_guard<LongKernelScope> waits;
  const auto reduction_named = [](const std::string& name) {
    if (name == "sum") return Reduction::kSum;
    if (name == "prod") return Reduction::kProduct;
    if (name == "max") return Reduction::kMax;
    OARLOCK_CHECK(name == "min", ValueError, "HCCL has no reduction '", name, "'");
    return Reduction::kMin;
  };
  module.def(
      "root_info", [](int64_t device) { return py::bytes(Communicator::root_info(device)); },
      arg("device"));
  py::class_<Communicator>(module, "Communicator", py::is_final())
      .def(py::init([](int64_t device, const std::string& root, uint32_t ranks, uint32_t rank) {
             const LongKernelScope scope;
             return std::make_unique<Communicator>(device, root, ranks, rank);
           }),
           arg("device"), arg("root_info"), arg("ranks"), arg("rank"))
      .def(
          "all_reduce",
          [=](Communicator& self, const Tensor& tensor, const std::string& reduction) {
            self.all_reduce(tensor, reduction_named(reduction));
          },
          arg("tensor"), arg("reduction"), waits)
      .def(
          "reduce_scatter",
          [=](Communicator& self, const Tensor& whole, const Tensor& share,
              const std::string& reduction) {
            self.reduce_scatter(whole, share, reduction_named(reduction));
          },
          arg("whole"), arg("share"), arg("reduction"), waits)
      .def("broadcast", &Communicator::broadcast, arg("tensor"), arg("root"), waits)
      .def("all_gather", &Communicator::all_gather, arg("share"), arg("whole"), waits);
}

}  // namespace

void bind_distributed(py::module_& module) {
  using py::arg;
  module.def(
      "set_collective_runner",
      [](py::object function) {
        collective_function = std::move(function);
        cpu::set_collective_runner(&run_in_python);
      },
      arg("function"));
  py::class_<PythonWatcher, std::shared_ptr<PythonWatcher>>(module, "LeafWatcher", py::is_final())
      .def(py::init([](const std::vector<Tensor>& leaves, py::object listener) {
             const auto watcher = std::make_shared<PythonWatcher>(std::move(listener));
             autograd::watch_leaves(leaves, watcher);
             return watcher;
           }),
           arg("leaves"), arg("listener"));
  bind_hccl(module);
}

}  // namespace oarlock::python
