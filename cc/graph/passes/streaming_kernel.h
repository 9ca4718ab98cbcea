// Runs linear layers that share an input, if it has few rows or their weights may be packed.
#pragma once

#include <array>
#include <atomic>
#include <memory>
#include <vector>

#include "cc/graph/call.h"
#include "cc/graph/derived.h"
#include "cc/kernels/cpu/streaming/layers.h"

namespace oarlock::graph {

// Where a kernel's weights lay when it last ran. It only guides reading ahead, so it may be stale,
// or mixed from the runs of two threads.
class Trail {
 public:
  void set(const cpu::streaming::Upcoming& stretches);
  cpu::streaming::Upcoming get() const;

 private:
  std::array<std::atomic<uintptr_t>, cpu::streaming::kMostLayers> addresses_{};
  std::array<std::atomic<size_t>, cpu::streaming::kMostLayers> bytes_{};
};

// The inputs are x, and then the weight, the scale or None, and the bias or None of each layer.
class StreamingKernel final : public FusedKernel {
 public:
  struct Member {
    bool is_transposed = false;  // The weight is [outputs, inputs].
    bool is_quantized = false;
    bool may_pack = false;
    cpu::streaming::Activation activation;
  };

  // `next` is the trail of the kernel that is likely to run after this one.
  StreamingKernel(std::vector<Member> members, std::shared_ptr<Trail> own,
                  std::shared_ptr<const Trail> next);

  bool try_run(const Call& call) const override;

 private:
  std::vector<Member> members_;
  std::shared_ptr<Trail> own_;
  std::shared_ptr<const Trail> next_;
  std::array<Derived<cpu::streaming::Packed>, cpu::streaming::kMostLayers> packed_;
};

}  // namespace oarlock::graph
