#include "cc/npu/sim/descriptors.h"

#include <atomic>
#include <cstdlib>
#include <cstring>
#include <optional>
#include <set>
#include <string_view>

namespace npu_sim {
namespace {

constexpr uint64_t kMostDimensions = 8;

constinit std::atomic<bool> operators_ended = false;

enum class Kind { kTensor, kScalar, kIntArray, kBoolArray, kTensorList };

struct Descriptor {
  Kind kind;
  View view = {};
  Number scalar = 0;
  int scalar_type = kFloat;
  Dims array = {};
  std::vector<Handle> members = {};
};

struct Executor {
  std::string_view op;
  Views tensors;
  Work work;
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
    for (const Handle member : descriptor_at(handle, kind).members) {
      descriptor_at(member, Kind::kTensor);
      machine().descriptors -= descriptors().erase(member);
    }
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

// Those of the first phase in progress.
Views& named_tensors() {
  static auto* instance = new Views;
  return *instance;
}

View input_at(Handle tensor) {
  const View& view = descriptor_at(tensor, Kind::kTensor).view;
  require(view.type != kBfloat16 || !is_older_chip(), kOpParamInvalid, "this chip has no bfloat16");
  return named_tensors().emplace_back(view);
}

View output_at(Handle tensor) {
  const View out = input_at(tensor);
  for (int64_t axis = 0; axis < out.rank(); ++axis) {
    require(out.strides[axis] != 0 || out.dims[axis] < 2 || out.count() == 0, kOpParamInvalid,
            "an output overlaps itself");
  }
  return out;
}

}  // namespace

In::In(Handle tensor) : View(input_at(tensor)) {}
Out::Out(Handle tensor) : View(output_at(tensor)) {}
MaybeIn::MaybeIn(Handle tensor) : View(tensor ? input_at(tensor) : View()) {}
MaybeOut::MaybeOut(Handle tensor) : View(tensor ? output_at(tensor) : View()) {}
Ints::Ints(Handle array) : Dims(descriptor_at(array, Kind::kIntArray).array) {}

List::List(Handle list) {
  for (const Handle member : descriptor_at(list, Kind::kTensorList).members) {
    push_back(input_at(member));
  }
}

Scalar::Scalar(Handle scalar)
    : value(descriptor_at(scalar, Kind::kScalar).scalar),
      type(descriptor_at(scalar, Kind::kScalar).scalar_type) {}

OutputMask::OutputMask(Handle array) {
  const Dims& wanted = descriptor_at(array, Kind::kBoolArray).array;
  require(wanted.size() == 3, kOpParamInvalid, "outputMask needs three entries");
  input = wanted[0], weight = wanted[1], bias = wanted[2];
}

Text::Text(Handle text) {
  require(text != nullptr, kOpNullptr, "null string");
  assign(static_cast<const char*>(text));
}

void begin_plan(const char* op) {
  // An operator has static objects, which its first use makes and exit destroys.
  static auto* used = new std::set<const char*>;
  if (used->insert(op).second) std::atexit([] { operators_ended = true; });
  current_context();
  named_tensors().clear();
}

void create_executor(const char* op, Work work, uint64_t* workspace_size, Handle* executor) {
  require(workspace_size != nullptr && executor != nullptr, kOpNullptr, "null output pointer");
  // Some operators need a workspace and some do not, so that callers meet both cases.
  *workspace_size = named_tensors().size() > 2 ? 1024 : 0;
  executors().emplace(*executor = new_handle(),
                      Executor{op, std::move(named_tensors()), std::move(work), *workspace_size});
  ++machine().executors;
}

int launch(const char* op, void* workspace, uint64_t workspace_size, Handle handle,
           Handle stream_handle) {
  // The second phase consumes the executor even when it fails.
  std::optional<Executor> executor;
  locked([&] { executor = take_executor(handle); });
  const int code = call(op, [&] {
    require(executor.has_value(), kOpNullptr, "null, unknown or already used executor");
    require(executor->op == op, kOpParamInvalid, "executor of another operator");
    const auto stream = stream_of_current_context(stream_handle);
    const uint64_t needed = executor->workspace_size;
    require(needed == 0 || workspace != nullptr, kOpNullptr, "null workspace");
    require(workspace_size >= needed, kOpParamInvalid, "the workspace is too small");
    if (needed > 0) require_on_current_device(workspace, needed);
    for (const View& view : executor->tensors) {
      if (view.count() > 0) require_on_current_device(view.storage, view.storage_bytes);
    }
    stream->enqueue([work = std::move(executor->work), workspace, needed] {
      if (needed > 0)
        std::memset(resolve(workspace, needed, kDeviceMemoryError).data, 0xff, needed);
      require(!operators_ended, kVectorCoreException,
              "work ran after exit had destroyed aclnn's static objects");
      work();
    });
  });
  // Only aclrtGetLastError tells the runtime's own code.
  const bool from_aclnn = code / 1000 == kOpNullptr / 1000 || code / 1000 == kOpInnerNullptr / 1000;
  return code == 0 || from_aclnn ? code : kOpRuntimeError;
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
    View view{.dims = Dims(dims, dims + rank),
              .strides = Dims(rank),
              .offset = offset,
              .type = type,
              .format = format,
              .storage = data,
              .storage_bytes = stored * size_of(type),
              .given = true};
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
    return Descriptor{
        .kind = Kind::kScalar, .scalar = element_at(value, type), .scalar_type = type};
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

Handle aclCreateTensorList(const Handle* tensors, uint64_t count) {
  return create(__func__, [&] {
    for (uint64_t i = 0; i < count; ++i) descriptor_at(tensors[i], Kind::kTensor);
    return Descriptor{.kind = Kind::kTensorList, .members = {tensors, tensors + count}};
  });
}

// The members go with the list.
int aclDestroyTensorList(Handle list) { return destroy(__func__, list, Kind::kTensorList); }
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
