#include "cc/npu/sim/view.h"

#include <algorithm>
#include <bit>
#include <cfloat>
#include <cmath>
#include <cstring>

#include "cc/npu/sim/machine.h"

namespace npu_sim {
namespace {

#ifdef __aarch64__
using Half = __fp16;  // Before version 13, g++ has no _Float16 there.
#else
using Half = _Float16;
#endif

template <typename T>
T get(const void* at) {
  T value;
  std::memcpy(&value, at, sizeof value);
  return value;
}

template <typename T>
void set(void* at, T value) {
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
      return static_cast<float>(get<Half>(at));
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
      return set<float>(at, value);
    case kDouble:
      return set<double>(at, value);
    case kFloat16:
      return set(at, static_cast<Half>(static_cast<float>(value)));
    case kBfloat16:
      return set(at, to_bfloat16(value));
    case kBool:
      return set<uint8_t>(at, value != 0);
    default:
      // Integers wrap.
      const int64_t whole = std::abs(value) < 0x1p127 ? static_cast<__int128>(value) : INT64_MIN;
      std::memcpy(at, &whole, size_of(type));
  }
}

template <typename Wide>
Wide saturated(Wide value, int type) {
  if (!is_floating(type) || type == kDouble) return value;
  const Wide most = type == kFloat16 ? 65504 : FLT_MAX;
  return std::isnan(value) ? 0 : std::clamp(value, -most, most);
}

// Looked up when queued work runs, by which time the caller may have freed the memory.
class Memory {
 public:
  explicit Memory(const View& view)
      : storage_(view.storage),
        size_(size_of(view.type)),
        stored_(view.storage_bytes / size_),
        bytes_(stored_ ? resolve(storage_, view.storage_bytes, kDeviceMemoryError).data : nullptr) {
  }

  std::byte* at(uint64_t position) const {
    if (position < stored_) return bytes_ + position * size_;
    const uintptr_t stray = reinterpret_cast<uintptr_t>(storage_) + position * size_;
    return resolve(reinterpret_cast<void*>(stray), size_, kVectorCoreException).data;
  }

 private:
  const void* storage_;
  size_t size_;
  size_t stored_;
  std::byte* bytes_;
};

template <typename Wide>
std::vector<Wide> load_all(const View& view, const Dims& positions) {
  if (positions.empty()) return {};
  const Memory memory(view);
  std::vector<Wide> values(positions.size());
  for (size_t i = 0; i < values.size(); ++i) {
    values[i] = load<Wide>(memory.at(positions[i]), view.type);
  }
  return values;
}

template <typename Wide>
void store_all(const View& view, const Dims& positions, const std::vector<Wide>& values,
               bool saturate) {
  if (positions.empty()) return;
  const Memory memory(view);
  for (size_t i = 0; i < positions.size(); ++i) {
    const Wide value = values.at(i);
    store(memory.at(positions[i]), view.type, saturate ? saturated(value, view.type) : value);
  }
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

bool is_floating(int type) {
  return type == kFloat || type == kFloat16 || type == kBfloat16 || type == kDouble;
}

Number element_at(const void* host, int type) { return load<Number>(host, type); }

Number rounded(Number value, int type) {
  std::byte bytes[8];
  store(bytes, type, is_older_chip() ? saturated(value, type) : value);
  return load<Number>(bytes, type);
}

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

View View::dense(const Dims& dims) {
  View view{dims, Dims(dims.size(), 1)};
  for (int64_t axis = view.rank() - 1; axis > 0; --axis) {
    view.strides[axis - 1] = view.strides[axis] * dims[axis];
  }
  return view;
}

View View::permuted(const Dims& order) const {
  View result = *this;
  for (int64_t axis = 0; axis < rank(); ++axis) {
    result.dims[axis] = dims[order[axis]];
    result.strides[axis] = strides[order[axis]];
  }
  return result;
}

View View::narrowed(int64_t axis, int64_t start, int64_t length) const {
  View result = *this;
  result.offset += start * strides[axis];
  result.dims[axis] = length;
  return result;
}

View View::unsqueezed(int64_t axis, int64_t axes) const {
  View result = *this;
  result.dims.insert(result.dims.begin() + axis, axes, 1);
  result.strides.insert(result.strides.begin() + axis, axes, 0);
  return result;
}

Dims View::positions() const {
  Dims all(count()), index(rank());
  int64_t position = offset;
  for (int64_t& next : all) {
    next = position;
    for (int64_t axis = rank() - 1; axis >= 0; --axis) {
      position += strides[axis];
      if (++index[axis] < dims[axis]) break;
      position -= strides[axis] * dims[axis];
      index[axis] = 0;
    }
  }
  return all;
}

Values View::read() const { return load_all<double>(*this, positions()); }
Numbers View::read_at(const Dims& at) const { return load_all<Number>(*this, at); }

void View::write(const Values& values) const {
  store_all(*this, positions(), values, is_older_chip());
}

void View::write(const Numbers& values) const {
  store_all(*this, positions(), values, is_older_chip());
}

void View::put_at(const Dims& at, const Numbers& values) const {
  store_all(*this, at, values, false);
}

void View::assign(const View& source) const {
  if (type != source.type) return write(source.read_exactly());
  if (count() == 0) return;
  // Element by element with no buffer between, so that overlapping views go wrong as on a device.
  const Dims to = positions(), from = source.positions();
  const Memory target(*this), origin(source);
  const size_t size = size_of(type);
  for (size_t i = 0; i < to.size(); ++i) std::memmove(target.at(to[i]), origin.at(from[i]), size);
}

}  // namespace npu_sim
