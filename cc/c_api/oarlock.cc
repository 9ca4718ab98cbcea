#include "cc/c_api/oarlock.h"

#include <atomic>
#include <memory>
#include <new>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "cc/c_api/dlpack_tensors.h"
#include "cc/core/copy.h"
#include "cc/core/parallel.h"
#include "cc/core/random.h"
#include "cc/graph/saved_program.h"
#include "cc/ops/load_library.h"

namespace oarlock {
namespace {

using graph::NamedTensor;

// Not an Error, so that nothing on the way out adds to it.
struct Failure {
  OarlockStatus status;
  const char* message;
};

thread_local std::string last_error;

OarlockStatus report(OarlockStatus status, const char* message) noexcept {
  try {
    last_error = message;
  } catch (const std::bad_alloc&) {
    last_error.clear();
  }
  return status;
}

// `work` gets the status that an exception would have, and changes that as it goes on.
template <class Work>
OarlockStatus guarded(const Work& work) noexcept {
  OarlockStatus on_error = OARLOCK_INVALID_ARGUMENT;
  try {
    work(on_error);
    return OARLOCK_OK;
  } catch (const Failure& failure) {
    return report(failure.status, failure.message);
  } catch (const MemoryError& error) {
    return report(OARLOCK_OUT_OF_MEMORY, error.what());
  } catch (const std::bad_alloc&) {
    return report(OARLOCK_OUT_OF_MEMORY, "out of memory");
  } catch (const std::exception& error) {
    return report(on_error, error.what());
  } catch (...) {
    return report(on_error, "an exception of an unknown type was thrown");
  }
}

template <class T>
T* given(T* pointer, const char* name) {
  OARLOCK_CHECK(pointer, ValueError, "the argument '", name, "' is null");
  return pointer;
}

template <class T>
const T& at(const std::vector<T>& items, size_t index, const char* what) {
  OARLOCK_CHECK(index < items.size(), IndexError, "there is no ", what, " ", index,
                ": the count is ", items.size());
  return items[index];
}

// Refuses a second user where a lock would wait, since a receiver could then wait for itself.
class Claim {
 public:
  Claim(std::atomic<bool>& in_use, const char* refusal) : in_use_(in_use) {
    if (in_use.exchange(true)) throw Failure{OARLOCK_BUSY, refusal};
  }
  Claim(const Claim&) = delete;
  Claim& operator=(const Claim&) = delete;
  ~Claim() { in_use_ = false; }

 private:
  std::atomic<bool>& in_use_;
};

// The innermost run of this thread, for as long as it lives. A receiver may start another.
struct Run {
  Run(const std::atomic<bool>& cancelled, OarlockReceiver receiver, void* context)
      : cancelled(cancelled), receiver(receiver), context(context) {}
  Run(const Run&) = delete;
  Run& operator=(const Run&) = delete;
  ~Run() { current = outer; }

  static inline thread_local const Run* current = nullptr;

  const std::atomic<bool>& cancelled;
  OarlockReceiver receiver;
  void* context;
  const Run* outer = std::exchange(current, this);
};

class CallersEnvironment final : public graph::Environment {
 public:
  bool checks_before_each_node() const override { return true; }

  void check_interrupt() const override {
    if (Run::current->cancelled) throw Failure{OARLOCK_CANCELLED, "the call was cancelled"};
  }

  void receive(const std::string& name, const Tensor& value) const override {
    const Run& run = *Run::current;
    if (!run.receiver) return;
    const Tensor host = contiguous(to_device(value, Device::cpu()));
    const DLTensor view = dlpack_view(host);
    if (run.receiver(run.context, name.c_str(), &view) != 0) {
      throw Failure{OARLOCK_CANCELLED, "the receiver cancelled the run"};
    }
  }
};

struct Loaded {
  Loaded(const char* path, Device device) : program(path, device, environment) {
    for (const graph::InputSpec& input : program.signature().inputs) {
      Shape& shape = input_shapes.emplace_back(input.meta.shape);
      for (int64_t& size : shape) size = is_known(size) ? size : -1;
    }
  }

  std::optional<Claim> claim_state() {
    if (program.signature().initial_state.empty()) return std::nullopt;
    return std::make_optional<Claim>(state_in_use,
                                     "the program has state, and another run is using it");
  }

  const CallersEnvironment environment;
  const graph::SavedProgram program;
  const std::string summary = program.summary();
  std::vector<Shape> input_shapes;
  std::atomic<bool> state_in_use = false;
};

Tensor borrow(const DLTensor& source, const std::string& name) try {
  const ForeignMemory memory = ForeignMemory::of(source, "pass a copy");
  if (memory.bytes == 0) return Tensor::empty(memory.shape, memory.dtype);
  return memory.share([](void*) noexcept {}, nullptr);
} catch (const Error& error) {
  OARLOCK_THROW(ValueError, "the input '", name, "': ", error.what());
}

std::vector<NamedTensor> borrow_inputs(const graph::SavedProgram& program, const DLTensor* sources,
                                       size_t count) {
  const std::vector<graph::InputSpec>& specs = program.signature().inputs;
  OARLOCK_CHECK(count == specs.size(), TypeError, "the program's count of inputs is ", specs.size(),
                ", but it got ", count);
  std::vector<NamedTensor> inputs;
  std::vector<graph::Datum> data;
  for (size_t i = 0; i < count; ++i) {
    inputs.push_back({specs[i].name, borrow(given(sources, "inputs")[i], specs[i].name)});
    data.emplace_back(inputs.back().tensor);
  }
  program.check_inputs(data);
  return inputs;
}

// An output may be a view of an input, a weight or the state, any of which can change under it.
void make_independent(NamedTensor& output) {
  Tensor& tensor = output.tensor;
  OARLOCK_CHECK(!tensor.is_sparse(), TypeError, "the output '", output.name,
                "' is sparse, and DLPack holds only dense tensors");
  tensor = to_device(tensor, Device::cpu());
  if (!tensor.is_unshared()) tensor = copy_of(tensor);
}

}  // namespace
}  // namespace oarlock

using namespace oarlock;

struct OarlockProgram {
  std::shared_ptr<Loaded> loaded;
};

struct OarlockCall {
  std::shared_ptr<Loaded> loaded;
  std::vector<NamedTensor> outputs;
  std::atomic<bool> cancelled = false;
  std::atomic<bool> running = false;
};

uint32_t oarlock_abi_version() { return OARLOCK_ABI_VERSION; }

const char* oarlock_last_error() { return last_error.c_str(); }

OarlockStatus oarlock_set_threads(int32_t count) {
  return guarded([&](OarlockStatus) { set_num_threads(count); });
}

OarlockStatus oarlock_set_seed(uint64_t seed) {
  return guarded([&](OarlockStatus) { set_random_state({.seed = seed}); });
}

OarlockStatus oarlock_load_ops(const char* forward_library) {
  return guarded([&](OarlockStatus& on_error) {
    const std::string path = given(forward_library, "forward_library");
    on_error = OARLOCK_BAD_FILE;
    load_op_library(path);
  });
}

OarlockStatus oarlock_program_load(const char* path, const char* device, OarlockProgram** program) {
  return guarded([&](OarlockStatus& on_error) {
    *given(program, "program") = nullptr;
    given(path, "path");
    const Device home = resolve_device(Device::parse(device ? device : "cpu"));
    on_error = OARLOCK_BAD_FILE;
    check_op_registrations();
    *program = new OarlockProgram{std::make_shared<Loaded>(path, home)};
  });
}

void oarlock_program_free(OarlockProgram* program) { delete program; }

const char* oarlock_program_summary(const OarlockProgram* program) {
  return program ? program->loaded->summary.c_str() : "";
}

size_t oarlock_program_input_count(const OarlockProgram* program) {
  return program ? program->loaded->program.signature().inputs.size() : 0;
}

OarlockStatus oarlock_program_input(const OarlockProgram* program, size_t index, const char** name,
                                    DLTensor* type) {
  return guarded([&](OarlockStatus) {
    Loaded& loaded = *given(program, "program")->loaded;
    const graph::InputSpec& input = at(loaded.program.signature().inputs, index, "input");
    *given(name, "name") = input.name.c_str();
    *given(type, "type") = {.device = {kDLCPU, 0},
                            .ndim = static_cast<int32_t>(input.meta.rank()),
                            .dtype = dlpack_type(input.meta.dtype),
                            .shape = loaded.input_shapes[index].data()};
  });
}

size_t oarlock_program_output_count(const OarlockProgram* program) {
  return program ? program->loaded->program.signature().outputs.size() : 0;
}

OarlockStatus oarlock_program_output(const OarlockProgram* program, size_t index,
                                     const char** name) {
  return guarded([&](OarlockStatus) {
    const graph::Signature& signature = given(program, "program")->loaded->program.signature();
    *given(name, "name") = at(signature.outputs, index, "output").c_str();
  });
}

OarlockStatus oarlock_program_reset(OarlockProgram* program) {
  return guarded([&](OarlockStatus& on_error) {
    Loaded& loaded = *given(program, "program")->loaded;
    const std::optional<Claim> state = loaded.claim_state();
    on_error = OARLOCK_FAILED;
    loaded.program.reset_state();
  });
}

OarlockStatus oarlock_call_create(OarlockProgram* program, OarlockCall** call) {
  return guarded([&](OarlockStatus) {
    *given(call, "call") = nullptr;
    *call = new OarlockCall{given(program, "program")->loaded};
  });
}

void oarlock_call_free(OarlockCall* call) { delete call; }

OarlockStatus oarlock_call_run(OarlockCall* call, const DLTensor* inputs, size_t input_count,
                               OarlockReceiver receiver, void* context) {
  return guarded([&](OarlockStatus& on_error) {
    const Claim running(given(call, "call")->running, "the call is running already");
    // The inputs may lie in these.
    const std::vector<NamedTensor> previous = std::exchange(call->outputs, {});
    Loaded& loaded = *call->loaded;
    const std::vector<NamedTensor> borrowed = borrow_inputs(loaded.program, inputs, input_count);
    const std::optional<Claim> state = loaded.claim_state();

    on_error = OARLOCK_FAILED;
    const Run run(call->cancelled, receiver, context);
    loaded.environment.check_interrupt();
    std::vector<NamedTensor> outputs = loaded.program.run(borrowed);
    for (NamedTensor& output : outputs) make_independent(output);
    call->outputs = std::move(outputs);
  });
}

void oarlock_call_cancel(OarlockCall* call) {
  static_assert(std::atomic<bool>::is_always_lock_free, "a signal handler may cancel");
  if (call) call->cancelled = true;
}

size_t oarlock_call_output_count(const OarlockCall* call) {
  return call ? call->outputs.size() : 0;
}

OarlockStatus oarlock_call_output(const OarlockCall* call, size_t index, const char** name,
                                  DLTensor* value) {
  return guarded([&](OarlockStatus) {
    const NamedTensor& output = at(given(call, "call")->outputs, index, "output");
    *given(name, "name") = output.name.c_str();
    *given(value, "value") = dlpack_view(output.tensor);
  });
}
