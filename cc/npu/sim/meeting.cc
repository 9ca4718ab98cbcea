#include "cc/npu/sim/meeting.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <string>

#include "cc/npu/sim/machine.h"

namespace npu_sim {
namespace {

constexpr uint64_t kMagic = 0x6f61726c6f636b31;
constexpr size_t kSeatsSize = kMostRanks * sizeof(Seat);
constexpr off_t kPlaceSize = off_t{1} << 36;  // The file is sparse.

off_t place_of(uint32_t rank, uint64_t collective) {
  return kPlaceSize * static_cast<off_t>(1 + 2 * rank + collective % 2);
}

template <typename Transfer, typename Byte>
void transfer_all(Transfer transfer, int descriptor, Byte* data, size_t size, off_t offset) {
  for (size_t done = 0; done < size;) {
    const ssize_t moved = transfer(descriptor, data + done, size - done, offset + done);
    require(moved > 0, kMemoryAllocation, "the host has no memory for a collective");
    done += moved;
  }
}

}  // namespace

Address Meeting::announce() {
  const int descriptor = memfd_create("oarlock-hccl", MFD_CLOEXEC);
  require(descriptor >= 0 && ftruncate(descriptor, kSeatsSize) == 0, kHcclSyscall,
          "cannot make a file in memory");
  return {kMagic, getpid(), descriptor};
}

Meeting::Meeting(const Address& address) {
  require(address.magic == kMagic, kHcclParameter, "this is not what HcclGetRootInfo gave");
  const std::string path =
      "/proc/" + std::to_string(address.process) + "/fd/" + std::to_string(address.descriptor);
  descriptor_ = open(path.c_str(), O_RDWR | O_CLOEXEC);
  require(descriptor_ >= 0, kHcclConnect, "the root is gone, or on another machine");
  void* mapped = mmap(nullptr, kSeatsSize, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor_, 0);
  if (mapped == MAP_FAILED) close(descriptor_);
  require(mapped != MAP_FAILED, kHcclSyscall, "cannot map the root's file");
  seats_ = static_cast<Seat*>(mapped);
}

Meeting::~Meeting() {
  munmap(seats_, kSeatsSize);
  close(descriptor_);
}

void Meeting::write(uint32_t rank, uint64_t collective, const std::byte* data, size_t size) const {
  transfer_all(&pwrite, descriptor_, data, size, place_of(rank, collective));
}

void Meeting::read(uint32_t rank, uint64_t collective, size_t offset, std::byte* data,
                   size_t size) const {
  transfer_all(&pread, descriptor_, data, size, place_of(rank, collective) + offset);
}

}  // namespace npu_sim
