#include "cc/graph/datum.h"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "cc/core/copy.h"

namespace oarlock::graph {

struct Datum::List {
  void make_room_for(const Datum& item) {
    OARLOCK_CHECK(item.list_depth() < kMaxListDepth, ValueError, "lists may nest at most ",
                  kMaxListDepth, " deep");
    depth = std::max(depth, item.list_depth() + 1);
  }

  std::vector<Datum> items;
  int depth = 1;
};

namespace {

template <class Range>
Datum list_of(Range& range) {
  std::vector<Datum> items;
  items.reserve(range.size());
  for (auto& item : range) {
    if constexpr (std::is_same_v<Range, IntArray>) {
      items.emplace_back(Scalar(item));
    } else {
      items.push_back(Datum::from_value(std::move(item)));
    }
  }
  return Datum::list(std::move(items));
}

}  // namespace

Datum::Datum(const Datum&) = default;
Datum::Datum(Datum&&) noexcept = default;
Datum& Datum::operator=(const Datum&) = default;
Datum& Datum::operator=(Datum&&) noexcept = default;
Datum::~Datum() = default;

Datum Datum::from_value(Value value) {
  if (auto* tensors = std::get_if<std::vector<Tensor>>(&value)) return list_of(*tensors);
  if (auto* integers = std::get_if<IntArray>(&value)) return list_of(*integers);
  if (auto* numbers = std::get_if<std::vector<Scalar>>(&value)) return list_of(*numbers);
  if (auto* strings = std::get_if<std::vector<std::string>>(&value)) return list_of(*strings);
  if (auto* tensor = std::get_if<Tensor>(&value); tensor && !tensor->defined()) return Datum();
  Datum datum;
  datum.plain_ = std::move(value);
  return datum;
}

Datum Datum::list(std::vector<Datum> items) {
  auto list = std::make_shared<List>();
  for (const Datum& item : items) list->make_room_for(item);
  list->items = std::move(items);
  Datum datum;
  datum.shared_ = std::move(list);
  datum.form_ = Form::LIST;
  return datum;
}

Datum Datum::object(std::shared_ptr<HostObject> object) {
  Datum datum;
  datum.shared_ = std::move(object);
  datum.form_ = Form::OBJECT;
  return datum;
}

Datum Datum::undefined() {
  Datum datum;
  datum.form_ = Form::UNDEFINED;
  return datum;
}

const std::vector<Datum>* Datum::as_list() const {
  return form_ == Form::LIST ? &static_cast<const List*>(shared_.get())->items : nullptr;
}

const HostObject* Datum::as_object() const {
  return form_ == Form::OBJECT ? static_cast<const HostObject*>(shared_.get()) : nullptr;
}

const Tensor& Datum::tensor() const {
  if (const auto* tensor = as<Tensor>()) return *tensor;
  throw_not_a("a tensor");
}

const std::vector<Datum>& Datum::items() const {
  if (const auto* items = as_list()) return *items;
  throw_not_a("a list");
}

Scalar Datum::read_tensor() const {
  if (const auto* tensor = as<Tensor>()) return item_of(*tensor);
  throw_not_a("a number");
}

int64_t Datum::index() const {
  const Scalar value = number();
  if (value.is_floating()) throw_not_a("an integer");
  return value.to<int64_t>();
}

bool Datum::truth() const {
  if (as<Scalar>() || as<Tensor>()) return number().to<bool>();
  if (const auto* items = as_list()) return !items->empty();
  if (const auto* text = as<std::string>()) return !text->empty();
  if (is_undefined() || as_object()) throw_not_a("a condition");
  return !is_none();
}

int Datum::list_depth() const {
  return form_ == Form::LIST ? static_cast<const List*>(shared_.get())->depth : 0;
}

Datum::List& Datum::own_list() {
  if (form_ != Form::LIST) throw_not_a("a list");
  if (shared_.use_count() > 1) shared_ = std::make_shared<List>(*static_cast<List*>(shared_.get()));
  return *static_cast<List*>(shared_.get());
}

void Datum::append(Datum item) {
  List& list = own_list();
  list.make_room_for(item);
  list.items.push_back(std::move(item));
}

void Datum::replace(size_t position, Datum item) {
  List& list = own_list();
  list.make_room_for(item);
  list.items[position] = std::move(item);
}

Datum Datum::remove(size_t position) {
  std::vector<Datum>& items = own_list().items;
  Datum item = std::move(items[position]);
  items.erase(items.begin() + static_cast<ptrdiff_t>(position));
  return item;
}

std::string Datum::type_name() const {
  if (const auto* tensor = as<Tensor>()) return "a tensor of " + to_string(tensor->meta());
  if (const auto* number = as<Scalar>()) {
    return number->is_bool() ? "a bool" : number->is_integer() ? "an int" : "a float";
  }
  if (as<std::string>()) return "a str";
  if (as<DType>()) return "a dtype";
  if (as<Device>()) return "a device";
  if (as_list()) return "a list";
  if (as_object()) return as_object()->name();
  return is_undefined() ? "a variable that was not assigned on the path taken" : "None";
}

void Datum::throw_not_a(const char* wanted) const {
  OARLOCK_THROW(TypeError, "expected ", wanted, ", but got ", type_name());
}

bool holds_tensor(const Datum& datum) {
  const auto* items = datum.as_list();
  return items ? std::any_of(items->begin(), items->end(), holds_tensor)
               : datum.as<Tensor>() != nullptr;
}

std::string format_real(double value) {
  if (std::isnan(value)) return "nan";
  const double size = std::fabs(value);
  const bool fixed = size == 0 || (size >= 1e-4 && size < 1e16);
  const auto format = fixed ? std::chars_format::fixed : std::chars_format::scientific;
  char digits[40];
  const std::string text(digits, std::to_chars(digits, std::end(digits), value, format).ptr);
  return fixed && text.find('.') == std::string::npos ? text + ".0" : text;
}

std::string to_string(const Datum& datum) {
  if (const auto* number = datum.as<Scalar>()) {
    if (number->is_bool()) return number->to<bool>() ? "True" : "False";
    return number->is_integer() ? std::to_string(number->to<int64_t>())
                                : format_real(number->to<double>());
  }
  if (const auto* tensor = datum.as<Tensor>()) return to_string(tensor->meta());
  if (const auto* text = datum.as<std::string>()) return join_message({"'", *text, "'"});
  if (const auto* dtype = datum.as<DType>()) return to_string(*dtype);
  if (const auto* device = datum.as<Device>()) return to_string(*device);
  if (const auto* object = datum.as_object()) return object->name();
  if (const auto* items = datum.as_list()) {
    std::string text = "[";
    for (const Datum& item : *items) {
      if (&item != items->data()) text += ", ";
      text += to_string(item);
    }
    return text + "]";
  }
  return datum.is_undefined() ? "undefined" : "None";
}

}  // namespace oarlock::graph
