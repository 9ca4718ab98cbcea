#include "cc/npu/caching_allocator.h"

#include <algorithm>
#include <bit>
#include <list>
#include <map>
#include <mutex>
#include <set>
#include <tuple>

#include "cc/npu/event.h"
#include "cc/npu/internal.h"

namespace oarlock::npu {
namespace {

constexpr size_t kMiB = size_t{1} << 20;
constexpr size_t kPadding = 32;  // Operators may read this far past the end of a tensor.
constexpr size_t kBlockUnit = 512;
constexpr size_t kLargestSmallBlock = kMiB;
constexpr size_t kSegmentUnit = 2 * kMiB;
constexpr size_t kSharedSegment = 20 * kMiB;
constexpr size_t kOwnSegmentFrom = 10 * kMiB;

using StreamSet = uint64_t;  // One bit for each stream id.
static_assert(kStreamPoolSize < 64);

size_t round_up(size_t size, size_t unit) { return (size + unit - 1) / unit * unit; }

size_t segment_size_for(size_t size) {
  const bool shares = size > kLargestSmallBlock && size < kOwnSegmentFrom;
  return shares ? kSharedSegment : round_up(size, kSegmentUnit);
}

// A part of a segment. Small and large blocks never share one, so that a small tensor that lives
// long does not pin a large segment.
struct Block {
  DeviceIndex device;
  int64_t stream = 0;
  bool small = false;
  size_t size = 0;
  uintptr_t address = 0;
  bool is_free = false;
  StreamSet other_streams = 0;
  Block* before = nullptr;
  Block* after = nullptr;
};

struct BestFitOrder {
  bool operator()(const Block* a, const Block* b) const {
    return std::tie(a->stream, a->small, a->size, a->address) <
           std::tie(b->stream, b->small, b->size, b->address);
  }
};

// A freed block that other streams may still be using. Marks for them are recorded by the next
// allocation, which is later than need be but can report a failure.
struct Waiting {
  Block* block;
  std::list<StreamMark> marks;
};

void add(MemoryStat& stat, size_t amount) {
  stat.allocated += amount;
  stat.peak = std::max(stat.peak, stat.current += amount);
}

void subtract(MemoryStat& stat, size_t amount) {
  stat.freed += amount;
  stat.current -= amount;
}

class DeviceAllocator {
 public:
  Block* allocate(size_t bytes, NPUStream stream) {
    const size_t size = round_up(bytes + kPadding, kBlockUnit);
    Block wanted{stream.device_index(), stream.id(), size <= kLargestSmallBlock, size};
    const std::lock_guard lock(mutex_);
    if (!waiting_.empty()) reclaim_finished();
    Block* block = find_free(wanted);
    if (!block) block = grow(wanted);
    take(block, size);
    live_.emplace(block->address, block);
    add(stats_.allocations, 1);
    add(stats_.allocated_bytes, block->size);
    return block;
  }

  void free(Block* block) noexcept {
    const std::lock_guard lock(mutex_);
    live_.erase(block->address);
    subtract(stats_.allocations, 1);
    subtract(stats_.allocated_bytes, block->size);
    if (block->other_streams) {
      waiting_.push_back({block});
    } else {
      make_free(block);
    }
  }

  void record_stream(const void* base, NPUStream stream) {
    const std::lock_guard lock(mutex_);
    const auto found = live_.find(reinterpret_cast<uintptr_t>(base));
    if (found == live_.end() || found->second->stream == stream.id()) return;
    found->second->other_streams |= StreamSet{1} << stream.id();
  }

  void empty_cache(DeviceIndex device) {
    const std::lock_guard lock(mutex_);
    release_unused(device);
  }

  // Blocks that are still alive, which only finalisation allows, stay behind as bookkeeping.
  void release_all(internal::FirstError& errors) {
    const std::lock_guard lock(mutex_);
    reclaim_all();
    for (const auto& [address, size] : segments_) {
      errors.attempt([&] { driver::release(reinterpret_cast<void*>(address)); });
      subtract(stats_.segments, 1);
      subtract(stats_.reserved_bytes, size);
    }
    segments_.clear();
    if (!live_.empty()) return;
    for (const Block* block : free_) delete block;
    free_.clear();
  }

  MemoryStats stats() {
    const std::lock_guard lock(mutex_);
    return stats_;
  }

  void reset_peaks() {
    const std::lock_guard lock(mutex_);
    for (MemoryStat* stat :
         {&stats_.allocations, &stats_.allocated_bytes, &stats_.segments, &stats_.reserved_bytes}) {
      stat->peak = stat->current;
    }
  }

 private:
  Block* find_free(Block& wanted) const {
    const auto found = free_.lower_bound(&wanted);
    if (found == free_.end()) return nullptr;
    return (*found)->stream == wanted.stream && (*found)->small == wanted.small ? *found : nullptr;
  }

  // Takes the first `size` bytes of a free block, and the rest too if that is of no use alone.
  void take(Block* block, size_t size) {
    const size_t spare = block->size - size;
    Block* rest = spare > (block->small ? 0 : kLargestSmallBlock) ? new Block(*block) : nullptr;
    auto node = free_.extract(block);
    block->is_free = false;
    if (!rest) return;
    rest->address += size;
    rest->size = spare;
    rest->before = block;
    if (rest->after) rest->after->before = rest;
    block->size = size;
    block->after = rest;
    node.value() = rest;
    free_.insert(std::move(node));
  }

  void make_free(Block* block) {
    if (block->after && block->after->is_free) {
      free_.erase(block->after);
      absorb_next(block);
    }
    if (block->before && block->before->is_free) {
      block = block->before;
      free_.erase(block);
      absorb_next(block);
    }
    block->is_free = true;
    block->other_streams = 0;
    free_.insert(block);
  }

  static void absorb_next(Block* block) {
    const Block* next = block->after;
    block->size += next->size;
    block->after = next->after;
    if (block->after) block->after->before = block;
    delete next;
  }

  Block* add_segment(const Block& wanted, size_t size) {
    auto block = std::make_unique<Block>(wanted);
    block->size = size;
    block->address = reinterpret_cast<uintptr_t>(driver::allocate(size));
    block->is_free = true;
    segments_.emplace(block->address, size);
    add(stats_.segments, 1);
    add(stats_.reserved_bytes, size);
    free_.insert(block.get());
    return block.release();
  }

  Block* grow(Block& wanted) {
    const ContextScope context(wanted.device);
    try {
      return add_segment(wanted, segment_size_for(wanted.size));
    } catch (const OutOfMemoryError&) {
      ++stats_.retries;
    }
    release_unused(wanted.device);
    if (Block* block = find_free(wanted)) return block;
    try {
      return add_segment(wanted, round_up(wanted.size, kSegmentUnit));
    } catch (const OutOfMemoryError& error) {
      ++stats_.out_of_memory;
      const MemoryInfo info = driver::memory_info();
      throw_driver_error(
          error, join_message({"npu:", wanted.device, " is out of memory: ", wanted.size,
                               " bytes are needed and ", info.free, " of ", info.total,
                               " are free; tensors hold ", stats_.allocated_bytes.current,
                               " of the ", stats_.reserved_bytes.current, " that oarlock has"}));
    }
  }

  void reclaim_finished() {
    StreamSet busy = 0;  // Marks are in order, so none after a stream's first pending one is asked.
    for (auto next = waiting_.begin(); next != waiting_.end();) {
      const auto position = next++;
      Waiting& entry = *position;
      for (StreamSet& unmarked = entry.block->other_streams; unmarked; unmarked &= unmarked - 1) {
        const Stream stream{device(entry.block->device), std::countr_zero(unmarked)};
        entry.marks.emplace_back(NPUStream(stream), false);
      }
      entry.marks.remove_if([&](const StreamMark& mark) {
        const StreamSet bit = StreamSet{1} << mark.stream().id();
        if (!(busy & bit) && mark.reached()) return true;
        busy |= bit;
        return false;
      });
      if (!entry.marks.empty()) continue;
      make_free(entry.block);
      waiting_.erase(position);
    }
  }

  // The device must be idle.
  void reclaim_all() {
    for (const Waiting& entry : waiting_) make_free(entry.block);
    waiting_.clear();
  }

  void release_unused(DeviceIndex device) {
    const ContextScope context(device);
    driver::synchronize_device();  // The driver frees without waiting for queued work.
    reclaim_all();
    for (auto next = free_.begin(); next != free_.end();) {
      const auto position = next++;
      const Block* block = *position;
      if (block->before || block->after) continue;
      driver::release(reinterpret_cast<void*>(block->address));
      segments_.erase(block->address);
      subtract(stats_.segments, 1);
      subtract(stats_.reserved_bytes, block->size);
      free_.erase(position);
      delete block;
    }
  }

  std::mutex mutex_;
  std::set<Block*, BestFitOrder> free_;
  std::map<uintptr_t, Block*> live_;
  std::list<Waiting> waiting_;
  std::map<uintptr_t, size_t> segments_;
  MemoryStats stats_;
};

DeviceAllocator& allocator_of(DeviceIndex device) {
  static auto* const allocators = new DeviceAllocator[kMaxDevices];
  return allocators[device];
}

void free_block(void* context) noexcept {
  if (SysCtrl::is_in_bad_fork()) return;  // The allocator's lock may have been held at the fork.
  auto* block = static_cast<Block*>(context);
  allocator_of(block->device).free(block);
}

DeviceAllocator& allocator_for_query(DeviceIndex index) {
  check_device(index);
  if (SysCtrl::is_in_bad_fork()) SysCtrl::initialize();  // Throws the error that says so.
  return allocator_of(index);
}

}  // namespace

Storage allocate(size_t bytes, DeviceIndex index) {
  OARLOCK_CHECK(bytes <= PTRDIFF_MAX, MemoryError, "cannot allocate ", bytes, " bytes");
  const NPUStream stream = current_stream(index);
  const RuntimeScope runtime;
  Block* block = allocator_of(index).allocate(bytes, stream);
  return Storage(reinterpret_cast<void*>(block->address), bytes, stream.device(), &free_block,
                 block);
}

void record_stream(const Storage& storage, NPUStream stream) {
  OARLOCK_CHECK(storage, ValueError, "record_stream needs a dense tensor with elements");
  OARLOCK_CHECK(storage.device() == stream.device(), ValueError, "the tensor is on ",
                storage.device(), " but the stream is on ", stream.device());
  // By the storage's base, so a view's offset makes no difference.
  allocator_for_query(stream.device_index()).record_stream(storage.data(), stream);
}

void empty_cache() {
  for (const DeviceIndex index : used_devices()) {
    const RuntimeScope runtime;
    allocator_of(index).empty_cache(index);
  }
}

MemoryStats memory_stats(DeviceIndex index) { return allocator_for_query(index).stats(); }
void reset_peak_memory_stats(DeviceIndex index) { allocator_for_query(index).reset_peaks(); }

void internal::release_memory(DeviceIndex device, FirstError& errors) {
  allocator_of(device).release_all(errors);
}

}  // namespace oarlock::npu
