#include "cc/graph/derived.h"

#include <algorithm>
#include <optional>
#include <unordered_map>
#include <utility>
#include <vector>

namespace oarlock::graph {
namespace {

// A source, as it was before something was made from it.
class Stamp {
 public:
  explicit Stamp(const Tensor* source) {
    if (!source) return;
    view_ = source->alias();
    revision_ = source->storage().revision();
  }

  bool matches(const Tensor* source) const {
    if (!source || !view_.defined()) return !source && !view_.defined();
    return source->storage() == view_.storage() && revision_ &&
           source->storage().revision() == revision_ && source->offset() == view_.offset() &&
           source->dtype() == view_.dtype() && source->shape() == view_.shape() &&
           source->strides() == view_.strides();
  }

 private:
  Tensor view_;  // It keeps the memory, so that no other takes its address.
  std::optional<uint64_t> revision_;
};

}  // namespace

bool writes_are_noticed(const Tensor& tensor) {
  return tensor.storage() && tensor.storage().revision();
}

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
    const std::lock_guard lock(mutex_);
    for (auto [item, end] = entries_.equal_range(key_of(request)); item != end; ++item) {
      if (auto entry = item->second.lock(); entry && entry->answers(request)) return entry;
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
    if (request.sources.empty() || !request.sources[0]) return nullptr;
    return request.sources[0]->address();
  }

  std::mutex mutex_;
  std::unordered_multimap<const void*, std::weak_ptr<Entry>> entries_;
  size_t size_to_sweep_ = 0;
};

AnyDerived::Value AnyDerived::get(const Request& request,
                                  const std::function<Value()>& make) const {
  {
    const std::lock_guard lock(mutex_);
    if (entry_ && entry_->answers(request)) [[likely]]
      return entry_->value;
    entry_.reset();  // Before its successor is made, so that the two do not take memory at once.
  }
  const auto is_noticed = [](const Tensor* source) {
    return !source || writes_are_noticed(*source);
  };
  if (!std::ranges::all_of(request.sources, is_noticed)) return make();

  std::shared_ptr<Entry> entry = Registry::instance().find(request);
  if (!entry) {
    entry = std::make_shared<Entry>(request);
    entry->value = make();
    Registry::instance().add(request, entry);
  }
  const std::lock_guard lock(mutex_);
  entry_ = entry;
  return entry->value;
}

}  // namespace oarlock::graph
