#include "cc/npu/sim/descriptors.h"

#include <cstring>
#include <optional>
#include <string_view>

namespace npu_sim {
namespace {

constexpr uint64_t kMostDimensions = 8;

enum Format : int { kNchw = 0, kNd = 2, kNcdhw = 30, kNcl = 47 };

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

bool format_fits(int format, uint64_t rank) {
  return format == kNd || (format == kNcl && rank == 3) || (format == kNchw && rank == 4) ||
         (format == kNcdhw && rank == 5);
}

void require_on_current_device(const void* address, size_t size) {
  require(resolve(address, size, kOpParamInvalid).device == current_context().device,
          kOpParamInvalid, "memory of a device other than the current one");
}

}  // namespace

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
    return Descriptor{.kind = Kind::kScalar, .scalar = element_at(value, type)};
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
