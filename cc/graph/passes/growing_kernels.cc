#include "cc/graph/passes/growing_kernels.h"

#include <sys/mman.h>
#include <unistd.h>

#include <cstring>
#include <mutex>
#include <optional>
#include <utility>

#include "cc/core/copy.h"
#include "cc/graph/passes/passes.h"

namespace oarlock::graph {
namespace {

// A `concat` that is sure to succeed.
struct Join {
  static std::optional<Join> of(const Call& call, int64_t given_axis) {
    const auto is_plain = [](const Tensor* x) { return x && x->storage() && x->device().is_cpu(); };
    const auto *old = call.input(0).as<Tensor>(), *added = call.input(1).as<Tensor>();
    if (!is_plain(old) || !is_plain(added) || added->numel() == 0) return std::nullopt;
    const int64_t rank = std::ssize(old->shape());
    const int64_t axis = given_axis < 0 ? given_axis + rank : given_axis;
    if (axis < 0 || axis >= rank || added->rank() != old->rank()) return std::nullopt;
    Shape shape = added->shape();
    shape[axis] = old->shape()[axis];
    if (shape != old->shape() || added->dtype() != old->dtype()) return std::nullopt;
    shape[axis] += added->shape()[axis];
    return Join{*old, *added, axis, shape};
  }

  // Whether room to spare would lie between elements.
  bool has_gaps() const { return numel_of(Shape(shape.begin(), shape.begin() + axis)) > 1; }

  void write_addition(const Tensor& grown) const {
    const int64_t offset = old.shape()[axis] * grown.strides()[axis];
    copy_into(grown.as_strided(added.shape(), grown.strides(), offset), added);
  }

  const Tensor &old, &added;
  int64_t axis;
  Shape shape;
};

// The pages that lie wholly in the storage lose their contents, and come back one at a time.
void give_back_pages(const Storage& storage) {
  const auto page = static_cast<uintptr_t>(sysconf(_SC_PAGESIZE));
  const auto start = reinterpret_cast<uintptr_t>(storage.data());
  const uintptr_t begin = (start + page - 1) / page * page;
  const uintptr_t end = (start + storage.bytes()) / page * page;
  if (begin >= end) return;
  for (const int advice : {MADV_NOHUGEPAGE, MADV_DONTNEED}) {
    madvise(reinterpret_cast<void*>(begin), end - begin, advice);
  }
}

class GrowingKernel final : public FusedKernel {
 public:
  GrowingKernel(int64_t axis, bool may_have_gaps) : axis_(axis), may_have_gaps_(may_have_gaps) {}

  bool try_run(const Call& call) const override {
    const std::optional<Join> join = Join::of(call, axis_);
    if (!join) return false;
    const auto& [old, added, axis, shape] = *join;
    const bool has_gaps = join->has_gaps();
    if (has_gaps && !may_have_gaps_) return false;

    const auto strides_for = [&](int64_t capacity) {
      Shape whole = join->shape;
      if (has_gaps) whole[join->axis] = capacity;
      return contiguous_strides(whole);
    };
    const size_t slice_bytes = added.nbytes() / added.shape()[axis];
    int64_t capacity = old.storage().bytes() / slice_bytes;
    const bool is_unseen = call.inputs[0].last_use && old.use_count() == 1 &&
                           !old.autograd_state() && old.storage().is_unshared();
    const bool extends = is_unseen && capacity >= shape[axis] && old.offset() == 0 &&
                         (has_gaps ? old.strides() == strides_for(capacity) : old.is_contiguous());
    if (!extends) capacity = 2 * shape[axis];
    const Tensor grown = Tensor::from_storage(
        extends ? old.storage() : Storage::allocate(capacity * slice_bytes, Device::cpu()),
        old.dtype(), shape, strides_for(capacity));
    if (!extends) {
      // The spare room takes no memory until it is reached, even if the block was used before. The
      // allocator would keep the outgrown block, though nothing asks for that size again.
      const bool spares = spares_memory(call.environment);
      if (spares) give_back_pages(grown.storage());
      copy_into(grown.as_strided(old.shape(), grown.strides(), 0), old);
      if (spares && is_unseen) give_back_pages(old.storage());
    }
    join->write_addition(grown);
    call.output() = grown;
    return true;
  }

 private:
  int64_t axis_;
  bool may_have_gaps_;
};

class AlternatingKernel final : public FusedKernel {
 public:
  explicit AlternatingKernel(int64_t axis) : axis_(axis) {}

  bool try_run(const Call& call) const override {
    const std::optional<Join> join = Join::of(call, axis_);
    if (!join || join->has_gaps() || !join->old.is_contiguous()) return false;
    const std::unique_lock lock(mutex_, std::try_to_lock);
    if (!lock) return false;

    const Tensor& old = join->old;
    Result latest = std::exchange(latest_, {}), reused = std::exchange(earlier_, {});
    const bool continues = latest.storage == old.storage() && latest.is_unchanged() &&
                           old.offset() == 0 && old.nbytes() == latest.bytes;
    const bool is_passed_back = old.storage().identity() == last_identity_;
    const size_t bytes = old.nbytes() + join->added.nbytes();
    if (!continues || !reused.is_unchanged() || !reused.storage.is_unshared() ||
        reused.storage.bytes() < bytes) {
      reused = {Storage::allocate(is_passed_back ? bytes + bytes / 2 : bytes, Device::cpu())};
    }
    const Tensor grown = Tensor::from_storage(reused.storage, old.dtype(), join->shape,
                                              contiguous_strides(join->shape));
    if (const size_t missing = old.nbytes() - reused.bytes; missing > 0) {
      std::memcpy(grown.bytes() + reused.bytes, old.bytes() + reused.bytes, missing);
    }
    join->write_addition(grown);

    if (continues) earlier_ = std::move(latest);
    if (is_passed_back) latest_ = {grown.storage(), bytes, grown.storage().revision()};
    last_identity_ = grown.storage().identity();
    call.output() = grown;
    return true;
  }

 private:
  // The first `bytes` of a storage, as they were returned.
  struct Result {
    bool is_unchanged() const { return revision && storage.revision() == revision; }

    Storage storage;
    size_t bytes = 0;
    std::optional<uint64_t> revision;
  };

  int64_t axis_;
  mutable std::mutex mutex_;
  mutable Result earlier_, latest_;  // The earlier one is a prefix of the latest.
  // Only a hint, as addresses are reused. It keeps results that never come back from being held.
  mutable const void* last_identity_ = nullptr;
};

}  // namespace

std::shared_ptr<const FusedKernel> growing_kernel(int64_t axis, bool may_have_gaps) {
  return std::make_shared<GrowingKernel>(axis, may_have_gaps);
}

std::shared_ptr<const FusedKernel> alternating_kernel(int64_t axis) {
  return std::make_shared<AlternatingKernel>(axis);
}

}  // namespace oarlock::graph
