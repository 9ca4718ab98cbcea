// Tensors joined, cut, turned and laid on diagonals.
#include <algorithm>
#include <cmath>

#include "cc/composite/rows.h"
#include "cc/core/copy.h"
#include "cc/kernels/cpu/common/listing.h"

namespace oarlock::composite {
namespace {

// Shorter windows are quicker to pick element by element than to copy.
constexpr int64_t kLongWindow = 8;

// Each part of a split is a tensor, so their number is bounded even if they are all empty.
constexpr int kMaxParts = 1 << 20;

template <class Widen>
Tensor joined(const std::vector<Tensor>& parts, int axis, Widen widen) {
  std::vector<Tensor> widened_parts;
  for (const Tensor& each : parts) widened_parts.push_back(widen(each));
  return concat(widened_parts, axis);
}

Tensor with_leading_axes(Tensor x, size_t rank) {
  while (x.rank() < rank) x = unsqueeze(x, {0});
  return x;
}

Tensor triangle_indices(const Tensor& triangle, DType dtype) {
  check_index_dtype("dtype", dtype);
  if (is_on_host(triangle)) return with_dtype(cpu::places_of_runs(triangle), dtype);
  return cast(oarlock::t(nonzero(triangle)), dtype);
}

}  // namespace

Tensor hstack(const std::vector<Tensor>& x) {
  const int axis = !x.empty() && x[0].rank() > 1 ? 1 : 0;
  return joined(x, axis, [](const Tensor& each) { return with_leading_axes(each, 1); });
}

Tensor vstack(const std::vector<Tensor>& x) {
  return joined(x, 0, [](const Tensor& each) { return with_leading_axes(each, 2); });
}

Tensor dstack(const std::vector<Tensor>& x) {
  return joined(x, 2, [](const Tensor& each) {
    return each.rank() < 3 ? unsqueeze(with_leading_axes(each, 2), {2}) : each;
  });
}

Tensor column_stack(const std::vector<Tensor>& x) {
  return joined(x, 1, [](const Tensor& each) {
    return each.rank() < 2 ? unsqueeze(flatten(each), {1}) : each;
  });
}

Tensor block_diag(const std::vector<Tensor>& inputs) {
  int64_t height = 0, width = 0;
  for (const Tensor& each : inputs) {
    OARLOCK_CHECK(each.rank() <= 2, ValueError, "expected at most 2 axes, got ", each.shape());
    height = add_dims(height, with_leading_axes(each, 2).size(0));
    width = add_dims(width, with_leading_axes(each, 2).size(1));
  }
  // The gradient of each write in place would copy the whole matrix.
  const auto can_be_written = [&](const Tensor& each) {
    return is_constant_on_host(each) && each.dtype() == inputs[0].dtype();
  };
  if (!inputs.empty() && std::ranges::all_of(inputs, can_be_written)) {
    const Tensor matrix = full({height, width}, 0, inputs[0].dtype(), Device::cpu());
    Tensor rest = matrix;
    for (const Tensor& each : inputs) {
      const Tensor block = with_leading_axes(each, 2);
      Tensor corner = part(part(rest, 0, 0, block.size(0)), 1, 0, block.size(1));
      copy_(corner, block);
      rest = part(part(rest, 0, block.size(0)), 1, block.size(1));
    }
    return matrix;
  }
  int64_t before = 0;
  return joined(inputs, 0, [&](const Tensor& each) {
    const Tensor block = with_leading_axes(each, 2);
    const auto blank = [&](int64_t columns) {
      return expand(number(0, block), {block.size(0), columns});
    };
    const Tensor left = blank(before);
    before = add_dims(before, block.size(1));
    return concat({left, block, blank(is_known(width) ? width - before : width)}, 1);
  });
}

std::vector<Tensor> broadcast_tensors(const std::vector<Tensor>& input) {
  OARLOCK_CHECK(!input.empty(), ValueError, "expected at least one tensor");
  Shape shape;
  for (const Tensor& each : input) shape = broadcast_shapes(shape, each.shape());
  std::vector<Tensor> results;
  for (const Tensor& each : input) results.push_back(assign(expand(each, shape)));
  return results;
}

std::vector<Tensor> tensor_split(const Tensor& x, const IntArray& indices, int count, int axis) {
  const int along = axis_of(x, axis);
  const int64_t size = x.size(along);
  OARLOCK_CHECK(count >= 1 && count <= kMaxParts, ValueError,
                "the number of parts must be from 1 to ", kMaxParts, ", got ", count);
  OARLOCK_CHECK(count == 1 || indices.empty(), ValueError, "give indices or a count, not both");
  IntArray ends = indices;
  for (int64_t i = 1; i < count; ++i) {
    ends.push_back(is_known(size) ? size / count * i + std::min(i, size % count) : size);
  }
  ends.push_back(INT64_MAX);
  std::vector<Tensor> parts;
  for (size_t i = 0; i < ends.size(); ++i) {
    parts.push_back(part(x, along, i == 0 ? 0 : ends[i - 1], ends[i]));
  }
  return parts;
}

Tensor narrow(const Tensor& input, int dim, int64_t start, int64_t length) {
  const int along = axis_of(input, dim);
  const int64_t size = input.size(along);
  if (!is_known(Shape{size, start, length})) return part(input, along, kUnknownDim);
  const int64_t first = start < 0 ? start + size : start;
  OARLOCK_CHECK(first >= 0 && first <= size && length >= 0 && length <= size - first, IndexError,
                length, " elements from ", start, " do not fit an axis of size ", size);
  return part(input, along, first, first + length);
}

Tensor unflatten(const Tensor& x, int axis, const IntArray& shape) {
  const int along = axis_of(x, axis);
  OARLOCK_CHECK(!shape.empty(), ValueError, "shape must not be empty");
  // The one axis is reshaped alone first, which checks the sizes and settles a -1.
  const Tensor line = expand(number(0, x), {x.size(along)});
  const Shape sizes = reshape(line, shape).shape();
  Shape result;
  for (int each = 0; each < static_cast<int>(x.rank()); ++each) {
    for (int64_t size : each == along ? sizes : Shape{x.size(each)}) result.push_back(size);
  }
  return reshape(x, result);
}

Tensor matrix_transpose(const Tensor& x) {
  check_rank_at_least("x", x.meta(), 2);
  return oarlock::swapaxes(x, -2, -1);
}

Tensor rot90(const Tensor& x, int k, const IntArray& axes) {
  check_rank_at_least("x", x.meta(), 2);
  const Shape plane = distinct_axes(axes, x.rank());
  OARLOCK_CHECK(plane.size() == 2, ValueError, "expected two axes, got ", axes);
  const int turns = (k % 4 + 4) % 4;
  if (turns % 2 == 0) return turns == 0 ? x : flip(x, plane);
  const Tensor flipped = flip(x, {plane[turns == 1 ? 1 : 0]});
  return oarlock::swapaxes(flipped, static_cast<int>(plane[0]), static_cast<int>(plane[1]));
}

Tensor diag_embed(const Tensor& input, int64_t offset, int dim1, int dim2) {
  check_rank_at_least("input", input.meta(), 1);
  const int64_t size = add_dims(input.size(-1), is_known(offset) ? std::abs(offset) : offset);
  Shape shape = input.shape();
  shape[shape.size() - 1] = size;
  shape.push_back(size);
  const Tensor matrices = full(shape, 0, input.dtype(), input.device());
  Tensor lines = diagonal(matrices, offset, -2, -1);
  copy_(lines, input);
  return oarlock::moveaxis(matrices, {-2, -1}, {dim1, dim2});
}

Tensor diagflat(const Tensor& x, int64_t offset) { return oarlock::diag(flatten(x), offset); }

Tensor tril_indices(const Scalar& row, const Scalar& col, int64_t offset, DType dtype) {
  const Shape shape{size_attribute("row", row), size_attribute("col", col)};
  return triangle_indices(tril(full(shape, true, DType::BOOL), offset), dtype);
}

Tensor triu_indices(const Scalar& row, const std::vector<Scalar>& col, int64_t offset,
                    DType dtype) {
  const Shape shape{size_attribute("row", row), size_attribute("col", given_or("col", col, row))};
  return triangle_indices(triu(full(shape, true, DType::BOOL), offset), dtype);
}

Tensor logspace(const Scalar& start, const Scalar& stop, const Scalar& num, const Scalar& base,
                DType dtype) {
  const Tensor exponents = linspace(start, stop, num, DType::FLOAT64);
  const DType result = dtype_or(dtype, DType::FLOAT32);
  // exp is much quicker than pow, and its last few digits are lost in a narrower float.
  const double logarithm = std::log(value_or(base, 1));
  if (std::isnormal(logarithm) && is_floating(result) && result != DType::FLOAT64) {
    return cast(exp(exponents * logarithm), result);
  }
  return with_dtype(pow(number(base, exponents), exponents), result);
}

Tensor sliding_windows(const Tensor& x, int axis, int64_t size, int64_t step) {
  const int along = axis_of(x, axis);
  const int64_t length = x.size(along);
  const bool is_settled = is_known(Shape{length, size, step});
  OARLOCK_CHECK(!is_settled || (size >= 0 && size <= length && step > 0), ValueError, "windows of ",
                size, " in steps of ", step, " do not fit an axis of size ", length);
  const int64_t count = is_settled ? (length - size) / step + 1 : kUnknownDim;
  if (is_constant_on_host(x) && x.numel() > 0 && count > 1 && size >= kLongWindow) {
    Shape shape = x.shape(), strides = x.strides();
    shape[along] = size;
    shape.insert(shape.begin() + along, count);
    strides.insert(strides.begin() + along, step * x.strides()[along]);
    const Tensor windows = copy_of(x.alias().as_strided(shape, strides, x.offset()));
    return oarlock::moveaxis(windows, {along + 1}, {-1});
  }
  const Tensor starts = positions(count, x);
  const Tensor places =
      unsqueeze(starts * number(size_scalar(step), starts), {1}) + positions(size, x);
  return oarlock::moveaxis(oarlock::index(x, {places}, {along}, along), {along + 1}, {-1});
}

Tensor& fill_diagonal_(Tensor& x, const Scalar& value, int64_t offset, bool wrap) {
  check_rank_at_least("x", x.meta(), 2);
  const auto coordinates = [&](size_t axis) {
    Shape shape(x.rank(), 1);
    shape[axis] = x.size(axis);
    return reshape(positions(x.size(axis), x), shape);
  };
  if (x.numel() == 0) return x;
  if (x.rank() == 2 && !wrap) {
    Tensor line = diagonal(x, offset);
    fill_(line, value);
    return x;
  }
  Tensor row = coordinates(0);
  if (x.rank() == 2) {
    row = remainder(row, number(size_scalar(add_dims(x.size(1), 1)), row));
    return masked_fill_(x, equal(coordinates(1) - row, number(size_scalar(offset), row)),
                        number(value, x));
  }
  OARLOCK_CHECK(dims_agree(offset, 0), ValueError, "only a matrix takes an offset");
  Tensor is_on_diagonal = equal(row, row);
  for (size_t axis = 1; axis < x.rank(); ++axis) {
    OARLOCK_CHECK(dims_agree(x.size(axis), x.size(0)), ValueError,
                  "with more than two axes, all must have one size, got ", x.shape());
    is_on_diagonal = is_on_diagonal & equal(row, coordinates(axis));
  }
  return masked_fill_(x, is_on_diagonal, number(value, x));
}

Tensor randint_like(const Tensor& x, const Scalar& low, const std::vector<Scalar>& high,
                    DType dtype) {
  const Tensor drawn = oarlock::paddle_randint(low, high, x.shape(), DType::INT64, x.device());
  return with_dtype(drawn, dtype_or(dtype, x.dtype()));
}

Tensor is_empty(const Tensor& x) { return full({}, x.numel() == 0, DType::BOOL, x.device()); }

Tensor rank_of(const Tensor& input) { return full({}, input.rank(), DType::INT32, input.device()); }

}  // namespace oarlock::composite
