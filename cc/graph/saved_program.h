// Runs what `oarlock.jit.save` wrote, with no Python and no gradient code:
//
//   const oarlock::graph::SavedProgram program("model");
//   const auto outputs = program.run({{"x", tensor}});
#pragma once

#include <string>
#include <vector>

#include "cc/graph/format/program_file.h"
#include "cc/graph/format/safetensors.h"
#include "cc/graph/program.h"

namespace oarlock::graph {

// Threads may share one, unless the program has state or writes to its own buffers.
class SavedProgram {
 public:
  // Reads and checks PATH.json and PATH.safetensors. Override the environment's `check_interrupt`
  // to stop loops, and `receive` to stream; it must outlive the program. Throws Error.
  explicit SavedProgram(const std::string& path, Device device = Device::cpu(),
                        const Environment& environment = Environment::forward_only());
  SavedProgram(ProgramFile file, const Environment& environment);

  const Signature& signature() const { return signature_; }
  const Program& program() const { return program_; }

  // The inputs are moved to the program's device, and the outputs stay there. A number comes back
  // as a 0-d tensor, a list as NAME.0, NAME.1 and so on, and None not at all.
  std::vector<NamedTensor> run(const std::vector<NamedTensor>& inputs) const;

  // The same by position, with nothing moved or converted. See Program::run.
  std::vector<Datum> call(std::span<Datum> inputs, const Location** failed_at = nullptr) const;
  // Throws what `call` would for inputs that do not fit the signature.
  void check_inputs(std::span<const Datum> inputs) const;

  // Gives each `jit.State` its initial value again.
  void reset_state() const;

  // A few lines on its inputs, outputs, state, weights and ops, for people to read.
  std::string summary() const;

 private:
  Signature signature_;
  Program program_;
};

}  // namespace oarlock::graph
