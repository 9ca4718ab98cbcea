#include "cc/npu/sim/view.h"

#include <bit>
#include <cmath>
#include <cstring>

#include "cc/npu/sim/machine.h"

namespace npu_sim {
namespace {

template <typename T>
T get(const void* at) {
  T value;
  std::memcpy(&value, at, sizeof value);
  return value;
}

template <typename T>
void put(void* at, T value) {
  std::memcpy(at, &value, sizeof value);
}

template <typename Wide>
Wide load(const void* at, int type) {
  switch (type) {
    case kFloat:
      return get<float>(at);
    case kDouble:
      return get<double>(at);
    case kFloat16:
      return static_cast<float>(get<_Float16>(at));
    case kBfloat16:
      return std::bit_cast<float>(uint32_t{get<uint16_t>(at)} << 16);
    case kInt8:
      return get<int8_t>(at);
    case kInt16:
      return get<int16_t>(at);
    case kInt32:
      return get<int32_t>(at);
    case kInt64:
      return get<int64_t>(at);
    default:
      return get<uint8_t>(at);
  }
}

uint16_t to_bfloat16(float value) {
  if (std::isnan(value)) return 0x7fc0;
  const auto bits = std::bit_cast<uint32_t>(value);
  return (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
}

template <typename Wide>
void store(void* at, int type, Wide value) {
  switch (type) {
    case kFloat:
      return put<float>(at, value);
    case kDouble:
      return put<double>(at, value);
    case kFloat16:
      return put(at, static_cast<_Float16>(static_cast<float>(value)));
    case kBfloat16:
      return put(at, to_bfloat16(value));
    case kBool:
      return put<uint8_t>(at, value != 0);
    default:
      const int64_t whole = std::abs(value) < 0x1p63 ? static_cast<int64_t>(value) : INT64_MIN;
      std::memcpy(at, &whole, size_of(type));
  }
}

std::vector<std::byte*> element_addresses(const View& view) {
  const int64_t count = product(view.dims);
  if (count == 0) return {};
  const int64_t size = size_of(view.type);
  std::byte* at = resolve(view.storage, view.storage_bytes, kDeviceMemoryError).data;
  int64_t position = view.offset;
  std::vector<std::byte*> addresses(count);
  Dims index(view.rank());
  for (std::byte*& address : addresses) {
    address = at + position * size;
    for (int64_t axis = view.rank() - 1; axis >= 0; --axis) {
      position += view.strides[axis];
      if (++index[axis] < view.dims[axis]) break;
      position -= view.strides[axis] * view.dims[axis];
      index[axis] = 0;
    }
  }
  return addresses;
}

}  // namespace

size_t size_of(int type) {
  switch (type) {
    case kInt8:
    case kUint8:
    case kBool:
      return 1;
    case kFloat16:
    case kBfloat16:
    case kInt16:
      return 2;
    case kFloat:
    case kInt32:
      return 4;
    case kInt64:
    case kDouble:
      return 8;
    default:
      refuse(kOpParamInvalid, "unsupported data type");
  }
}

long double element_at(const void* host, int type) { return load<long double>(host, type); }

int64_t product(const Dims& dims) {
  int64_t result = 1;
  for (const int64_t dim : dims) result *= dim;
  return result;
}

View View::broadcast_to(const Dims& shape) const {
  require(dims.size() <= shape.size(), kOpParamInvalid, "shapes do not broadcast");
  View result = *this;
  result.dims = shape;
  result.strides.assign(shape.size(), 0);
  for (size_t axis = 0, lead = shape.size() - dims.size(); axis < dims.size(); ++axis) {
    if (dims[axis] == 1) continue;
    require(dims[axis] == shape[lead + axis], kOpParamInvalid, "shapes do not broadcast");
    result.strides[lead + axis] = strides[axis];
  }
  return result;
}

Values View::read() const {
  Values values;
  values.reserve(product(dims));
  for (const std::byte* at : element_addresses(*this)) values.push_back(load<double>(at, type));
  return values;
}

void View::write(const Values& values) const {
  size_t next = 0;
  for (std::byte* at : element_addresses(*this)) store(at, type, values.at(next++));
}

// Element by element with no buffer between, so that overlapping views go wrong as on a device.
void View::assign(const View& source) const {
  const auto from = element_addresses(source);
  const size_t size = size_of(type);
  size_t next = 0;
  for (std::byte* at : element_addresses(*this)) {
    if (type == source.type) {
      std::memmove(at, from[next++], size);
    } else {
      store(at, type, load<long double>(from[next++], source.type));
    }
  }
}

void View::fill(long double value) const {
  for (std::byte* at : element_addresses(*this)) store(at, type, value);
}

}  // namespace npu_sim
