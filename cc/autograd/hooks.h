// Functions that see, and may replace, a tensor's gradient as it passes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "cc/autograd/node.h"

namespace oarlock::autograd {

// Returns the gradient to use instead, or an undefined tensor to keep it.
using Hook = std::function<Tensor(const Tensor&)>;

class LeafWatcher;

// What is attached to the outputs of one node.
class HookList {
 public:
  struct Entry {
    uint32_t output;
    std::shared_ptr<const Hook> hook;  // Either this,
    Shared<Node> accumulator;          // or where `retain_grad` keeps the gradient.
  };

  struct Watch {
    std::weak_ptr<LeafWatcher> watcher;
    size_t index = 0;  // Of this leaf among the watcher's.
  };

  void add(uint32_t output, std::shared_ptr<const Hook> hook);
  bool remove(const Hook* hook);
  void retain(uint32_t output, Shared<Node> accumulator);
  void stop_retaining(const Node* accumulator);

  // A copy, so that a hook may add and remove hooks.
  std::vector<Entry> entries();

  void set_watch(Watch watch);
  Watch watch();

 private:
  bool remove_entry(const Hook* hook, const Node* accumulator);

  SpinLock lock_;
  std::vector<Entry> entries_;
  Watch watch_;
};

// Made on first use.
std::shared_ptr<HookList> hooks_of(Node& node);

// Keeps neither the hook nor the tape alive.
class HookHandle {
 public:
  HookHandle(std::weak_ptr<HookList> list, std::weak_ptr<const Hook> hook)
      : list_(std::move(list)), hook_(std::move(hook)) {}

  // False if it was gone already.
  bool remove();

 private:
  std::weak_ptr<HookList> list_;
  std::weak_ptr<const Hook> hook_;
};

// Hooks run in the order of registration, on the sum of the tensor's gradients. Throws unless the
// tensor requires a gradient.
HookHandle register_hook(const Tensor& tensor, Hook hook);

}  // namespace oarlock::autograd
