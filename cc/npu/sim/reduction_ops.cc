// Simulated operators that reduce, scan or order rows.

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>

#include "cc/npu/sim/operator.h"

namespace npu_sim {
namespace {

using Row = std::span<const Number>;

// A tensor with its axes reordered, so that the elements of each result are read together.
struct Rows {
  View view;
  Dims result;
  int64_t length = 1;

  // No axes stand for all.
  Rows(const View& x, const Dims& axes, bool keep) {
    Dims named(std::max<int64_t>(x.rank(), 1), 0), kept, reduced;
    for (const int64_t axis : axes) check(named[axis_of(x, axis)]++ == 0, "an axis is given twice");
    for (int64_t axis = 0; axis < x.rank(); ++axis) {
      const bool goes = named[axis] || axes.empty();
      (goes ? reduced : kept).push_back(axis);
      if (goes) length *= x.dims[axis];
      if (!goes || keep) result.push_back(goes ? 1 : x.dims[axis]);
    }
    view = x.permuted(joined(kept, reduced));
  }

  // The elements are converted to `type` first.
  Numbers fold(Number (*function)(Row), int type) const {
    Numbers values = view.read_exactly(), results(product(result));
    if (type != view.type) {
      for (Number& value : values) value = rounded(value, type);
    }
    for (size_t i = 0; i < results.size(); ++i) {
      results[i] = function(Row(values).subspan(i * length, length));
    }
    return results;
  }
};

// NaN comes after every number.
bool before(Number a, Number b) { return a < b || (std::isnan(b) && !std::isnan(a)); }

Number total(Row row) { return std::accumulate(row.begin(), row.end(), Number{0}); }
Number average(Row row) { return total(row) / row.size(); }
Number any_set(Row row) { return std::ranges::count(row, 0) < std::ssize(row); }
Number all_set(Row row) { return std::ranges::count(row, 0) == 0; }

// The first NaN, or else the first extreme.
template <bool kMost>
Number place_of(Row row) {
  const auto lesser = [](Number a, Number b) { return kMost ? before(a, b) : before(-a, -b); };
  return std::max_element(row.begin(), row.end(), lesser) - row.begin();
}

template <bool kMost>
Number extreme(Row row) {
  return row[static_cast<size_t>(place_of<kMost>(row))];
}

// Only ReduceSum says what an empty list means.
void expect_axes(const View& self, const Dims& axes) {
  check(!axes.empty() || self.rank() == 0, "reducing over no axes is not documented");
}

Rows filled_rows(const View& self, const Dims& axes, bool keep) {
  const Rows rows(self, axes, keep);
  check(rows.length > 0, "an empty row has no extreme");
  return rows;
}

template <bool kMean>
Work sum(In self, Ints axes, bool keep, int type, Out out) {
  if (kMean) expect_axes(self, axes);
  const Rows rows(self, axes, keep);
  expect(self, kMean ? kFloats : kNumbersAndBool);
  expect(out, kMean ? kFloats : kNumbersAndBool, rows.result);
  check(out.type == type, "out is not of the type asked for");
  return [=] { out.write(rows.fold(kMean ? average : total, type)); };
}

template <Number (*kFold)(Row)>
Work truth(In self, Ints axes, bool keep, Out out) {
  expect_axes(self, axes);
  const Rows rows(self, axes, keep);
  expect(self, kNumbersAndBool);
  expect(out, only(kBool), rows.result);
  return [=] { out.put(rows.fold(kFold, self.type)); };
}

template <bool kMost>
Work extremes(In self, Ints axes, bool keep, Out out) {
  expect_axes(self, axes);
  const Rows rows = filled_rows(self, axes, keep);
  expect(self, kNumbersAndBool);
  expect(out, only(self.type), rows.result);
  return [=] { out.put(rows.fold(extreme<kMost>, self.type)); };
}

Work greatest(In self, Out out) {
  const Rows rows = filled_rows(self, {}, false);
  expect(self, kNumbersAndBool);
  expect_single(out, only(self.type));
  return [=] { out.put(rows.fold(extreme<true>, self.type)); };
}

template <bool kMost>
Work places(In self, int64_t dim, bool keep, Out out) {
  const Rows rows = filled_rows(self, {dim}, keep);
  expect(self, kNumbers);
  expect(out, kIndices, rows.result);
  return [=] { out.put(rows.fold(place_of<kMost>, self.type)); };
}

template <bool kMost>
Work extremes_and_places(In self, int64_t dim, bool keep, Out out, Out indices) {
  const Rows rows = filled_rows(self, {dim}, keep);
  expect_rank(self, 1);
  expect(self, kFloats | only(kBool) | (chip_is(Chip::k950) ? kIndices : only(kInt64)));
  expect(out, only(self.type), rows.result);
  expect(indices, kIndices, rows.result);
  return [=] {
    indices.put(rows.fold(place_of<kMost>, self.type));
    out.put(rows.fold(extreme<kMost>, self.type));
  };
}

struct Ordering {
  int64_t dim;
  int64_t count;
  bool descending;
  bool stable;
};

Work first_in_order(const View& self, Ordering how, const View& values, const View& indices) {
  const View rows = rows_along(self, how.dim);
  const int64_t length = rows.dims.back();
  check(how.count >= 0 && how.count <= length, "k is out of range");
  Dims dims = self.dims;
  if (!dims.empty()) dims[axis_of(self, how.dim)] = how.count;
  expect(self, kNumbers);
  expect(values, only(self.type), dims);
  expect(indices, only(kInt64), dims);
  return [=] {
    const Numbers all = rows.read_exactly();
    Numbers chosen, places;
    Dims order(length);
    for (const Number* row = all.data(); row != all.data() + all.size(); row += length) {
      std::iota(order.begin(), order.end(), 0);
      // Where ties may come in any order, they come in the least expected one.
      if (!how.stable) std::ranges::reverse(order);
      std::stable_sort(order.begin(), order.end(), [&](int64_t a, int64_t b) {
        return how.descending ? before(row[b], row[a]) : before(row[a], row[b]);
      });
      for (int64_t i = 0; i < how.count; ++i) {
        chosen.push_back(row[order[i]]);
        places.push_back(order[i]);
      }
    }
    rows_along(values, how.dim).put(chosen);
    rows_along(indices, how.dim).put(places);
  };
}

Work sort(In self, bool stable, int64_t dim, bool descending, Out values, Out indices) {
  const int64_t length = rows_along(self, dim).dims.back();
  check(!chip_is(Chip::k910B) || self.type != kBfloat16 || length != 1,
        "a bfloat16 axis of size 1 cannot be sorted");
  return first_in_order(self, {dim, length, descending, stable}, values, indices);
}

Work topk(In self, int64_t k, int64_t dim, bool largest, bool sorted, Out values, Out indices) {
  expect_rank(self, 1);
  check(sorted, "only sorted = true is documented to work");
  return first_in_order(self, {.dim = dim, .count = k, .descending = largest, .stable = true},
                        values, indices);
}

Work scan(const View& self, int64_t dim, bool exclusive, bool reverse, const View& out) {
  expect(self, kNumbersAndBool);
  expect(out, kNumbers, self.dims);
  const View rows = rows_along(self, dim);
  return [=] {
    Numbers values = rows.read_exactly();
    if (reverse) std::ranges::reverse(values);
    Number sum = 0;
    for (size_t i = 0; i < values.size(); ++i) {
      const Number earlier = i % rows.dims.back() == 0 ? 0 : sum;
      sum = earlier + rounded(values[i], out.type);
      values[i] = exclusive ? earlier : sum;
    }
    if (reverse) std::ranges::reverse(values);
    rows_along(out, dim).write(values);
  };
}

Work cumsum(In self, int64_t dim, int type, Out out) {
  check(out.type == type, "out is not of the type asked for");
  return scan(self, dim, /*exclusive=*/false, /*reverse=*/false, out);
}

Work cumsum_v2(In self, int64_t dim, bool exclusive, bool reverse, Out out) {
  expect_like(out, self);
  return scan(self, dim, exclusive, reverse, out);
}

}  // namespace
}  // namespace npu_sim

using namespace npu_sim;

NPU_SIM_OPERATOR(ReduceSum, sum<false>)
NPU_SIM_OPERATOR(Mean, sum<true>)
NPU_SIM_OPERATOR(Any, truth<any_set>)
NPU_SIM_OPERATOR(All, truth<all_set>)
NPU_SIM_OPERATOR(Amax, extremes<true>)
NPU_SIM_OPERATOR(Amin, extremes<false>)
NPU_SIM_OPERATOR(Max, greatest)
NPU_SIM_OPERATOR(ArgMax, places<true>)
NPU_SIM_OPERATOR(ArgMin, places<false>)
NPU_SIM_OPERATOR(MaxDim, extremes_and_places<true>)
NPU_SIM_OPERATOR(MinDim, extremes_and_places<false>)
NPU_SIM_OPERATOR(Sort, sort)
NPU_SIM_OPERATOR(Topk, topk)
NPU_SIM_OPERATOR(Cumsum, cumsum)
NPU_SIM_OPERATOR(CumsumV2, cumsum_v2)
