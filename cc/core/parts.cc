#include "cc/core/parts.h"

#include <utility>

namespace oarlock {
namespace {

std::vector<Value> boxed(std::initializer_list<detail::Boxable> values) {
  std::vector<Value> all;
  for (const detail::Boxable& value : values) all.push_back(value.boxed());
  return all;
}

}  // namespace

constinit thread_local PartListener* detail::part_listener = nullptr;

PartsGuard::PartsGuard(PartListener& listener)
    : previous_(std::exchange(detail::part_listener, &listener)) {}

PartsGuard::~PartsGuard() { detail::part_listener = previous_; }

void detail::tell_of_part(const char* op, std::initializer_list<Boxable> arguments,
                          std::initializer_list<Boxable> outputs) {
  part_listener->heard(op, boxed(arguments), boxed(outputs));
}

}  // namespace oarlock
