// JSON from files that are not trusted: bounded in size, and read with checks that name the fault.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

namespace oarlock::graph {

struct Json {
  static constexpr size_t kMaxBytes = 64 << 20;
  static constexpr size_t kMaxValues = 4'000'000;
  static constexpr size_t kMaxDepth = 1100;

  enum class Type : uint8_t { NONE, BOOL, INTEGER, REAL, STRING, ARRAY, OBJECT };

  // Throws ValueError, also for a repeated key, an integer past 64 bits or one of the limits.
  static Json parse(std::string_view text, size_t max_bytes = kMaxBytes,
                    size_t max_values = kMaxValues);

  // These throw ValueError for another type. `what` names the value in the message.
  bool boolean(std::string_view what) const;
  int64_t integer(std::string_view what) const;
  const std::string& string(std::string_view what) const;
  const std::vector<Json>& array(std::string_view what) const;
  const Json& object(std::string_view what) const;
  // An object whose keys are all among these.
  const Json& object(std::string_view what, std::initializer_list<std::string_view> known) const;

  const Json* find(std::string_view key) const;  // Null if it is missing.
  const Json& at(std::string_view key) const;
  const std::string& string_at(std::string_view key) const { return at(key).string(key); }
  int64_t integer_at(std::string_view key) const { return at(key).integer(key); }
  const std::vector<Json>& array_at(std::string_view key) const { return at(key).array(key); }

  Type type = Type::NONE;
  int64_t whole = 0;  // Of a bool too.
  double real = 0;
  std::string text;
  std::vector<Json> items;        // Of an array, or the values of an object.
  std::vector<std::string> keys;  // Of an object, in the order of the file.
};

// As a JSON string. Bytes that are not UTF-8 become U+FFFD.
std::string json_string(std::string_view text);

// "[a, b]", from the text of each item.
template <class Items, class Write>
std::string json_array(const Items& items, const Write& write) {
  std::string text = "[";
  for (const auto& item : items) {
    if (text.size() > 1) text += ", ";
    text += write(item);
  }
  return text + "]";
}

}  // namespace oarlock::graph
