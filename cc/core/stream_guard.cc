#include "cc/core/stream_guard.h"

#include "cc/core/backend.h"

namespace oarlock {
namespace {

// Returns the stream that was current on the same device. That one's device has an index.
Stream exchange_stream(Stream stream) {
  const Stream previous = current_stream(stream.device);
  if (!stream.device.is_cpu() && stream.id != previous.id) {
    backend_for(stream.device.type()).set_stream({previous.device, stream.id});
  }
  return previous;
}

void restore_stream(Stream stream) noexcept {
  if (!stream.device.is_cpu()) backend_for(stream.device.type()).restore_stream(stream);
}

}  // namespace

Stream current_stream(Device device) {
  device = resolve_device(device);
  if (device.is_cpu()) return Stream{device};
  return backend_for(device.type()).current_stream(device.index());
}

StreamGuard::StreamGuard(Stream stream)
    : device_guard_(stream.device),
      original_(exchange_stream(stream)),
      current_{original_.device, stream.id} {}

StreamGuard::~StreamGuard() { restore_stream(original_); }

void StreamGuard::reset_stream(Stream stream) {
  const Stream previous = exchange_stream(stream);
  try {
    device_guard_.reset_device(stream.device);
  } catch (...) {
    restore_stream(previous);
    throw;
  }
  if (previous.device != original_.device) {
    restore_stream(original_);
    original_ = previous;
  }
  current_ = {previous.device, stream.id};
}

void OptionalStreamGuard::reset_stream(Stream stream) {
  if (guard_) return guard_->reset_stream(stream);
  guard_.emplace(stream);
}

std::optional<Stream> OptionalStreamGuard::original_stream() const {
  return guard_ ? std::optional(guard_->original_stream()) : std::nullopt;
}

std::optional<Stream> OptionalStreamGuard::current_stream() const {
  return guard_ ? std::optional(guard_->current_stream()) : std::nullopt;
}

std::optional<Device> OptionalStreamGuard::original_device() const {
  return guard_ ? std::optional(guard_->original_device()) : std::nullopt;
}

std::optional<Device> OptionalStreamGuard::current_device() const {
  return guard_ ? std::optional(guard_->current_device()) : std::nullopt;
}

MultiStreamGuard::MultiStreamGuard(std::span<const Stream> streams) {
  originals_.reserve(streams.size());
  try {
    for (const Stream& stream : streams) originals_.push_back(exchange_stream(stream));
  } catch (...) {
    restore();
    throw;
  }
}

void MultiStreamGuard::restore() noexcept {
  // Backwards, in case two of the streams share a device.
  for (size_t i = originals_.size(); i-- > 0;) restore_stream(originals_[i]);
}

}  // namespace oarlock
