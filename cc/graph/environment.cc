#include "cc/graph/environment.h"

namespace oarlock::graph {
namespace {

std::string text_of(const Datum& datum) {
  const auto* text = datum.as<std::string>();
  return text ? *text : to_string(datum);
}

}  // namespace

const Environment& Environment::forward_only() {
  static const Environment environment;
  return environment;
}

void Environment::raise(const Datum& type, std::span<const Datum> parts) const {
  const std::string name = text_of(type);
  std::string message = parts.empty() ? name : name + ": ";
  for (const Datum& part : parts) message += text_of(part);
  if (name == "ValueError") throw ValueError(message);
  if (name == "TypeError") throw TypeError(message);
  if (name == "IndexError") throw IndexError(message);
  if (name == "OverflowError") throw OverflowError(message);
  if (name == "ZeroDivisionError") throw ZeroDivisionError(message);
  if (name == "NotImplementedError") throw NotImplementedError(message);
  throw Error(message);
}

Datum Environment::call(const Datum& function, std::span<const Datum>) const {
  OARLOCK_THROW(NotImplementedError, "calling ", function, " needs Python");
}

}  // namespace oarlock::graph
