#include "cc/npu/sim/descriptors.h"

#include <bit>
#include <cmath>
#include <cstring>
#include <optional>
#include <string_view>

namespace npu_sim {
namespace {

constexpr uint64_t kMostDimensions = 8;
constexpr int kFormatNd = 2;

enum class Kind { kTensor, kScalar, kIntArray, kBoolArray };

struct Descriptor {
  Kind kind;
  View view = {};
  long double scalar = 0;
  Dims array = {};
};

struct Executor {
  std::string_view op;
  Plan plan;
  uint64_t workspace_size;
};

std::map<Handle, Descriptor>& descriptors() {
  static auto* instance = new std::map<Handle, Descriptor>;
  return *instance;
}

std::map<Handle, Executor>& executors() {
  static auto* instance = new std::map<Handle, Executor>;
  return *instance;
}

const Descriptor& descriptor_at(Handle handle, Kind kind) {
  require(handle != nullptr, kOpNullptr, "null descriptor");
  const auto found = descriptors().find(handle);
  require(found != descriptors().end() && found->second.kind == kind, kOpParamInvalid,
          "unknown or destroyed descriptor, or one of another kind");
  return found->second;
}

Handle create(const char* name, const std::function<Descriptor()>& describe) {
  Handle handle = nullptr;
  call(name, [&] {
    Descriptor descriptor = describe();
    descriptors().emplace(handle = new_handle(), std::move(descriptor));
    ++machine().descriptors;
  });
  return handle;
}

int destroy(const char* name, Handle handle, Kind kind) {
  return call(name, [&] {
    if (handle == nullptr) return;
    descriptor_at(handle, kind);
    machine().descriptors -= descriptors().erase(handle);
  });
}

std::optional<Executor> take_executor(Handle handle) {
  auto node = executors().extract(handle);
  if (node.empty()) return std::nullopt;
  --machine().executors;
  return std::move(node.mapped());
}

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

bool format_fits(int format, uint64_t rank) {
  return format == kFormatNd || (format == 47 && rank == 3) || (format == 0 && rank == 4) ||
         (format == 30 && rank == 5);
}

void require_on_current_device(const void* address, size_t size) {
  require(resolve(address, size, kOpParamInvalid).device == current_context().device,
          kOpParamInvalid, "memory of a device other than the current one");
}

}  // namespace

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

const View& view_at(Handle tensor) { return descriptor_at(tensor, Kind::kTensor).view; }
long double scalar_at(Handle scalar) { return descriptor_at(scalar, Kind::kScalar).scalar; }
const Dims& int_array_at(Handle array) { return descriptor_at(array, Kind::kIntArray).array; }
const Dims& bool_array_at(Handle array) { return descriptor_at(array, Kind::kBoolArray).array; }

void create_executor(const char* op, Plan plan, uint64_t* workspace_size, Handle* executor) {
  current_context();
  require(workspace_size != nullptr && executor != nullptr, kOpNullptr, "null output pointer");
  for (const View& out : plan.outputs) {
    for (int64_t axis = 0; axis < out.rank(); ++axis) {
      require(out.strides[axis] != 0 || out.dims[axis] < 2 || product(out.dims) == 0,
              kOpParamInvalid, "an output overlaps itself");
    }
  }
  // Some operators need a workspace and some do not, so that callers meet both cases.
  *workspace_size = plan.inputs.size() > 1 ? 1024 : 0;
  executors().emplace(*executor = new_handle(), Executor{op, std::move(plan), *workspace_size});
  ++machine().executors;
}

int launch(const char* op, void* workspace, uint64_t workspace_size, Handle handle,
           Handle stream_handle) {
  // The second phase consumes the executor even when it fails.
  std::optional<Executor> executor;
  locked([&] { executor = take_executor(handle); });
  return call(op, [&] {
    require(executor.has_value(), kOpNullptr, "null, unknown or already used executor");
    require(executor->op == op, kOpParamInvalid, "executor of another operator");
    const auto stream = stream_of_current_context(stream_handle);
    const uint64_t needed = executor->workspace_size;
    require(needed == 0 || workspace != nullptr, kOpNullptr, "null workspace");
    require(workspace_size >= needed, kOpParamInvalid, "the workspace is too small");
    if (needed > 0) require_on_current_device(workspace, needed);
    for (const auto* views : {&executor->plan.inputs, &executor->plan.outputs}) {
      for (const View& view : *views) {
        if (product(view.dims) > 0) require_on_current_device(view.storage, view.storage_bytes);
      }
    }
    stream->enqueue([plan = std::move(executor->plan), workspace, needed] {
      if (needed > 0)
        std::memset(resolve(workspace, needed, kDeviceMemoryError).data, 0xff, needed);
      plan.run(plan.inputs, plan.outputs);
    });
  });
}

extern "C" {

Handle aclCreateTensor(const int64_t* dims, uint64_t rank, int type, const int64_t* strides,
                       int64_t offset, int format, const int64_t* storage_dims,
                       uint64_t storage_rank, void* data) {
  return create(__func__, [&] {
    require(rank <= kMostDimensions && format_fits(format, rank), kOpParamInvalid,
            "too many dimensions, or a format that does not fit them");
    require(reinterpret_cast<uintptr_t>(data) % 32 == 0, kOpParamInvalid, "unaligned storage");
    const int64_t stored = product(Dims(storage_dims, storage_dims + storage_rank));
    View view{Dims(dims, dims + rank), Dims(rank), offset, type, data, stored * size_of(type)};
    int64_t last = offset;
    for (int64_t axis = view.rank() - 1, dense = 1; axis >= 0; dense *= dims[axis--]) {
      view.strides[axis] = strides != nullptr ? strides[axis] : dense;
      require(dims[axis] >= 0 && view.strides[axis] >= 0, kOpParamInvalid, "negative extent");
      last += (dims[axis] - 1) * view.strides[axis];
    }
    require(offset >= 0 && (product(view.dims) == 0 || last < stored), kOpParamInvalid,
            "the view reaches outside its storage");
    return Descriptor{.kind = Kind::kTensor, .view = std::move(view)};
  });
}

Handle aclCreateScalar(void* value, int type) {
  return create(__func__, [&] {
    require(value != nullptr && size_of(type) > 0, kOpNullptr, "null value");
    return Descriptor{.kind = Kind::kScalar, .scalar = load<long double>(value, type)};
  });
}

Handle aclCreateIntArray(const int64_t* values, uint64_t count) {
  return create(__func__, [&] {
    return Descriptor{.kind = Kind::kIntArray, .array = Dims(values, values + count)};
  });
}

Handle aclCreateBoolArray(const bool* values, uint64_t count) {
  return create(__func__, [&] {
    return Descriptor{.kind = Kind::kBoolArray, .array = Dims(values, values + count)};
  });
}

int aclDestroyTensor(Handle tensor) { return destroy(__func__, tensor, Kind::kTensor); }
int aclDestroyScalar(Handle scalar) { return destroy(__func__, scalar, Kind::kScalar); }
int aclDestroyIntArray(Handle array) { return destroy(__func__, array, Kind::kIntArray); }
int aclDestroyBoolArray(Handle array) { return destroy(__func__, array, Kind::kBoolArray); }

int aclDestroyAclOpExecutor(Handle executor) {
  return call(__func__, [&] {
    require(take_executor(executor).has_value(), kOpInnerNullptr, "not a live executor");
  });
}

}  // extern "C"

}  // namespace npu_sim
