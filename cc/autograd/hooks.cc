#include "cc/autograd/hooks.h"

#include <mutex>
#include <utility>

#include "cc/autograd/history.h"

namespace oarlock::autograd {

void HookList::add(uint32_t output, std::shared_ptr<const Hook> hook) {
  const std::lock_guard guard(lock_);
  entries_.push_back({output, std::move(hook), {}});
}

bool HookList::remove(const Hook* hook) { return remove_entry(hook, nullptr); }

void HookList::retain(uint32_t output, Shared<Node> accumulator) {
  const std::lock_guard guard(lock_);
  entries_.push_back({output, nullptr, std::move(accumulator)});
}

void HookList::stop_retaining(const Node* accumulator) { remove_entry(nullptr, accumulator); }

// Callers hold a reference to what they remove, so nothing is destroyed under the lock.
bool HookList::remove_entry(const Hook* hook, const Node* accumulator) {
  const std::lock_guard guard(lock_);
  return std::erase_if(entries_, [&](const Entry& entry) {
           return entry.hook.get() == hook && entry.accumulator.get() == accumulator;
         }) > 0;
}

std::vector<HookList::Entry> HookList::entries() {
  const std::lock_guard guard(lock_);
  return entries_;
}

void HookList::set_watch(Watch watch) {
  const std::lock_guard guard(lock_);
  watch_ = std::move(watch);
}

HookList::Watch HookList::watch() {
  const std::lock_guard guard(lock_);
  return watch_;
}

std::shared_ptr<HookList> hooks_of(Node& node) {
  const std::lock_guard guard(node.lock);
  if (!node.hooks) node.hooks = std::make_shared<HookList>();
  return node.hooks;
}

bool HookHandle::remove() {
  const auto list = list_.lock();
  const auto hook = hook_.lock();
  return list && hook && list->remove(hook.get());
}

HookHandle register_hook(const Tensor& tensor, Hook hook) {
  const Edge edge = edge_of(tensor);
  OARLOCK_CHECK(edge, Error, "cannot register a hook on a tensor whose stop_gradient is true");
  const auto list = hooks_of(*edge.node.get());
  const auto shared = std::make_shared<const Hook>(std::move(hook));
  list->add(edge.output, shared);
  return {list, shared};
}

}  // namespace oarlock::autograd
