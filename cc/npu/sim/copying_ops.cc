// Simulated operators that copy, fill, join and pad.

#include <algorithm>
#include <cmath>

#include "cc/npu/sim/operator.h"

namespace npu_sim {
namespace {

Work copy(Out target, In source) {
  const View from = source.broadcast_to(target.dims);
  return [=] { target.assign(from); };
}

Work cast(In self, int type, Out out) {
  check(out.type == type, "out is not of the type asked for");
  expect(out, kAllTypes, self.dims);
  return copy(out, self);
}

Work fill(Out target, Scalar value) {
  return [=] { target.fill(value.value); };
}

Work zero(Out target) {
  return [=] { target.fill(0); };
}

Work masked_fill(Out self, In mask, Scalar value) {
  expect(self, kFloats | kIndices | only(kInt8) | only(kBool));
  expect(mask, only(kBool));
  const View chosen = mask.broadcast_to(self.dims);
  return [=] {
    Numbers values = self.read_exactly();
    const Values flags = chosen.read();
    for (size_t i = 0; i < values.size(); ++i) {
      if (flags[i] != 0) values[i] = value.value;
    }
    self.put(values);
  };
}

Work join(const Views& parts, int64_t dim, const View& out) {
  check(!parts.empty(), "no tensors to join");
  expect_rank(out, 1);
  const int64_t axis = axis_of(out, dim);
  Views places;
  int64_t start = 0;
  for (const View& part : parts) {
    expect_rank(part, out.rank(), out.rank());
    expect_castable(part.type, out);
    places.push_back(out.narrowed(axis, start, part.dims[axis]));
    expect(part, kAllTypes, places.back().dims);
    start += part.dims[axis];
  }
  check(start == out.dims[axis], "out has the wrong shape");
  return [=] {
    for (size_t i = 0; i < parts.size(); ++i) places[i].assign(parts[i]);
  };
}

Work cat(List parts, int64_t dim, Out out) { return join(parts, dim, out); }

Work stack(List parts, int64_t dim, Out out) {
  for (View& part : parts) {
    expect_rank(part, out.rank() - 1, out.rank() - 1);
    part = part.unsqueezed(axis_of(out, dim));
  }
  return join(parts, dim, out);
}

// The pairs of `pad` start from the last axis. A negative entry cuts.
Work constant_pad(In self, Ints pad, Scalar value, Out out) {
  check(pad.size() % 2 == 0 && std::ssize(pad) <= 2 * self.rank(), "pad has the wrong length");
  expect_rank(out, self.rank(), self.rank());
  Dims dims = self.dims;
  View from = self, to = out;
  for (int64_t pair = 0; pair < std::ssize(pad) / 2; ++pair) {
    const int64_t axis = self.rank() - 1 - pair, before = pad[2 * pair], after = pad[2 * pair + 1];
    const int64_t cut = std::max<int64_t>(-before, 0);
    const int64_t kept = dims[axis] - cut + std::min<int64_t>(after, 0);
    check(kept >= 0, "pad cuts more than there is");
    from = from.narrowed(axis, cut, kept);
    to = to.narrowed(axis, before + cut, kept);
    dims[axis] += before + after;
  }
  expect(out, only(self.type), dims);
  return [=] {
    out.fill(value.value);
    to.assign(from);
  };
}

template <bool kLower>
Work triangle(In self, int64_t diagonal, Out out) {
  expect_rank(self, 2);
  expect_like(out, self);
  return [=] {
    Numbers values = self.read_exactly();
    const int64_t rows = self.dims[self.rank() - 2], columns = self.dims.back();
    for (int64_t i = 0; i < std::ssize(values); ++i) {
      const int64_t above = i % columns - i / columns % rows;
      if (kLower ? above > diagonal : above < diagonal) values[i] = 0;
    }
    out.put(values);
  };
}

Work arange(Scalar start, Scalar end, Scalar step, Out out) {
  check((end.value - start.value) * step.value > 0, "step does not point from start to end");
  const int type = promoted(promoted(start.type, end.type), step.type);
  Number steps = (end.value - start.value) / step.value;
  if (is_floating(type)) {
    steps = rounded(rounded(end.value - start.value, type) / step.value, type);
  }
  check(steps < 0x1p62, "the range is too long");
  expect(out, kFloats | kIndices | only(kDouble), {static_cast<int64_t>(std::ceil(steps))});
  return [=] {
    Numbers values(out.count());
    for (size_t i = 0; i < values.size(); ++i) values[i] = start.value + i * step.value;
    out.write(values);
  };
}

}  // namespace
}  // namespace npu_sim

using namespace npu_sim;

NPU_SIM_OPERATOR(Cast, cast)
NPU_SIM_OPERATOR(InplaceCopy, copy)
NPU_SIM_OPERATOR(InplaceFillScalar, fill)
NPU_SIM_OPERATOR(InplaceZero, zero)
NPU_SIM_OPERATOR(InplaceMaskedFillScalar, masked_fill)
NPU_SIM_OPERATOR(Cat, cat)
NPU_SIM_OPERATOR(Stack, stack)
NPU_SIM_OPERATOR(ConstantPadNd, constant_pad)
NPU_SIM_OPERATOR(Tril, triangle<true>)
NPU_SIM_OPERATOR(Triu, triangle<false>)
NPU_SIM_OPERATOR(Arange, arange)
