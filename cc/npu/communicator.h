// Collectives between the NPUs of several processes, one device for each.
#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "cc/core/tensor.h"
#include "cc/npu/adapter/hccl.h"
#include "cc/npu/stream.h"

namespace oarlock::npu {

// Each collective is queued on the device's current stream, after those of this communicator on any
// other. Its tensors must be contiguous, and may be freed at once: their memory outlives the work.
class Communicator {
 public:
  // One rank makes this, and the program carries it to the others.
  static std::string root_info(DeviceIndex device);

  // Waits for every rank. HCCL's own buffers are given back as the runtime ends.
  Communicator(DeviceIndex device, const std::string& root_info, uint32_t ranks, uint32_t rank);
  Communicator(const Communicator&) = delete;
  Communicator& operator=(const Communicator&) = delete;

  void all_reduce(const Tensor& tensor, hccl::Reduction reduction);
  void broadcast(const Tensor& tensor, uint32_t root);
  void all_gather(const Tensor& share, const Tensor& whole);
  void reduce_scatter(const Tensor& whole, const Tensor& share, hccl::Reduction reduction);

 private:
  struct State;

  template <class Call>
  void queue(const Tensor& input, const Tensor& output, const Call& call);
  void check_shares(const Tensor& whole, const Tensor& share) const;

  std::shared_ptr<State> state_;
  uint32_t ranks_;
};

}  // namespace oarlock::npu
