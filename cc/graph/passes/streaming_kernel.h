// Runs linear layers that share an input, if it has few rows or their weights may be packed.
#pragma once

#include <array>
#include <utility>
#include <vector>

#include "cc/graph/call.h"
#include "cc/graph/derived.h"
#include "cc/kernels/cpu/streaming/layers.h"

namespace oarlock::graph {

// The inputs are x, and then the weight, the scale or None, and the bias or None of each layer.
class StreamingKernel final : public FusedKernel {
 public:
  struct Member {
    bool is_transposed = false;  // The weight is [outputs, inputs].
    bool is_quantized = false;
    bool may_pack = false;
    cpu::streaming::Activation activation;
  };

  static constexpr size_t kMostLayers = 4;

  explicit StreamingKernel(std::vector<Member> members) : members_(std::move(members)) {}

  bool try_run(const Call& call) const override;

 private:
  std::vector<Member> members_;
  std::array<Derived<cpu::streaming::Packed>, kMostLayers> packed_;
};

}  // namespace oarlock::graph
