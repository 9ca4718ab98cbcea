#include "cc/core/storage.h"

#include <new>

#include "cc/core/backend.h"
#include "cc/core/device_guard.h"
#include "cc/core/host_allocator.h"
#include "cc/core/host_values.h"

namespace oarlock {
namespace {

void release_nothing(void*) noexcept {}

}  // namespace

Storage::Storage(void* data, size_t bytes, Device device, Release release, void* context) {
  if (!release) release = &release_nothing;
  try {
    block_ = Shared(new Block{
        .data = data, .bytes = bytes, .device = device, .release = release, .context = context});
    block_->borrowed = true;
  } catch (...) {
    release(context);
    throw;
  }
}

Storage Storage::allocate(size_t bytes, Device device) {
  static_assert(sizeof(Block) <= kHostAlignment);
  OARLOCK_CHECK(bytes <= PTRDIFF_MAX, MemoryError, "cannot allocate ", bytes, " bytes");
  if (device.is_cpu()) {
    auto* memory = static_cast<std::byte*>(host_allocate(kHostAlignment + bytes));
    return Storage(new (memory) Block{memory + kHostAlignment, bytes, device});
  }
  if (bytes == 0) return Storage(nullptr, 0, resolve_device(device), nullptr, nullptr);
  const DeviceGuard guard(device);
  Storage storage = backend_for(device.type()).allocate(bytes, guard.current_device().index());
  storage.block_->borrowed = false;
  return storage;
}

void Storage::begin_loan() const {
  uint16_t open = block_->open_loans;
  while (open != kLentForEver && !block_->open_loans.compare_exchange_weak(open, open + 1)) {
  }
}

void Storage::end_loan() const {
  ++block_->ended_loans;
  uint16_t open = block_->open_loans;
  while (open != kLentForEver && !block_->open_loans.compare_exchange_weak(open, open - 1)) {
  }
}

void Storage::write_owed_number() const { block_->host_values->write_if_owed(*this); }

void Storage::Block::destroy(Block* block) noexcept {
  if (block->release) {
    delete block->host_values;
    block->release(block->context);
    delete block;
  } else {
    host_free(block, kHostAlignment + block->bytes);
  }
}

}  // namespace oarlock
