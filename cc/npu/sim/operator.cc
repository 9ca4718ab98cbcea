#include "cc/npu/sim/operator.h"

#include <algorithm>
#include <cmath>

namespace npu_sim {
namespace {

enum class Category { kTruth, kInteger, kFloating };

Category category_of(int type) {
  if (type == kBool) return Category::kTruth;
  return is_floating(type) ? Category::kFloating : Category::kInteger;
}

}  // namespace

void expect(const View& view, Types types) {
  check(!view.given || (types & only(view.type)), "a tensor has a type that is not supported");
}

void expect(const View& view, Types types, const Dims& dims) {
  expect(view, types);
  check(!view.given || view.dims == dims, "a tensor has the wrong shape");
}

void expect_like(const View& view, const View& model) {
  expect(view, only(model.type), model.dims);
}

void expect_rank(const View& view, int64_t least, int64_t most) {
  check(!view.given || (view.rank() >= least && view.rank() <= most),
        "a tensor has a rank that is not supported");
}

void expect_castable(int type, const View& out) {
  check(category_of(type) <= category_of(out.type), "the result cannot be cast to the type of out");
}

void expect_single(const View& view, Types types) {
  expect(view, types);
  check(!view.given || view.count() == 1, "expected a tensor of one element");
}

View wanted(bool asked, const View& out) {
  require(!asked || out.given, kOpNullptr, "a tensor that is needed is null");
  return asked ? out : View();
}

void expect_a2_or_later() { check(!is_older_chip(), "this chip does not have the operator"); }

int promoted(int a, int b) {
  if (a == b) return a;
  if (category_of(a) != category_of(b)) return category_of(a) > category_of(b) ? a : b;
  if (size_of(a) != size_of(b)) return size_of(a) > size_of(b) ? a : b;
  return is_floating(a) ? kFloat : kInt16;
}

Dims broadcast(Dims a, Dims b) {
  if (a.size() < b.size()) a.swap(b);
  for (size_t axis = 0, lead = a.size() - b.size(); axis < b.size(); ++axis) {
    int64_t& size = a[lead + axis];
    check(size == b[axis] || size == 1 || b[axis] == 1, "shapes do not broadcast");
    if (size == 1) size = b[axis];
  }
  return a;
}

Dims joined(Dims front, const Dims& back) {
  for (const int64_t dim : back) front.push_back(dim);
  return front;
}

Dims slice(const Dims& dims, int64_t begin, int64_t end) {
  return Dims(dims.begin() + begin, dims.begin() + end);
}

int64_t axis_of(const View& view, int64_t axis) {
  const int64_t rank = std::max<int64_t>(view.rank(), 1);
  check(axis >= -rank && axis < rank, "axis out of range");
  return axis < 0 ? axis + rank : axis;
}

View rows_along(const View& view, int64_t axis) {
  axis = axis_of(view, axis);
  if (view.rank() == 0) return view.unsqueezed(0);
  Dims order;
  for (int64_t other = 0; other < view.rank(); ++other) {
    if (other != axis) order.push_back(other);
  }
  return view.permuted(joined(order, {axis}));
}

int64_t unchecked_index(Number index, int64_t size) {
  machine().rejections += index < 0 || index >= size;
  // Far enough to leave any allocation, and near enough that no offset overflows.
  return std::clamp<Number>(index, -0x1p33, 0x1p33);
}

Cube::Cube(int type, int8_t math_type) {
  enum { kKeepType, kAllowLess, kUseFloat16, kUseHf32 };
  check(math_type >= kKeepType && math_type <= kUseHf32, "unknown cubeMathType");
  if (type != kFloat) return;
  check(!is_older_chip() || math_type == kAllowLess || math_type == kUseFloat16,
        "this chip multiplies float32 only as float16");
  if (math_type == kKeepType) return;
  precision_ = math_type == kUseFloat16 || is_older_chip() ? Precision::kFloat16 : Precision::kHf32;
}

Values Cube::read(const View& operand) const {
  Values values = operand.read();
  if (precision_ == Precision::kKept) return values;
  for (double& value : values) {
    if (precision_ == Precision::kFloat16) {
      value = rounded(value, kFloat16);
    } else {  // The precision of float16 with the range of float32.
      int exponent = 0;
      const double fraction = std::frexp(value, &exponent);
      value = std::ldexp(static_cast<double>(rounded(fraction, kFloat16)), exponent);
    }
  }
  return values;
}

void expect_bit_mask(const View& mask, int64_t elements) {
  expect(mask, only(kUint8), {(elements + 127) / 128 * 16});
}

}  // namespace npu_sim
