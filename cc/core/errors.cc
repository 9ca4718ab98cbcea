#include "cc/core/errors.h"

#include <charconv>
#include <utility>

namespace oarlock {

Error::Error(std::string message) : message_(std::move(message)) {}
Error::~Error() = default;

void Error::name_op(std::string_view op) {
  constexpr std::string_view kBuiltIn = "oarlock.";  // How the op tables qualify our own ops.
  if (op.starts_with(kBuiltIn)) op.remove_prefix(kBuiltIn.size());
  const std::string prefix = std::string(op) + ": ";
  message_ = prefix + message_.substr(op_prefix_length_);
  op_prefix_length_ = prefix.size();
}

void MessagePart::append_text(std::string& message, Payload value) {
  message += value.object ? static_cast<const char*>(value.object) : "(null)";
}

void MessagePart::append_bool(std::string& message, Payload value) {
  message += value.integer ? "true" : "false";
}

void MessagePart::append_char(std::string& message, Payload value) {
  message += static_cast<char>(value.integer);
}

void MessagePart::append_signed(std::string& message, Payload value) {
  message += std::to_string(value.integer);
}

void MessagePart::append_unsigned(std::string& message, Payload value) {
  message += std::to_string(static_cast<uint64_t>(value.integer));
}

void MessagePart::append_real(std::string& message, Payload value) {
  char digits[32];
  message.append(digits, std::to_chars(digits, digits + sizeof digits, value.real).ptr);
}

std::string join_message(std::initializer_list<MessagePart> parts) {
  std::string message;
  for (const MessagePart& part : parts) part.append_to(message);
  return message;
}

}  // namespace oarlock
