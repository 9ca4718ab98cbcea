// Simulated operators that read or write where indices point. None checks its indices: each turns
// them into positions in a storage, and goes there.

#include <algorithm>
#include <map>

#include "cc/npu/sim/operator.h"

namespace npu_sim {
namespace {

enum class Negative { kOutOfRange, kWraps };
enum Combine : int64_t { kReplace, kAdd, kMultiply };

// How far each of `index` moves along an axis.
Dims offsets_of(const View& index, const View& indexed, int64_t axis, Negative negative) {
  const int64_t size = indexed.dims[axis];
  Dims offsets;
  for (Number value : index.read_exactly()) {
    if (negative == Negative::kWraps && value < 0) value += size;
    offsets.push_back(unchecked_index(value, size) * indexed.strides[axis]);
  }
  return offsets;
}

// Elements of `self` that differ from those of `index` only in their place along one axis.
struct Along {
  View self;
  int64_t axis;
  View index;
  Negative negative = Negative::kOutOfRange;

  Dims positions() const {
    View start = self;
    start.dims = index.dims;
    start.strides[axis] = 0;
    Dims result = start.positions();
    const Dims offsets = offsets_of(index, self, axis, negative);
    for (size_t i = 0; i < result.size(); ++i) result[i] += offsets[i];
    return result;
  }
};

View with_an_axis(const View& view) { return view.rank() == 0 ? view.unsqueezed(0) : view; }

// As Gather and Scatter index.
Along elements(const View& tensor, int64_t dim, const View& indices) {
  const Along along{with_an_axis(tensor), axis_of(tensor, dim), with_an_axis(indices)};
  expect(indices, kIndices);
  expect_rank(indices, tensor.rank(), tensor.rank());
  for (int64_t axis = 0; axis < tensor.rank(); ++axis) {
    check(axis == along.axis || indices.dims[axis] <= tensor.dims[axis], "index is too large");
  }
  return along;
}

// As IndexSelect and IndexAdd index.
Along slices(const View& tensor, int64_t dim, const View& indices) {
  expect(indices, kIndices);
  expect_rank(indices, 0, 1);
  const View self = with_an_axis(tensor);
  const int64_t axis = axis_of(tensor, dim);
  Dims dims = self.dims;
  dims[axis] = indices.count();
  return {self, axis,
          with_an_axis(indices).unsqueezed(1, self.rank() - 1 - axis).broadcast_to(dims)};
}

// The rows of a table, for indices of any shape.
Along table_rows(const View& table, const View& indices) {
  expect(indices, kIndices);
  expect_rank(table, 2, 2);
  const Dims dims = joined(indices.dims, {table.dims[1]});
  const View index = indices.unsqueezed(indices.rank());
  if (indices.rank() == 0) return {table, 0, index.broadcast_to(joined({1}, dims))};
  return {table.unsqueezed(1, indices.rank() - 1), 0, index.broadcast_to(dims)};
}

void combine(const View& target, const Dims& positions, const Numbers& values, int64_t how) {
  if (how == kReplace) return target.put_at(positions, values);
  const Numbers old = target.read_at(positions);
  std::map<int64_t, Number> combined;
  for (size_t i = 0; i < positions.size(); ++i) {
    Number& value = combined.try_emplace(positions[i], old[i]).first->second;
    value = how == kAdd ? value + values[i] : value * values[i];
  }
  Numbers results;
  for (const int64_t position : positions)
    results.push_back(rounded(combined[position], target.type));
  target.put_at(positions, results);
}

Work read_along(const Along& along, const View& out) {
  return [=] { out.put(along.self.read_at(along.positions())); };
}

Work index_select(In self, int64_t dim, In index, Out out) {
  const Along along = slices(self, dim, index);
  expect_rank(out, self.rank(), self.rank());
  expect(with_an_axis(out), only(self.type), along.index.dims);
  return read_along(along, out);
}

Work gather(In self, int64_t dim, In index, Out out) {
  Along along = elements(self, dim, index);
  along.negative = Negative::kWraps;
  expect(out, only(self.type), index.dims);
  return read_along(along, out);
}

Work embedding(In weight, In indices, Out out) {
  const Along along = table_rows(weight, indices);
  expect(out, only(weight.type), joined(indices.dims, {weight.dims[1]}));
  return read_along(along, out);
}

Work embedding_backward(In grad, In indices, uint64_t rows, uint64_t padding,
                        bool scale_by_frequency, Out out) {
  const Along along = table_rows(out, indices);
  const int64_t width = out.dims[1];
  expect(grad, kFloats, joined(indices.dims, {width}));
  expect(out, only(grad.type), {static_cast<int64_t>(rows), width});
  return [=] {
    const Numbers ids = indices.read_exactly();
    std::map<Number, int64_t> uses;
    for (const Number id : ids) ++uses[id];
    Numbers values = grad.read_exactly();
    for (size_t i = 0; i < values.size(); ++i) {
      if (ids[i / width] == padding) values[i] = 0;
      if (scale_by_frequency) values[i] /= uses[ids[i / width]];
    }
    out.fill(0);
    combine(out, along.positions(), values, kAdd);
  };
}

Work write_along(const View& self, const Along& along, std::function<Numbers()> source,
                 int64_t how) {
  check(how >= kReplace && how <= kMultiply, "unknown reduce");
  expect_like(along.self, with_an_axis(self));
  return [=] {
    const Numbers values = source();
    along.self.assign(self);
    combine(along.self, along.positions(), values, how);
  };
}

Work scatter(In self, int64_t dim, In index, In source, int64_t reduce, Out out) {
  expect(source, only(self.type));
  expect_rank(source, index.rank(), index.rank());
  View used = source;
  for (int64_t axis = 0; axis < index.rank(); ++axis) {
    check(index.dims[axis] <= source.dims[axis], "index is larger than src");
    used = used.narrowed(axis, 0, index.dims[axis]);
  }
  return write_along(self, elements(out, dim, index), [=] { return used.read_exactly(); }, reduce);
}

Work scatter_add(In self, int64_t dim, In index, In source, Out out) {
  return scatter(self, dim, index, source, kAdd, out);
}

Work scatter_value(In self, int64_t dim, In index, Scalar value, int64_t reduce, Out out) {
  const auto source = [=] { return Numbers(index.count(), value.value); };
  return write_along(self, elements(out, dim, index), source, reduce);
}

Work index_add(In self, int64_t dim, In index, In source, Scalar alpha, Out out) {
  const Along along = slices(out, dim, index);
  expect(self, kNumbersAndBool);
  expect(with_an_axis(source), only(self.type), along.index.dims);
  const auto scaled = [=] {
    Numbers values = source.read_exactly();
    for (Number& value : values) value *= alpha.value;
    return values;
  };
  return write_along(self, along, scaled, kAdd);
}

// NumPy's advanced indexing, in which an empty tensor skips an axis.
class Selection {
 public:
  Selection(const View& self, const Views& indices) : self_(self), rest_(self) {
    expect_rank(self, 1);
    rest_.dims = rest_.strides = {};
    int64_t axis = 0;
    for (const View& index : indices) {
      const bool mask = index.type == kBool && index.count() > 0;
      const int64_t end = axis + (mask ? index.rank() : 1);
      check(end <= self.rank(), "more indices than axes");
      if (index.count() == 0) {
        keep(axis++);
        continue;
      }
      expect(index, kIndices | only(kBool), mask ? slice(self.dims, axis, end) : index.dims);
      // The indices' axes take the place of those indexed if these are adjacent, else come first.
      place_ = parts_.empty() || place_ == rest_.rank() ? rest_.rank() : 0;
      parts_.push_back({index, axis});
      has_mask_ |= mask;
      axis = end;
    }
    check(!parts_.empty(), "no index");
    while (axis < self.rank()) keep(axis++);
  }

  // With a mask the shape is known only when the work runs.
  bool has_mask() const { return has_mask_; }

  Dims shape() const {
    Dims common;
    for (const Part& part : parts_) common = broadcast(common, dims_of(part));
    return joined(joined(slice(rest_.dims, 0, place_), common),
                  slice(rest_.dims, place_, rest_.rank()));
  }

  Dims positions() const {
    const Dims dims = shape();
    const int64_t added = std::ssize(dims) - rest_.rank(), after = rest_.rank() - place_;
    Dims result = rest_.unsqueezed(place_, added).broadcast_to(dims).positions();
    for (const Part& part : parts_) {
      const Dims offsets = offsets_from(part);
      const View layout = View::dense(joined(dims_of(part), Dims(after, 1)));
      const Dims which = layout.broadcast_to(dims).positions();
      for (size_t i = 0; i < result.size(); ++i) result[i] += offsets[which[i]];
    }
    return result;
  }

 private:
  struct Part {
    View index;
    int64_t axis;
  };

  void keep(int64_t axis) {
    rest_.dims.push_back(self_.dims[axis]);
    rest_.strides.push_back(self_.strides[axis]);
  }

  Dims dims_of(const Part& part) const {
    return part.index.type == kBool ? Dims{std::ssize(offsets_from(part))} : part.index.dims;
  }

  Dims offsets_from(const Part& part) const {
    const auto& [index, axis] = part;
    if (index.type != kBool) return offsets_of(index, self_, axis, Negative::kWraps);
    const Dims all = View{index.dims, slice(self_.strides, axis, axis + index.rank())}.positions();
    const Values flags = index.read();
    Dims offsets;
    for (size_t i = 0; i < all.size(); ++i) {
      if (flags[i] != 0) offsets.push_back(all[i]);
    }
    return offsets;
  }

  View self_;
  View rest_;
  std::vector<Part> parts_;
  int64_t place_ = 0;
  bool has_mask_ = false;
};

Work index_get(In self, List indices, Out out) {
  const Selection selection(self, indices);
  expect(out, only(self.type), selection.has_mask() ? out.dims : selection.shape());
  return [=] {
    require(out.dims == selection.shape(), kVectorCoreException, "out does not fit the mask");
    out.put(self.read_at(selection.positions()));
  };
}

Work index_put(Out self, List indices, In values, bool accumulate, bool /*unsafe*/) {
  const Selection selection(self, indices);
  expect(values, only(self.type));
  if (!selection.has_mask()) values.broadcast_to(selection.shape());
  return [=] {
    combine(self, selection.positions(), values.broadcast_to(selection.shape()).read_exactly(),
            accumulate ? kAdd : kReplace);
  };
}

}  // namespace
}  // namespace npu_sim

using namespace npu_sim;

NPU_SIM_OPERATOR(IndexSelect, index_select)
NPU_SIM_OPERATOR(IndexAdd, index_add)
NPU_SIM_OPERATOR(Gather, gather)
NPU_SIM_OPERATOR(Scatter, scatter)
NPU_SIM_OPERATOR(ScatterAdd, scatter_add)
NPU_SIM_OPERATOR(ScatterValue, scatter_value)
NPU_SIM_OPERATOR(Index, index_get)
NPU_SIM_OPERATOR(IndexPutImpl, index_put)
NPU_SIM_OPERATOR(Embedding, embedding)
NPU_SIM_OPERATOR(EmbeddingDenseBackward, embedding_backward)
