// The only user of nlohmann_json, which is slow to compile.
#include "cc/graph/format/json.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "cc/core/errors.h"

namespace oarlock::graph {
namespace {

// Builds the tree from the parser's events, and so can stop as soon as a limit is passed.
class Builder {
 public:
  explicit Builder(size_t max_values) : max_values_(max_values) {}

  Json result;

  bool null() {
    add(Json::Type::NONE);
    return true;
  }
  bool boolean(bool value) {
    add(Json::Type::BOOL).whole = value;
    return true;
  }
  bool number_integer(int64_t value) {
    add(Json::Type::INTEGER).whole = value;
    return true;
  }
  bool number_unsigned(uint64_t value) {
    OARLOCK_CHECK(value <= INT64_MAX, ValueError, "the integer ", value, " is too large");
    return number_integer(static_cast<int64_t>(value));
  }
  bool number_float(double value, const std::string& text) {
    OARLOCK_CHECK(text.find_first_not_of("-0123456789") != std::string::npos, ValueError,
                  "the integer ", text.substr(0, 40), " is too large");
    add(Json::Type::REAL).real = value;
    return true;
  }
  bool string(std::string& text) {
    add(Json::Type::STRING).text = text;
    return true;
  }
  bool binary(nlohmann::json::binary_t&) { return false; }

  bool start_array(size_t) { return open(Json::Type::ARRAY); }
  bool end_array() {
    open_.pop_back();
    return true;
  }
  bool start_object(size_t) { return open(Json::Type::OBJECT); }
  bool key(std::string& text) {
    open_.back()->keys.push_back(text);
    return true;
  }
  bool end_object() {
    std::vector<std::string_view> keys(open_.back()->keys.begin(), open_.back()->keys.end());
    std::ranges::sort(keys);
    const auto repeated = std::ranges::adjacent_find(keys);
    OARLOCK_CHECK(repeated == keys.end(), ValueError, "the key ", json_string(*repeated),
                  " is repeated");
    open_.pop_back();
    return true;
  }

  bool parse_error(size_t, const std::string&, const std::exception& error) {
    const std::string_view message = error.what();  // "[json.exception.NAME] TEXT"
    OARLOCK_THROW(ValueError,
                  "it is truncated or is not JSON: ", message.substr(message.find(' ') + 1, 200));
  }

 private:
  Json& add(Json::Type type) {
    OARLOCK_CHECK(++count_ <= max_values_, ValueError, "it has more than ", max_values_,
                  " JSON values");
    Json& value = open_.empty() ? result : open_.back()->items.emplace_back();
    value.type = type;
    return value;
  }

  bool open(Json::Type type) {
    OARLOCK_CHECK(open_.size() < Json::kMaxDepth, ValueError, "its JSON nests more than ",
                  Json::kMaxDepth, " deep");
    open_.push_back(&add(type));
    return true;
  }

  std::vector<Json*> open_;
  size_t max_values_;
  size_t count_ = 0;
};

const Json& expect(const Json& json, Json::Type type, std::string_view what) {
  constexpr const char* kNames[] = {"null",     "true or false", "an integer", "a real number",
                                    "a string", "an array",      "an object"};
  OARLOCK_CHECK(json.type == type, ValueError, "'", what, "' must be ",
                kNames[static_cast<size_t>(type)], ", but is ",
                kNames[static_cast<size_t>(json.type)]);
  return json;
}

}  // namespace

Json Json::parse(std::string_view text, size_t max_bytes, size_t max_values) {
  OARLOCK_CHECK(text.size() <= max_bytes, ValueError, "its JSON is over ", max_bytes,
                " bytes long");
  // The parser would take one as the end of the text.
  OARLOCK_CHECK(text.find('\0') == text.npos, ValueError,
                "it is not JSON in UTF-8: it holds a zero byte");
  Builder builder(max_values);
  // `sax_parse` would also link the readers of five binary formats.
  auto input = nlohmann::detail::input_adapter(text.data(), text.data() + text.size());
  nlohmann::detail::parser<nlohmann::json, decltype(input)>(std::move(input)).sax_parse(&builder);
  return std::move(builder.result);
}

bool Json::boolean(std::string_view what) const { return expect(*this, Type::BOOL, what).whole; }

int64_t Json::integer(std::string_view what) const {
  return expect(*this, Type::INTEGER, what).whole;
}

const std::string& Json::string(std::string_view what) const {
  return expect(*this, Type::STRING, what).text;
}

const std::vector<Json>& Json::array(std::string_view what) const {
  return expect(*this, Type::ARRAY, what).items;
}

const Json& Json::object(std::string_view what) const { return expect(*this, Type::OBJECT, what); }

const Json& Json::object(std::string_view what,
                         std::initializer_list<std::string_view> known) const {
  for (const std::string& key : object(what).keys) {
    OARLOCK_CHECK(std::ranges::find(known, key) != known.end(), ValueError, "'", what,
                  "' has the unknown key ", json_string(key));
  }
  return *this;
}

const Json* Json::find(std::string_view key) const {
  const auto found = std::ranges::find(keys, key);
  return found == keys.end() ? nullptr : &items[found - keys.begin()];
}

const Json& Json::at(std::string_view key) const {
  const Json* value = find(key);
  OARLOCK_CHECK(value, ValueError, "the key '", key, "' is missing");
  return *value;
}

std::string json_string(std::string_view text) {
  return nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

}  // namespace oarlock::graph
