// The exceptions that oarlock throws, and the check that throws them.
#pragma once

#include <concepts>
#include <cstdint>
#include <exception>
#include <initializer_list>
#include <string>
#include <string_view>
#include <type_traits>

namespace oarlock {

// Each subclass reaches Python as the built-in exception of its name; Error as RuntimeError.
class Error : public std::exception {
 public:
  explicit Error(std::string message);
  ~Error() override;
  const char* what() const noexcept override { return message_.c_str(); }

  // Starts the message with "op: ". The outermost op wins, being the one that the user called.
  void name_op(std::string_view op);

 private:
  std::string message_;
  size_t op_prefix_length_ = 0;
};

struct ValueError : Error {
  using Error::Error;
};
struct TypeError : Error {
  using Error::Error;
};
struct IndexError : Error {
  using Error::Error;
};
struct OverflowError : Error {
  using Error::Error;
};
struct ZeroDivisionError : Error {
  using Error::Error;
};
struct MemoryError : Error {
  using Error::Error;
};
struct NotImplementedError : Error {
  using Error::Error;
};

// One part of a message: text, a number, or anything with a `to_string` that lookup by argument
// finds. It is erased and trivially destructible so that a check compiles to very little code.
class MessagePart {
 public:
  MessagePart(const char* text) : value_{.object = text}, append_(&append_text) {}
  template <class T>
  MessagePart(const T& value) {
    if constexpr (std::is_array_v<T> || std::is_same_v<T, char*>) {
      *this = MessagePart(static_cast<const char*>(value));
    } else if constexpr (std::floating_point<T>) {
      value_.real = static_cast<double>(value);
      append_ = &append_real;
    } else if constexpr (std::integral<T>) {
      value_.integer = static_cast<int64_t>(value);
      append_ = std::is_same_v<T, bool>   ? &append_bool
                : std::is_same_v<T, char> ? &append_char
                : std::is_signed_v<T>     ? &append_signed
                                          : &append_unsigned;
    } else {
      value_.object = &value;
      append_ = &append_object<T>;
    }
  }

  void append_to(std::string& message) const { append_(message, value_); }

 private:
  union Payload {
    const void* object;
    int64_t integer;
    double real;
  };
  static void append_text(std::string& message, Payload value);
  static void append_bool(std::string& message, Payload value);
  static void append_char(std::string& message, Payload value);
  static void append_signed(std::string& message, Payload value);
  static void append_unsigned(std::string& message, Payload value);
  static void append_real(std::string& message, Payload value);
  template <class T>
  static void append_object(std::string& message, Payload value) {
    const T& object = *static_cast<const T*>(value.object);
    if constexpr (std::is_convertible_v<const T&, std::string_view>) {
      message += std::string_view(object);
    } else {
      message += to_string(object);
    }
  }

  Payload value_;
  void (*append_)(std::string&, Payload);
};

// join_message({"axis ", 3, " of ", shape})
std::string join_message(std::initializer_list<MessagePart> parts);

template <std::derived_from<Error> E>
[[noreturn, gnu::cold, gnu::noinline]] void throw_error(std::initializer_list<MessagePart> parts) {
  throw E(join_message(parts));
}

}  // namespace oarlock

#define OARLOCK_THROW(ErrorType, ...) ::oarlock::throw_error<ErrorType>({__VA_ARGS__})

// The message's parts are evaluated only on failure.
#define OARLOCK_CHECK(condition, ErrorType, ...) \
  do {                                           \
    if (!(condition)) [[unlikely]] {             \
      OARLOCK_THROW(ErrorType, __VA_ARGS__);     \
    }                                            \
  } while (false)
