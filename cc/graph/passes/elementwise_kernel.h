// A chain of element-wise ops, run over tiles small enough to stay in the first-level cache.
#pragma once

#include <vector>

#include "cc/graph/call.h"
#include "cc/kernels/cpu/simd/span_loop.h"

namespace oarlock::graph {

// It uses the loops of the ops' own kernels, so it gives the same bits. Other dtypes than float32
// and float64 are left to the ops, which round to them after each step.
class ElementwiseKernel final : public FusedKernel {
 public:
  static constexpr size_t kMaxStages = 32;
  static constexpr size_t kMaxArguments = cpu::kMaxLoopInputs;
  static constexpr size_t kMaxInputs = kMaxStages * kMaxArguments;

  struct Stage {
    const OpInfo* op;
    // Below the number of inputs, an input of the call. From there on, the result of a stage.
    std::vector<size_t> arguments;
    int output = -1;  // The output of the call that its result is, if any.
  };

  // Each op must have `find_loop`, and numbers for its attributes. The last stage must be an
  // output.
  ElementwiseKernel(size_t input_count, const std::vector<Stage>& stages);

  bool try_run(const Call& call) const override;

 private:
  struct PreparedStage : Stage {
    cpu::SpanLoop float32_loop;
    cpu::SpanLoop float64_loop;
    size_t tile = 0;  // Where its result is kept, unless it is an output.
  };
  struct Layout;

  bool lay_out_inputs(const Call& call, Layout& layout) const;
  bool check_stages(Layout& layout) const;
  void make_outputs(const Call& call, Layout& layout) const;
  void run_range(const Layout& layout, int64_t begin, int64_t end) const;

  size_t input_count_;
  std::vector<PreparedStage> stages_;
  size_t tile_count_ = 0;
};

}  // namespace oarlock::graph
