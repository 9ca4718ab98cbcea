// `oarlock._C.npu`. A stream crosses as its device index and id.

#include "cc/core/cpu_fallback.h"
#include "cc/core/dispatch.h"
#include "cc/npu/caching_allocator.h"
#include "cc/npu/chip.h"
#include "cc/npu/event.h"
#include "python/ext/casters.h"

namespace oarlock::python {
namespace {

using py::arg;

npu::NPUStream stream_at(int64_t device, int64_t id) {
  return npu::NPUStream({npu::device(device), id});
}

// Other threads run while this one waits.
using Waits = py::call_guard<LongKernelScope>;

void raise_driver_failure(const char* type, const Error& error, const npu::DriverFailure& failure) {
  const auto text = [](const char* bytes) {
    return py::reinterpret_steal<py::str>(PyUnicode_FromFormat("%s", bytes));
  };
  const py::object exception_type = py::module_::import("oarlock.npu._errors").attr(type);
  py::set_error(exception_type,
                exception_type(text(error.what()), failure.call, failure.code, failure.code_name,
                               text(failure.driver_message.c_str())));
}

void translate(std::exception_ptr exception) {
  try {
    std::rethrow_exception(exception);
  } catch (const npu::OutOfMemoryError& error) {
    raise_driver_failure("OutOfMemoryError", error, error);
  } catch (const npu::DeviceFaultError& error) {
    raise_driver_failure("DeviceFaultError", error, error);
  } catch (const npu::UnsupportedError& error) {
    raise_driver_failure("UnsupportedError", error, error);
  } catch (const npu::DriverError& error) {
    raise_driver_failure("DriverError", error, error);
  }
}

void bind_devices(py::module_& m) {
  m.def("initialize", &npu::SysCtrl::initialize, Waits());
  m.def("is_initialized", &npu::SysCtrl::is_initialized);
  m.def("is_simulated", &npu::is_simulated);
  m.def("device_count", &npu::device_count);
  m.def("driver_info", [] {
    const npu::DriverInfo info = npu::driver_info();
    // Paths need not be UTF-8.
    py::list searched;
    for (const std::string& path : info.searched) searched.append(py::bytes(path));
    return py::make_tuple(info.found, info.simulated, py::bytes(info.library),
                          py::bytes(info.version), searched, py::bytes(info.problem),
                          py::bytes(info.operator_problems));
  });
  m.def("device_name", [](int64_t device) { return npu::device_name(device); }, arg("device"));
  m.def("set_device", [](int64_t device) { npu::set_device(device); }, arg("device"));
  m.def(
      "synchronize", [](int64_t device) { npu::device_synchronize(device); }, arg("device"),
      Waits());
  m.def("sync_debug_mode", [] { return static_cast<int>(npu::sync_debug_mode()); });
  m.def(
      "set_sync_debug_mode",
      [](int mode) {
        OARLOCK_CHECK(mode >= 0 && mode <= 2, ValueError, "unknown sync debug mode ", mode);
        npu::set_sync_debug_mode(static_cast<npu::SyncDebugMode>(mode));
      },
      arg("mode"));
  m.def("set_reduced_precision_allowed", &npu::set_reduced_precision_allowed, arg("allowed"));
  m.def("reduced_precision_allowed", &npu::reduced_precision_allowed);
  m.def("set_cpu_fallback_allowed", &set_cpu_fallback_allowed, arg("allowed"));
  m.def("cpu_fallback_allowed", &cpu_fallback_allowed);
  m.def("reset_cpu_fallback_counts", &reset_cpu_fallback_counts);
  m.def("cpu_fallback_counts", [] {
    py::dict counts;
    for (const auto& [kernel, calls] : cpu_fallback_counts()) counts[kernel.c_str()] = calls;
    return counts;
  });
}

void bind_streams(py::module_& m) {
  m.def(
      "stream_from_pool", [](int64_t device) { return npu::stream_from_pool(device).id(); },
      arg("device"));
  m.def(
      "current_stream", [](int64_t device) { return npu::current_stream(device).id(); },
      arg("device"), py::call_guard<FollowsTask>());
  m.def(
      "query_stream", [](int64_t device, int64_t id) { return stream_at(device, id).query(); },
      arg("device"), arg("id"), Waits());
  m.def(
      "synchronize_stream", [](int64_t device, int64_t id) { stream_at(device, id).synchronize(); },
      arg("device"), arg("id"), Waits());

  using npu::NPUEvent;
  py::class_<NPUEvent>(m, "Event", py::is_final())
      .def(py::init<bool>(), arg("enable_timing"))
      .def(
          "record",
          [](NPUEvent& e, int64_t device, int64_t id) { e.record(stream_at(device, id)); },
          arg("device"), arg("id"))
      .def(
          "block", [](NPUEvent& e, int64_t device, int64_t id) { e.block(stream_at(device, id)); },
          arg("device"), arg("id"), Waits())
      .def("query", &NPUEvent::query)
      .def("synchronize", &NPUEvent::synchronize, Waits())
      .def("elapsed_time", &NPUEvent::elapsed_time, arg("end"), Waits())
      .def("device", [](const NPUEvent& e) {
        const std::optional<Device> device = e.device();
        return device ? py::cast(*device) : py::none();
      });
}

py::dict memory_stats(int64_t device) {
  const npu::MemoryStats stats = npu::memory_stats(device);
  py::dict result(arg("num_alloc_retries") = stats.retries, arg("num_ooms") = stats.out_of_memory,
                  arg("num_device_alloc") = stats.segments.allocated,
                  arg("num_device_free") = stats.segments.freed);
  const auto add = [&](const std::string& name, const npu::MemoryStat& stat) {
    result[(name + ".all.current").c_str()] = stat.current;
    result[(name + ".all.peak").c_str()] = stat.peak;
    result[(name + ".all.allocated").c_str()] = stat.allocated;
    result[(name + ".all.freed").c_str()] = stat.freed;
  };
  add("allocation", stats.allocations);
  add("allocated_bytes", stats.allocated_bytes);
  add("segment", stats.segments);
  add("reserved_bytes", stats.reserved_bytes);
  return result;
}

void record_stream(const Tensor& tensor, int64_t device, int64_t id) {
  if (!tensor.is_sparse()) return npu::record_stream(tensor.storage(), stream_at(device, id));
  const SparseParts& parts = tensor.sparse();
  for (const Tensor& part : {parts.values, parts.indices, parts.crows}) {
    if (part.defined()) record_stream(part, device, id);
  }
}

void bind_memory(py::module_& m) {
  m.def("memory_stats", &memory_stats, arg("device"));
  m.def(
      "reset_peak_memory_stats", [](int64_t device) { npu::reset_peak_memory_stats(device); },
      arg("device"));
  m.def("empty_cache", &npu::empty_cache, Waits());
  m.def("record_stream", &record_stream, arg("tensor"), arg("device"), arg("id"));
  m.def(
      "mem_get_info",
      [](int64_t device) {
        const npu::MemoryInfo info = npu::mem_get_info(device);
        return py::make_tuple(info.free, info.total);
      },
      arg("device"));
}

}  // namespace

void bind_npu(py::module_& module) {
  py::register_local_exception_translator(&translate);
  // After Python's own exit handlers, which may use a device, and before any C++ destructor. If
  // Python has no room for this one, the runtime's own handler remains.
  Py_AtExit(&npu::SysCtrl::finalize_at_exit);
  bind_devices(module);
  bind_streams(module);
  bind_memory(module);
}

}  // namespace oarlock::python
