#include "cc/kernels/cpu/common/sparse_entries.h"

#include <algorithm>

#include "cc/core/copy.h"
#include "cc/core/parallel.h"
#include "cc/kernels/cpu/common/selection.h"
#include "cc/kernels/cpu/common/stable_order.h"
#include "cc/kernels/cpu/common/views.h"

namespace oarlock::cpu::sparse {
namespace {

Tensor zeros(const Shape& shape, DType dtype) {
  const Tensor tensor = Tensor::empty(shape, dtype);
  fill_with(tensor, 0);
  return tensor;
}

Tensor zero_rows_like(const Tensor& values, int64_t rows) {
  Shape shape = values.shape();
  shape[0] = rows;
  return zeros(shape, values.dtype());
}

// For each of `sought`, its index in the ascending `positions`, or their count if it is absent.
Tensor find_each(const Tensor& positions, const Tensor& sought) {
  const int64_t* begin = positions.data<int64_t>();
  const int64_t* end = begin + positions.numel();
  const Tensor result = copy_of(sought);
  int64_t* slots = result.data<int64_t>();
  for (int64_t i = 0; i < result.numel(); ++i) {
    const int64_t* found = std::lower_bound(begin, end, slots[i]);
    slots[i] = (found != end && *found == slots[i] ? found : end) - begin;
  }
  return result;
}

}  // namespace

Tensor coo_positions(const Tensor& indices, const Shape& shape) {
  const int64_t count = indices.size(1);
  if (indices.size(0) == 0) return zeros({count}, DType::INT64);
  const Tensor result = checked_ids(slice_at(indices, 0, 0), shape[0]);
  int64_t* positions = result.data<int64_t>();
  for (int64_t axis = 1; axis < indices.size(0); ++axis) {
    const int64_t size = shape[axis];
    const Tensor checked = checked_ids(slice_at(indices, 0, axis), size);
    const int64_t* ids = checked.data<int64_t>();
    for (int64_t i = 0; i < count; ++i) positions[i] = positions[i] * size + ids[i];
  }
  return result;
}

Tensor csr_positions(const Tensor& crows, const Tensor& cols, const Shape& shape) {
  const Tensor result = checked_ids(cols, shape[1]);
  const Tensor row_starts = contiguous(crows, DType::INT64);
  const int64_t* starts = row_starts.data<int64_t>();
  const int64_t count = result.numel();
  OARLOCK_CHECK(starts[0] == 0 && starts[shape[0]] == count, ValueError,
                "crows must start at 0 and end at the number of entries, ", count, "; got ",
                starts[0], " and ", starts[shape[0]]);
  int64_t* positions = result.data<int64_t>();
  for (int64_t row = 0, entry = 0; row < shape[0]; ++row) {
    const int64_t end = starts[row + 1];
    OARLOCK_CHECK(end >= entry && end <= count, ValueError, "crows must not fall or pass ", count,
                  ", but ", end, " follows ", entry);
    for (; entry < end; ++entry) positions[entry] += row * shape[1];
  }
  return result;
}

size_t sparse_dim_of(const Tensor& tensor) {
  return tensor.layout() == Layout::SPARSE_CSR ? 2 : tensor.sparse().indices.size(0);
}

void check_sparse_dim(const Tensor& tensor, size_t sparse_dim) {
  OARLOCK_CHECK(sparse_dim_of(tensor) == sparse_dim, ValueError, "expected ", sparse_dim,
                " sparse axes, but ", tensor, " has ", sparse_dim_of(tensor));
}

Tensor values_of(const Tensor& tensor) {
  return tensor.sparse().coalesced ? tensor.sparse().values : Entries::of(tensor).values;
}

Entries Entries::of(const Tensor& tensor) {
  const SparseParts& parts = tensor.sparse();
  const Tensor positions = tensor.layout() == Layout::SPARSE_CSR
                               ? csr_positions(parts.crows, parts.indices, tensor.shape())
                               : coo_positions(parts.indices, tensor.shape());
  if (!parts.coalesced) return merged(sparse_dim_of(tensor), positions, parts.values);
  return {sparse_dim_of(tensor), positions, contiguous(parts.values)};
}

Entries Entries::of(const Tensor& tensor, size_t sparse_dim) {
  check_sparse_dim(tensor, sparse_dim);
  return of(tensor);
}

Entries Entries::merged(size_t sparse_dim, const Tensor& positions, const Tensor& values) {
  const Tensor given = contiguous(positions);
  const int64_t* position = given.data<int64_t>();
  const Tensor room = Tensor::empty(given.shape(), DType::INT64);
  const Tensor slots = Tensor::empty(given.shape(), DType::INT64);
  int64_t *kept = room.data<int64_t>(), *slot = slots.data<int64_t>();
  int64_t count = 0;
  for (const int64_t entry : stable_order(position, given.numel())) {
    if (count == 0 || kept[count - 1] != position[entry]) kept[count++] = position[entry];
    slot[entry] = count - 1;
  }
  const Tensor distinct = narrow(room, 0, 0, count);
  const Tensor sums = zero_rows_like(values, count);
  Selection::slices(sums, slots, 0).add(values);
  return {sparse_dim, distinct, sums};
}

Tensor Entries::to_sparse(Layout layout, const Shape& shape) const {
  const int64_t count = positions.numel();
  const int64_t* position = positions.data<int64_t>();
  SparseParts parts{values, {}, {}, true};
  if (layout == Layout::SPARSE_CSR) {
    parts.indices = Tensor::empty({count}, DType::INT64);
    parts.crows = zeros({add_dims(shape[0], 1)}, DType::INT64);
    int64_t* columns = parts.indices.data<int64_t>();
    int64_t* starts = parts.crows.data<int64_t>();
    for (int64_t i = 0; i < count; ++i) {
      columns[i] = position[i] % shape[1];
      ++starts[position[i] / shape[1] + 1];
    }
    for (int64_t row = 0; row < shape[0]; ++row) starts[row + 1] += starts[row];
  } else {
    parts.indices = Tensor::empty({static_cast<int64_t>(sparse_dim), count}, DType::INT64);
    int64_t* indices = parts.indices.data<int64_t>();
    for (int64_t i = 0; i < count; ++i) {
      int64_t rest = position[i];
      for (size_t axis = sparse_dim; axis-- > 0;) {
        const int64_t ahead = axis > 0 ? rest / shape[axis] : 0;
        indices[axis * count + i] = rest - ahead * shape[axis];
        rest = ahead;
      }
    }
  }
  return Tensor::from_sparse(layout, shape, std::move(parts));
}

void Entries::write_dense(const Tensor& out) const {
  if (out.numel() == 0) return;
  const Tensor rows = by_position(out, sparse_dim), sorted = contiguous(positions);
  const auto entries_before = [&, first = sorted.data<int64_t>()](int64_t row) {
    return std::lower_bound(first, first + sorted.numel(), row) - first;
  };
  // A thread writes to the zeros that are in its own cache.
  const int64_t grain = kMoveGrain / (out.numel() / rows.size(0));
  parallel_for(rows.size(0), grain, [&](int64_t begin, int64_t end) {
    const int64_t first = entries_before(begin), count = entries_before(end) - first;
    fill_with(narrow(rows, 0, begin, end - begin), 0);
    Selection::slices(rows, narrow(sorted, 0, first, count), 0)
        .write(narrow(values, 0, first, count));
  });
}

Tensor by_position(const Tensor& dense, size_t sparse_dim) {
  const int64_t* split = dense.shape().begin() + sparse_dim;
  Shape shape{numel_of(Shape(dense.shape().begin(), split))};
  shape.append(split, dense.shape().end());
  return reshaped(dense, shape);
}

Tensor values_at(const Tensor& tensor, size_t sparse_dim, const Tensor& positions) {
  Tensor table;
  Tensor rows = positions;
  if (tensor.is_sparse()) {
    // A last row of zeros stands for everything that is not stored.
    const Entries entries = Entries::of(tensor, sparse_dim);
    const int64_t count = entries.positions.numel();
    table = zero_rows_like(entries.values, count + 1);
    copy_into(narrow(table, 0, 0, count), entries.values);
    rows = find_each(entries.positions, positions);
  } else {
    table = by_position(tensor, sparse_dim);
  }
  const Selection selection = Selection::slices(table, rows, 0);
  const Tensor result = Tensor::empty(selection.shape(), tensor.dtype());
  selection.read(result);
  return result;
}

Tensor with_values(const Tensor& pattern, const Tensor& values) {
  SparseParts parts = pattern.sparse();
  if (!parts.coalesced)
    parts = Entries::of(pattern).to_sparse(pattern.layout(), pattern.shape()).sparse();
  parts.values = values;
  return Tensor::from_sparse(pattern.layout(), pattern.shape(), std::move(parts));
}

}  // namespace oarlock::cpu::sparse
