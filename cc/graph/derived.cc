#include "cc/graph/derived.h"

#include <algorithm>
#include <atomic>
#include <cstring>
#include <optional>
#include <unordered_map>
#include <utility>
#include <vector>

#include "cc/core/copy.h"
#include "cc/core/parallel.h"

namespace oarlock::graph {
namespace {

bool have_same_bytes(const Tensor& a, const Tensor& b) {
  constexpr int64_t kBytesPerTask = 1 << 17;
  std::atomic<bool> same = true;
  parallel_for(a.nbytes(), kBytesPerTask, [&](int64_t begin, int64_t end) {
    if (std::memcmp(a.bytes() + begin, b.bytes() + begin, end - begin) != 0) same = false;
  });
  return same;
}

// A source, as it was before something was made from it.
class Stamp {
 public:
  explicit Stamp(const Tensor* source) {
    if (!source) return;
    revision_ = source->storage().revision();
    seen_ = revision_ ? source->alias() : copy_of(*source);
  }

  bool matches(const Tensor* source) const {
    if (!source || !seen_.defined()) return !source && !seen_.defined();
    if (source->dtype() != seen_.dtype() || source->shape() != seen_.shape()) return false;
    // Once a loan has ended, the copy gives way to a revision.
    if (source->storage().revision() != revision_) return false;
    if (!revision_) return have_same_bytes(contiguous(*source), seen_);
    return source->storage() == seen_.storage() && source->offset() == seen_.offset() &&
           source->strides() == seen_.strides();
  }

 private:
  std::optional<uint64_t> revision_;
  // With a revision, a view that keeps the memory, so that no other takes its address. Else a copy.
  Tensor seen_;
};

}  // namespace

struct AnyDerived::Entry {
  explicit Entry(const Request& request)
      : type(request.type),
        stamps(request.sources.begin(), request.sources.end()),
        settings(request.settings.begin(), request.settings.end()) {}

  bool answers(const Request& request) const {
    return type == request.type && std::ranges::equal(settings, request.settings) &&
           std::ranges::equal(stamps, request.sources, &Stamp::matches);
  }

  const std::type_info& type;
  std::vector<Stamp> stamps;
  std::vector<double> settings;
  Value value;
};

// The entries that any program holds, by the address of their first source.
class AnyDerived::Registry {
 public:
  // Never destroyed, since threads may outlive static destructors.
  static Registry& instance() {
    static Registry& registry = *new Registry;
    return registry;
  }

  std::shared_ptr<Entry> find(const Request& request) {
    std::vector<std::shared_ptr<Entry>> candidates;
    {
      const std::lock_guard lock(mutex_);
      for (auto [item, end] = entries_.equal_range(key_of(request)); item != end; ++item) {
        if (auto entry = item->second.lock()) candidates.push_back(std::move(entry));
      }
    }
    for (const auto& entry : candidates) {
      if (entry->answers(request)) return entry;
    }
    return nullptr;
  }

  void add(const Request& request, const std::shared_ptr<Entry>& entry) {
    const std::lock_guard lock(mutex_);
    if (entries_.size() >= size_to_sweep_) {
      std::erase_if(entries_, [](const auto& item) { return item.second.expired(); });
      size_to_sweep_ = 2 * entries_.size() + 1;
    }
    entries_.emplace(key_of(request), entry);
  }

 private:
  static const void* key_of(const Request& request) {
    for (const Tensor* source : request.sources) {
      if (source) return source->address();
    }
    return nullptr;
  }

  std::mutex mutex_;
  std::unordered_multimap<const void*, std::weak_ptr<Entry>> entries_;
  size_t size_to_sweep_ = 0;
};

AnyDerived::Value AnyDerived::get(const Request& request,
                                  const std::function<Value()>& make) const {
  const auto held = [&] {
    const std::lock_guard lock(mutex_);
    return entry_;
  };
  const auto hold = [&](std::shared_ptr<Entry> entry) {
    const std::lock_guard lock(mutex_);
    entry_.swap(entry);
  };
  if (const auto entry = held(); entry && entry->answers(request)) [[likely]]
    return entry->value;
  hold(nullptr);  // Before its successor is made, so that the two do not take memory at once.

  std::shared_ptr<Entry> entry = Registry::instance().find(request);
  if (!entry) {
    entry = std::make_shared<Entry>(request);
    entry->value = make();
    Registry::instance().add(request, entry);
  }
  hold(entry);
  return entry->value;
}

}  // namespace oarlock::graph
