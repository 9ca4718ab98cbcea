#include "cc/core/host_allocator.h"

#include <pthread.h>
#include <sys/mman.h>

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <mutex>

#include "cc/core/checking.h"
#include "cc/core/errors.h"

namespace oarlock {
namespace {

// malloc is quick below this, and does not give the pages back.
constexpr size_t kLargeBytes = 16 << 10;
// The cache may lift the process this far above the most that tensors ever needed at once.
constexpr size_t kSlackBytes = 64 << 20;
constexpr size_t kMaxCachedBytes = size_t{1} << 30;
constexpr size_t kMaxCachedBlocks = 512;

#ifdef __SANITIZE_ADDRESS__
constexpr bool kExactBlocks = true;  // Padding and reuse would hide faults from the sanitizer.
#else
constexpr bool kExactBlocks = false;
#endif

// Eight classes for each doubling, so that a tensor that grows a little finds its old block.
size_t size_class(size_t bytes) {
  const size_t step = std::bit_floor(bytes) / 8;
  return (bytes + step - 1) / step * step;
}

void* allocate_aligned(size_t bytes) noexcept {
  void* memory = nullptr;
  return posix_memalign(&memory, kHostAlignment, bytes) == 0 ? memory : nullptr;
}

// Huge pages take fewer faults to fill and fewer misses to read. Only those that lie wholly in the
// bytes that were asked for are wanted, since the rest would be resident for nothing.
void ask_for_huge_pages(void* memory, size_t bytes) noexcept {
  constexpr uintptr_t kHugePage = 2 << 20;
  const auto start = reinterpret_cast<uintptr_t>(memory);
  const uintptr_t begin = (start + kHugePage - 1) / kHugePage * kHugePage;
  const uintptr_t end = (start + bytes) / kHugePage * kHugePage;
  if (begin < end) madvise(reinterpret_cast<void*>(begin), end - begin, MADV_HUGEPAGE);
}

// posix_memalign misses malloc's per-thread cache, so small blocks are aligned by hand, with the
// distance moved kept in the byte before them.
void* allocate_small(size_t bytes) noexcept {
  auto* raw = static_cast<uint8_t*>(std::malloc(bytes + kHostAlignment));
  if (!raw) return nullptr;
  const size_t padding = kHostAlignment - reinterpret_cast<uintptr_t>(raw) % kHostAlignment;
  raw[padding - 1] = static_cast<uint8_t>(padding);
  return raw + padding;
}

void free_small(void* memory) noexcept {
  auto* aligned = static_cast<uint8_t*>(memory);
  std::free(aligned - aligned[-1]);
}

// It has no destructor, because tensors may outlive static objects.
class BlockCache {
 public:
  void* take(size_t wanted) noexcept {
    const size_t bytes = size_class(wanted);
    const std::lock_guard lock(mutex);
    void* memory = reuse(bytes);
    if (!memory && (memory = allocate_fresh(bytes))) ask_for_huge_pages(memory, wanted);
    if (memory) {
      stats_.in_use += bytes;
      stats_.peak_in_use = std::max(stats_.peak_in_use, stats_.in_use);
    }
    return memory;
  }

  void give(void* memory, size_t bytes) noexcept {
    const std::lock_guard lock(mutex);
    if (count_ == kMaxCachedBlocks) std::free(remove(0));
    blocks_[count_++] = {memory, bytes};
    stats_.in_use -= bytes;
    stats_.cached += bytes;
    shrink_to(kMaxCachedBytes);
  }

  void clear() noexcept {
    const std::lock_guard lock(mutex);
    shrink_to(0);
  }

  HostMemoryStats stats() {
    const std::lock_guard lock(mutex);
    return stats_;
  }

  std::mutex mutex;

 private:
  struct Block {
    void* memory;
    size_t bytes;
  };

  // The newest is the likeliest to be in the processor's cache.
  void* reuse(size_t bytes) noexcept {
    for (size_t i = count_; i-- > 0;) {
      if (blocks_[i].bytes == bytes) return remove(i);
    }
    return nullptr;
  }

  void* allocate_fresh(size_t bytes) noexcept {
    const size_t needed = stats_.in_use + bytes;
    shrink_to(std::max(stats_.peak_in_use, needed) - needed + kSlackBytes);
    if (void* memory = allocate_aligned(bytes)) return memory;
    shrink_to(0);
    return allocate_aligned(bytes);
  }

  void shrink_to(size_t cached_bytes) noexcept {
    while (stats_.cached > cached_bytes) std::free(remove(0));
  }

  void* remove(size_t index) noexcept {
    const Block block = blocks_[index];
    std::copy(blocks_ + index + 1, blocks_ + count_, blocks_ + index);
    --count_;
    stats_.cached -= block.bytes;
    return block.memory;
  }

  Block blocks_[kMaxCachedBlocks] = {};  // Oldest first.
  size_t count_ = 0;
  HostMemoryStats stats_;
};

constinit BlockCache cache;
constinit std::atomic<std::optional<uint8_t>> filler;

// A child must not inherit the lock from a thread that it does not have.
[[maybe_unused]] const int fork_handlers = pthread_atfork(
    [] { cache.mutex.lock(); }, [] { cache.mutex.unlock(); }, [] { cache.mutex.unlock(); });

}  // namespace

void* host_allocate(size_t bytes) {
  void* memory = kExactBlocks          ? allocate_aligned(bytes)
                 : bytes < kLargeBytes ? allocate_small(bytes)
                                       : cache.take(bytes);
  OARLOCK_CHECK(memory, MemoryError, "cannot allocate ", bytes, " bytes of host memory");
  if (const auto byte = filler.load(std::memory_order_relaxed)) [[unlikely]] {
    std::memset(memory, *byte, bytes);
  }
  return memory;
}

std::optional<uint8_t> detail::fill_new_memory(std::optional<uint8_t> byte) {
  return filler.exchange(byte);
}

void host_free(void* memory, size_t bytes) noexcept {
  if (kExactBlocks) return std::free(memory);
  if (bytes < kLargeBytes) return free_small(memory);
  cache.give(memory, size_class(bytes));
}

HostMemoryStats host_memory_stats() { return cache.stats(); }
void empty_host_cache() noexcept { cache.clear(); }

}  // namespace oarlock
