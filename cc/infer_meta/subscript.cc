#include "cc/infer_meta/subscript.h"

#include <algorithm>
#include <optional>

#include "cc/infer_meta/common.h"

namespace oarlock {
namespace {

struct Item {
  enum Kind { INDEX, SLICE, NEW_AXIS, ELLIPSIS } kind = INDEX;
  std::optional<int64_t> start, stop, step;  // An INDEX is in `start`.
};
using Items = SmallVector<Item, 4>;

class KeyParser {
 public:
  KeyParser(std::string_view key, const IntArray& numbers)
      : key_(key), rest_(key), numbers_(numbers) {}

  Items parse() {
    Items items;
    while (!rest_.empty()) {
      expect(items.empty() || take(","));
      items.push_back(item());
    }
    expect(used_ == numbers_.size());
    return items;
  }

 private:
  Item item() {
    Item item;
    if (take("None")) {
      item.kind = Item::NEW_AXIS;
    } else if (take("...")) {
      item.kind = Item::ELLIPSIS;
    } else {
      item.start = number();
      if (take(":")) {
        item.kind = Item::SLICE;
        item.stop = number();
        if (take(":")) item.step = number();
      }
      expect(item.kind == Item::SLICE || item.start);
    }
    return item;
  }

  std::optional<int64_t> number() {
    if (!take("#")) return std::nullopt;
    expect(used_ < numbers_.size());
    return numbers_[used_++];
  }

  bool take(std::string_view token) {
    const bool found = rest_.starts_with(token);
    if (found) rest_.remove_prefix(token.size());
    return found;
  }

  void expect(bool condition) const {
    OARLOCK_CHECK(condition, ValueError, "the key '", key_, "' is malformed, or does not take ",
                  numbers_.size(), " numbers");
  }

  std::string_view key_;
  std::string_view rest_;
  const IntArray& numbers_;
  size_t used_ = 0;
};

void append_slice(StridedLayout& out, const Item& slice, int64_t size, int64_t stride) {
  int64_t start = slice.start.value_or(0);
  int64_t stop = slice.stop.value_or(size);
  const int64_t step = slice.step.value_or(1);
  OARLOCK_CHECK(step > 0 || !is_known(step), ValueError,
                "a slice's step must be positive or a negative constant, got ", step);
  int64_t length = kUnknownDim;
  if (is_known(size) && is_known(start) && is_known(stop) && is_known(step)) {
    start = std::clamp<int64_t>(start < 0 ? start + size : start, 0, size);
    stop = std::clamp<int64_t>(stop < 0 ? stop + size : stop, 0, size);
    length = stop > start ? (stop - start - 1) / step + 1 : 0;
  }
  if (length > 0) out.offset += start * stride;
  out.shape.push_back(length);
  out.strides.push_back(length > 1 ? stride * step : stride);
}

}  // namespace

int64_t checked_index(int64_t index, int64_t size, int64_t axis) {
  OARLOCK_CHECK(index >= -size && index < size, IndexError, "index ", index,
                " is out of range for axis ", axis, " of size ", size);
  return index < 0 ? index + size : index;
}

StridedLayout apply_subscript(const StridedLayout& x, std::string_view key,
                              const IntArray& numbers) {
  Items items = KeyParser(key, numbers).parse();
  size_t ellipses = 0;
  size_t indexed = 0;
  for (const Item& item : items) {
    ellipses += item.kind == Item::ELLIPSIS;
    indexed += item.kind == Item::INDEX || item.kind == Item::SLICE;
  }
  OARLOCK_CHECK(ellipses <= 1, IndexError, "an index can have only one ellipsis");
  OARLOCK_CHECK(indexed <= x.shape.size(), IndexError, "too many indices: ", indexed,
                " for a tensor of shape ", x.shape);

  StridedLayout out{{}, {}, x.offset};
  size_t axis = 0;
  const auto keep_axes = [&](size_t count) {
    for (; count > 0; --count, ++axis) {
      out.shape.push_back(x.shape[axis]);
      out.strides.push_back(x.strides[axis]);
    }
  };
  for (const Item& item : items) {
    switch (item.kind) {
      case Item::INDEX:
        if (is_known(*item.start) && is_known(x.shape[axis])) {
          out.offset += checked_index(*item.start, x.shape[axis], axis) * x.strides[axis];
        }
        ++axis;
        break;
      case Item::SLICE:
        append_slice(out, item, x.shape[axis], x.strides[axis]);
        ++axis;
        break;
      case Item::NEW_AXIS:
        out.shape.push_back(1);
        out.strides.push_back(1);
        break;
      case Item::ELLIPSIS:
        keep_axes(x.shape.size() - indexed);
        break;
    }
  }
  keep_axes(x.shape.size() - axis);
  return out;
}

void SubscriptInferMeta(const TensorMeta& x, const std::string& key, const IntArray& numbers,
                        TensorMeta* out) {
  *out = {apply_subscript({x.shape, Shape(x.rank(), 0)}, key, numbers).shape, x.dtype};
}

}  // namespace oarlock
