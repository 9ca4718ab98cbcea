// A block of memory on a device, shared by the tensors that view it.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <optional>

#include "cc/core/device.h"
#include "cc/core/shared.h"

namespace oarlock {
namespace detail {
class HostValues;  // See host_values.h.
}

class Storage {
 public:
  using Release = void (*)(void* context) noexcept;

  Storage() = default;
  // Takes over memory that `release(context)` gives back, and calls that itself if it throws.
  Storage(void* data, size_t bytes, Device device, Release release, void* context);
  // Uninitialised. Host memory is aligned to 64 bytes. Throws MemoryError.
  static Storage allocate(size_t bytes, Device device);

  explicit operator bool() const { return static_cast<bool>(block_); }
  void* data() const {
    if (block_->host_values) [[unlikely]]
      write_owed_number();
    return block_->data;
  }
  size_t bytes() const { return block_->bytes; }
  Device device() const { return block_->device; }
  void* context() const { return block_->context; }
  uint32_t use_count() const { return block_.use_count(); }
  const void* identity() const { return block_.get(); }

  // Whether this handle is the only way to the memory, and may write to it. That is never known of
  // borrowed memory.
  bool is_unshared() const { return use_count() == 1 && !block_->borrowed && !is_widened_weight(); }

  // A copy that stands for a quantized weight refuses writes, which would be lost with it.
  void mark_as_widened_weight() const { block_->widened_weight = true; }
  bool is_widened_weight() const { return block_->widened_weight; }

  // Addresses decide, since two imports of one array are two storages. A null storage is apart.
  bool is_apart_from(const Storage& other) const {
    if (!*this || !other) return true;
    const auto begin = reinterpret_cast<uintptr_t>(block_->data);
    const auto other_begin = reinterpret_cast<uintptr_t>(other.block_->data);
    return begin >= other_begin + other.bytes() || other_begin >= begin + bytes();
  }

  // Counts in-place writes, through any view, so that autograd notices a saved tensor changing.
  uint64_t version() const { return block_->version.load(std::memory_order_relaxed); }
  void bump_version() const { block_->version.fetch_add(1, std::memory_order_relaxed); }

  // Code that is given the address may write without counting, until the loan ends, if it ever
  // does.
  void begin_loan() const;
  void end_loan() const;
  void lend_for_ever() const { block_->open_loans = kLentForEver; }
  // The contents are the same whenever this is. Memory that is borrowed or on loan has none.
  std::optional<uint64_t> revision() const {
    if (block_->borrowed || block_->open_loans > 0) return std::nullopt;
    return version() + block_->ended_loans;
  }

  friend bool operator==(const Storage& a, const Storage& b) {
    return a.identity() == b.identity();
  }

 private:
  friend class detail::HostValues;

  static constexpr uint16_t kLentForEver = UINT16_MAX;  // Too many loans to count end here too.

  struct Block {
    static void destroy(Block* block) noexcept;

    void* data;
    size_t bytes;
    Device device;
    std::atomic<uint32_t> ended_loans = 0;
    Release release = nullptr;  // Null where the data follows the block in one host allocation.
    void* context = nullptr;
    detail::HostValues* host_values = nullptr;  // Owned. Only device memory has any.
    std::atomic<uint64_t> version = 0;
    std::atomic<uint32_t> references = 1;
    std::atomic<uint16_t> open_loans = 0;
    bool borrowed = false;  // It did not come from `allocate`.
    bool widened_weight = false;
  };
  explicit Storage(Block* block) : block_(block) {}
  void write_owed_number() const;

  Shared<Block> block_;
};

}  // namespace oarlock
