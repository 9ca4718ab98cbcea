// Something costly that is made from tensors which seldom change, such as packed weights.
//
//   Derived<Packed> packed_;  // A member of a FusedKernel.
//   const auto packed = packed_.get({&weight, bias}, {groups}, [&] { return pack(weight, bias); });
//
// It is made again after any write to one of the tensors. Nothing counts the writes to memory that
// another library can reach, so such a tensor is copied, and compared at each use. Programs that
// derive the same thing from the same memory share one, which lives as long as any of them uses it.
#pragma once

#include <functional>
#include <initializer_list>
#include <memory>
#include <mutex>
#include <span>
#include <typeinfo>

#include "cc/core/tensor.h"

namespace oarlock::graph {

// Derived<T>, for any T.
class AnyDerived {
 public:
  struct Request {
    const std::type_info& type;
    std::span<const Tensor* const> sources;
    std::span<const double> settings;
  };
  using Value = std::shared_ptr<const void>;

  Value get(const Request& request, const std::function<Value()>& make) const;

 private:
  struct Entry;
  class Registry;

  mutable std::mutex mutex_;
  mutable std::shared_ptr<Entry> entry_;
};

// Any number of threads may use one at once.
template <class T>
class Derived {
 public:
  // What make() returns, which must depend only on the `sources` and the `settings`. A source is
  // dense and on the CPU, or null for one that is absent. No lock is held during make(), and
  // threads may race to call it.
  template <class Make>
  std::shared_ptr<const T> get(std::initializer_list<const Tensor*> sources,
                               std::initializer_list<double> settings, const Make& make) const {
    const auto make_any = [&]() -> AnyDerived::Value { return std::make_shared<const T>(make()); };
    return std::static_pointer_cast<const T>(any_.get({typeid(T), sources, settings}, make_any));
  }

 private:
  AnyDerived any_;
};

}  // namespace oarlock::graph
