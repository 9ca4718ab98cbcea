#include "cc/npu/communicator.h"

#include <algorithm>
#include <utility>

#include "cc/npu/caching_allocator.h"

namespace oarlock::npu {

struct Communicator::State {
  void close() {
    const ContextScope context(last_stream.device_index());
    const hccl::Handle closing = std::exchange(handle, nullptr);
    driver::synchronize_stream(last_stream.handle());
    hccl::destroy(closing);
  }

  hccl::Handle handle;
  NPUStream last_stream;
};

std::string Communicator::root_info(DeviceIndex device) {
  const ContextScope context(device);
  return hccl::root_info();
}

Communicator::Communicator(DeviceIndex device, const std::string& root_info, uint32_t ranks,
                           uint32_t rank)
    : ranks_(ranks) {
  const ContextScope context(device);
  const NPUStream stream = current_stream(device);
  state_ = std::make_shared<State>(State{hccl::create(root_info, ranks, rank), stream});
  SysCtrl::add_release_hook([state = state_] { state->close(); });
}

template <class Call>
void Communicator::queue(const Tensor& input, const Tensor& output, const Call& call) {
  OARLOCK_CHECK(state_->handle, Error, "the communicator is closed");
  const NPUStream stream = current_stream(state_->last_stream.device_index());
  for (const Tensor& tensor : {input, output}) {
    OARLOCK_CHECK(tensor.device() == stream.device() && tensor.is_contiguous() &&
                      tensor.dtype() == input.dtype(),
                  ValueError, "expected a contiguous ", input.dtype(), " tensor on ",
                  stream.device(), ", got ", tensor);
  }
  const auto count = static_cast<uint64_t>(std::min(input.numel(), output.numel()));
  if (count == 0) return;  // Not every release takes that.
  stream.wait_stream(state_->last_stream);
  state_->last_stream = stream;
  record_stream(input.storage(), stream);
  record_stream(output.storage(), stream);
  const ContextScope context(stream.device_index());
  call(hccl::Buffers{input.address(), output.address(), count, input.dtype()}, stream.handle());
}

void Communicator::check_shares(const Tensor& whole, const Tensor& share) const {
  OARLOCK_CHECK(whole.numel() == share.numel() * ranks_, ValueError, whole, " is not ", ranks_,
                " times ", share);
}

void Communicator::all_reduce(const Tensor& tensor, hccl::Reduction reduction) {
  queue(tensor, tensor, [&](hccl::Buffers buffers, StreamHandle stream) {
    hccl::all_reduce(state_->handle, buffers, reduction, stream);
  });
}

void Communicator::broadcast(const Tensor& tensor, uint32_t root) {
  queue(tensor, tensor, [&](hccl::Buffers buffers, StreamHandle stream) {
    hccl::broadcast(state_->handle, buffers, root, stream);
  });
}

void Communicator::all_gather(const Tensor& share, const Tensor& whole) {
  check_shares(whole, share);
  queue(share, whole, [&](hccl::Buffers buffers, StreamHandle stream) {
    hccl::all_gather(state_->handle, buffers, stream);
  });
}

void Communicator::reduce_scatter(const Tensor& whole, const Tensor& share,
                                  hccl::Reduction reduction) {
  check_shares(whole, share);
  queue(whole, share, [&](hccl::Buffers buffers, StreamHandle stream) {
    hccl::reduce_scatter(state_->handle, buffers, reduction, stream);
  });
}

}  // namespace oarlock::npu
