#include "cc/kernels/npu/forward/selection.h"

#include <algorithm>

#include "cc/core/host_values.h"
#include "cc/infer_meta/subscript.h"
#include "cc/kernels/cpu/common/selection.h"
#include "cc/npu/later_checks.h"

namespace oarlock::npu {
namespace {

void complain_of_index() {
  OARLOCK_THROW(IndexError,
                "an earlier op on the NPU was given an index or a label that is out of range, so "
                "its results are wrong; run on the CPU to see which");
}

Tensor within(const Tensor& indices, int64_t lowest, int64_t size, Selection::Checks checks) {
  OARLOCK_CHECK(size > 0 || indices.numel() == 0, IndexError,
                "every index is out of range for a size of 0");
  const Tensor wide = to_dtype(indices, DType::INT64);
  const Tensor inside = clamped(wide, lowest, size - 1);
  if (checks == Selection::Checks::kReport) {
    check_later(tested(&not_equal, inside, wide), &complain_of_index);
  }
  return inside;
}

// As checked_ids, for indices that may count from the end of `axis`.
Tensor checked_places(const Tensor& indices, int64_t size, size_t axis, Selection::Checks checks) {
  if (const Tensor known = values_on_host(indices); known.defined()) {
    const Tensor host = contiguous(known, DType::INT64);
    const int64_t* first = host.data<int64_t>();
    const int64_t* last = first + host.numel();
    std::for_each(first, last, [&](int64_t index) { checked_index(index, size, axis); });
    if (std::all_of(first, last, [](int64_t index) { return index >= 0; })) {
      return confined_ids(indices, size);
    }
    checks = Selection::Checks::kConfine;
  }
  const Tensor inside = within(indices, -size, size, checks);
  return chosen(tested(&less_than, inside, 0), inside + size, inside);
}

Tensor true_places(const Tensor& mask) {
  return to_device(cpu::true_positions(to_device(mask, Device::cpu())), mask.device());
}

// Appends an axis of `size` to places in row-major order. `outer` is undefined at first.
Tensor nested_places(const Tensor& outer, int64_t size, const Tensor& inner) {
  return outer.defined() ? outer * size + inner : inner;
}

Shape first_axes(size_t count) {
  Shape axes;
  for (size_t axis = 0; axis < count; ++axis) axes.push_back(axis);
  return axes;
}

}  // namespace

Tensor checked_ids(const Tensor& ids, int64_t size) {
  const Tensor known = values_on_host(ids);
  if (!known.defined()) return within(ids, 0, size, Selection::Checks::kReport);
  cpu::checked_ids(known, size);
  return confined_ids(ids, size);
}

Tensor confined_ids(const Tensor& ids, int64_t size) {
  return within(ids, 0, size, Selection::Checks::kConfine);
}

Selection::Selection(const Shape& shape, const Shape& covered, size_t position, const Tensor& picks)
    : picks_(flat(picks)) {
  Shape others;
  for (int64_t axis = 0; axis < static_cast<int64_t>(shape.size()); ++axis) {
    if (std::count(covered.begin(), covered.end(), axis) == 0) others.push_back(axis);
  }
  const auto keep = [&](size_t begin, size_t end, int64_t& elements) {
    for (size_t i = begin; i < end; ++i) {
      order_.push_back(others[i]);
      shape_.push_back(shape[others[i]]);
      elements *= shape_.back();
    }
  };
  keep(0, position, before_);
  order_.append(covered.begin(), covered.end());
  shape_.append(picks.shape().begin(), picks.shape().end());
  for (const int64_t axis : covered) covered_ *= shape[axis];
  keep(position, others.size(), after_);
}

Selection Selection::indexed(const Shape& shape, const std::vector<Tensor>& indices,
                             const IntArray& axes, int position, Checks checks) {
  Shape covered;
  Tensor picks;
  for (size_t i = 0; i < indices.size(); ++i) {
    const Tensor& index = indices[i];
    const size_t axis = normalize_axis(axes[i], shape.size());
    if (index.dtype() == DType::BOOL) {
      picks = nested_places(picks, index.numel(), true_places(index));
      for (size_t each = 0; each < index.rank(); ++each) covered.push_back(axis + each);
    } else {
      picks = nested_places(picks, shape[axis], checked_places(index, shape[axis], axis, checks));
      covered.push_back(axis);
    }
  }
  return Selection(shape, covered, position, picks);
}

Selection Selection::slices(const Shape& shape, const Tensor& index, int axis, Checks checks) {
  const int64_t along = normalize_axis(axis, shape.size());
  return indexed(shape, {index.rank() == 2 ? slice_at(index, 1, 0) : index}, {along}, along,
                 checks);
}

Selection Selection::coordinates(const Shape& shape, const Tensor& index, Checks checks) {
  const size_t depth = index.shape().back();
  OARLOCK_CHECK(depth > 0, Declined, "the index holds no coordinates");
  std::vector<Tensor> columns;
  for (size_t axis = 0; axis < depth; ++axis)
    columns.push_back(slice_at(index, index.rank() - 1, axis));
  return indexed(shape, columns, first_axes(depth), 0, checks);
}

Selection Selection::along_axis(const Shape& shape, const Tensor& indices, int axis, bool broadcast,
                                Checks checks) {
  if (shape.empty()) return Selection(shape, {}, 0, checked_places(indices, 1, 0, checks));
  const size_t along = normalize_axis(axis, shape.size());
  const Shape strides = contiguous_strides(shape);
  Tensor picks = checked_places(indices, shape[along], along, checks);
  if (strides[along] != 1) picks = picks * strides[along];
  for (size_t other = 0; other < shape.size(); ++other) {
    Shape lane(shape.size(), 1);
    lane[other] = broadcast ? shape[other] : indices.shape()[other];
    if (other == along || lane[other] == 1) continue;
    picks = picks + (numel_of(shape) == 0 || lane[other] == 0
                         ? filled(picks, lane, 0)
                         : reshaped(steps(0, lane[other], strides[other], indices.device()), lane));
  }
  return Selection(shape, first_axes(shape.size()), 0, picks);
}

Selection::Write Selection::write_for(const std::string& reduce, bool include_self) {
  return reduce == "assign" ? Write::kReplace : include_self ? Write::kAdd : Write::kClearThenAdd;
}

Tensor Selection::packed(const Tensor& x) const {
  return reshaped(permuted(x, order_), {before_, covered_, after_});
}

void Selection::read(const Tensor& x, const Tensor& out) const {
  if (out.numel() > 0)
    run(aclnn::kIndexSelect, packed(x), 1, picks_, reshaped(out, packed_shape()));
}

void Selection::replace(const Tensor& target, const Tensor& values) const {
  const IntArray picks_first{1, 0, 2};
  run(aclnn::kIndexPutImpl, permuted(target, picks_first), {picks_}, permuted(values, picks_first),
      false, false);
}

void Selection::write(const Tensor& x, Write how, const Tensor& values) const {
  const Tensor spread = converted(values, x.dtype()).broadcast_to(shape_);
  if (spread.numel() == 0) return;
  const Tensor source = reshaped(spread, packed_shape());
  Tensor target = packed(x);
  if (how == Write::kReplace) {
    replace(target, source);
  } else {
    target = widened(target);
    if (how == Write::kClearThenAdd) {
      target = copy_of(target);  // So that `x` is whole if the second operator declines.
      replace(target, filled(target, packed_shape(), 0));
    }
    run(aclnn::kIndexAdd, target, 1, picks_, widened(source), 1, target);
  }
  if (target.storage() == x.storage()) return;
  const Tensor in_order = permuted(x, order_);
  copy_into(in_order, reshaped(target, in_order.shape()));
}

void Selection::sum_back(const Tensor& x, const Tensor& values) const {
  fill_with(x, 0);
  write(x, Write::kAdd, reshaped(values, shape_));
}

Tensor Selection::without_overwritten(const Tensor& values) const {
  if (values.numel() == 0 || picks_.numel() == 1) return values;
  const Tensor turns = steps(0, picks_.numel(), 1, values.device());
  const Tensor winners = filled(turns, {covered_}, 0);
  const Tensor found = empty_like(turns);
  run(aclnn::kIndexPutImpl, winners, {picks_}, turns, false, false);
  run(aclnn::kIndexSelect, winners, 0, picks_, found);
  const Tensor lost = reshaped(tested(&not_equal, found, turns), {picks_.numel(), 1});
  return reshaped(replaced(reshaped(values, packed_shape()), lost, 0), shape_);
}

Tensor padding_sources(int64_t size, int64_t before, int64_t after, const std::string& mode,
                       Device device) {
  const Tensor places = steps(-before, before + size + after, 1, device);
  if (mode == "replicate") return clamped(places, 0, size - 1);
  if (mode == "circular") return mapped(&remainder, places, size);
  const Tensor from_last = mapped(&abs, mapped(&abs, places) - (size - 1));
  return mapped(&subtract, number(size - 1, from_last), from_last);
}

}  // namespace oarlock::npu
