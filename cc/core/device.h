// Names for devices and streams. Holding one opens nothing.
#pragma once

#include <concepts>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include "cc/core/errors.h"

namespace oarlock {

// A device's number. It is a class so that a wider integer is checked, and never wraps around.
class DeviceIndex {
 public:
  static constexpr int kMax = INT16_MAX;

  constexpr DeviceIndex() = default;
  template <std::integral T>
  constexpr DeviceIndex(T index) : value_(static_cast<int16_t>(index)) {
    OARLOCK_CHECK(std::cmp_greater_equal(index, 0) && std::cmp_less_equal(index, kMax), IndexError,
                  "device index ", index, " is out of range");
  }
  constexpr operator int() const { return value_; }

 private:
  int16_t value_ = 0;
};

// Other values are handed out by register_backend.
enum class DeviceType : uint8_t { UNSPECIFIED, CPU };

class Device {
 public:
  // No device in particular: an op then uses that of its tensors, or the default device.
  constexpr Device() = default;
  // The thread's current device of this type, at the time of use.
  constexpr explicit Device(DeviceType type) : type_(type) {}
  constexpr Device(DeviceType type, DeviceIndex index)
      : type_(type),
        has_index_(type != DeviceType::CPU),
        index_(has_index_ ? index : DeviceIndex()) {}

  static constexpr Device cpu() { return Device(DeviceType::CPU); }
  static Device parse(std::string_view text);  // "cpu", "TYPE" or "TYPE:1". Throws ValueError.

  constexpr DeviceType type() const { return type_; }
  constexpr bool is_cpu() const { return type_ == DeviceType::CPU; }
  constexpr bool is_specified() const { return type_ != DeviceType::UNSPECIFIED; }
  constexpr bool has_index() const { return has_index_; }
  constexpr DeviceIndex index() const { return index_; }

  friend constexpr bool operator==(Device a, Device b) {
    return a.type_ == b.type_ && a.has_index_ == b.has_index_ && int{a.index_} == int{b.index_};
  }

 private:
  DeviceType type_ = DeviceType::UNSPECIFIED;
  bool has_index_ = false;
  DeviceIndex index_;
};

// The YAML dialect's spellings.
using Place = Device;
constexpr Device CPUPlace() { return Device::cpu(); }

// A queue of work on a device. The back end gives `id` its meaning; 0 is the default stream.
struct Stream {
  Device device;
  int64_t id = 0;

  friend bool operator==(const Stream&, const Stream&) = default;
};

// Fills in what `device` leaves open, and checks that the result exists.
Device resolve_device(Device device);

// Where this thread creates tensors. Every thread starts with the CPU.
Device default_device();
void set_default_device(Device device);

std::string to_string(DeviceIndex index);
std::string to_string(DeviceType type);
std::string to_string(Device device);

}  // namespace oarlock
