#include <algorithm>

#include "cc/core/unknown_value_error.h"
#include "cc/infer_meta/common.h"

namespace oarlock {
namespace {

// An empty or broadcast tensor can have an axis far longer than any list that fits in memory.
constexpr int64_t kMaxParts = 1 << 24;

void check_part_count(int64_t count) {
  OARLOCK_CHECK(count <= kMaxParts, ValueError, "cannot return ", count, " tensors; the limit is ",
                kMaxParts);
}

Shape without(const Shape& shape, int64_t size) {
  Shape rest;
  for (int64_t dim : shape) {
    if (dim != size) rest.push_back(dim);
  }
  return rest;
}

// What the -1 in `shape` stands for. Zeros on both sides cancel, so that an empty batch reshapes
// as a full one would.
int64_t inferred_size(const Shape& from, const Shape& shape) {
  const Shape given = without(shape, -1);
  if (!is_known(from) || !is_known(given)) return kUnknownDim;
  const auto zeros = std::count(given.begin(), given.end(), 0);
  OARLOCK_CHECK(zeros == 0 || zeros == std::count(from.begin(), from.end(), 0), ValueError,
                "the -1 in ", shape, " could be any size for the shape ", from);
  return numel_of(zeros == 0 ? from : without(from, 0)) / numel_of(without(given, 0));
}

}  // namespace

void ReshapeInferMeta(const TensorMeta& x, const IntArray& shape, TensorMeta* out) {
  *out = {shape, x.dtype};
  const int64_t numel = x.numel();
  int64_t* inferred = nullptr;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    int64_t& size = out->shape[axis];
    if (size == -1) {
      OARLOCK_CHECK(!inferred, ValueError, "only one size can be -1, got ", shape);
      inferred = &size;
    } else if (size == 0 && numel != 0 && axis < x.rank()) {
      size = is_known(numel) ? x.shape[axis] : kUnknownDim;
    }
  }
  if (inferred) *inferred = inferred_size(x.shape, out->shape);
  OARLOCK_CHECK(dims_agree(out->numel(), numel), ValueError, "cannot reshape ", x.shape, " (",
                numel, " elements) to ", shape);
}

void FlattenInferMeta(const TensorMeta& x, int start_axis, int stop_axis, TensorMeta* out) {
  const int64_t start = normalize_axis(start_axis, x.rank());
  const int64_t stop = normalize_axis(stop_axis, x.rank());
  OARLOCK_CHECK(start <= stop, ValueError, "start_axis ", start_axis, " comes after stop_axis ",
                stop_axis, " in the shape ", x.shape);
  if (x.rank() == 0) {
    *out = {{1}, x.dtype};
    return;
  }
  const int64_t* sizes = x.shape.begin();
  *out = {Shape(sizes, sizes + start), x.dtype};
  out->shape.push_back(numel_of(Shape(sizes + start, sizes + stop + 1)));
  out->shape.append(sizes + stop + 1, x.shape.end());
}

void SqueezeInferMeta(const TensorMeta& x, const IntArray& axis, TensorMeta* out) {
  const Shape named = distinct_axes(axis, x.rank());
  *out = {{}, x.dtype};
  for (size_t i = 0; i < x.rank(); ++i) {
    const bool candidate =
        named.empty() || std::count(named.begin(), named.end(), static_cast<int64_t>(i)) > 0;
    OARLOCK_CHECK(!candidate || is_known(x.shape[i]), UnknownValueError, "whether axis ", i, " of ",
                  x.shape,
                  " is dropped depends on a size known only at run time; name the axes "
                  "of size 1, or use reshape or an index");
    if (!candidate || x.shape[i] != 1) out->shape.push_back(x.shape[i]);
  }
}

void UnsqueezeInferMeta(const TensorMeta& x, const IntArray& axis, TensorMeta* out) {
  OARLOCK_CHECK(x.rank() + axis.size() <= kMaxRank, ValueError, "a tensor has at most ", kMaxRank,
                " dimensions, got ", x.rank() + axis.size());
  *out = x;
  for (int64_t position : axis) {
    out->shape.insert(out->shape.begin() + normalize_axis(position, out->rank() + 1), 1);
  }
}

void TransposeInferMeta(const TensorMeta& x, const IntArray& perm, TensorMeta* out) {
  OARLOCK_CHECK(perm.size() == x.rank(), ValueError, "perm must name each axis of the shape ",
                x.shape, " once, got ", perm);
  *out = {{}, x.dtype};
  for (int64_t axis : distinct_axes(perm, x.rank())) out->shape.push_back(x.shape[axis]);
}

void ExpandInferMeta(const TensorMeta& x, const IntArray& shape, TensorMeta* out) {
  *out = {shape, x.dtype};
  for (size_t back = 1; back <= std::min(x.rank(), shape.size()); ++back) {
    int64_t& size = out->shape[shape.size() - back];
    const int64_t own = x.shape[x.rank() - back];
    if (size == -1 || (!is_known(size) && own != 1)) size = own;
  }
  check_broadcasts_to("x", x.shape, out->shape);
}

void DiagonalInferMeta(const TensorMeta& x, int64_t offset, int axis1, int axis2, TensorMeta* out) {
  check_rank_at_least("x", x, 2);
  const Shape axes = distinct_axes({axis1, axis2}, x.rank());
  const int64_t rows = x.shape[axes[0]];
  const int64_t columns = x.shape[axes[1]];
  *out = x;
  out->shape.erase(out->shape.begin() + std::max(axes[0], axes[1]));
  out->shape.erase(out->shape.begin() + std::min(axes[0], axes[1]));
  int64_t length = kUnknownDim;
  if (is_known(rows) && is_known(columns) && is_known(offset)) {
    length = offset > 0 ? std::min(rows, columns - offset) : std::min(rows + offset, columns);
    length = std::max<int64_t>(length, 0);
  }
  out->shape.push_back(length);
}

void SplitInferMeta(const TensorMeta& x, const IntArray& sections, int axis,
                    std::vector<TensorMeta>* out) {
  check_rank_at_least("x", x, 1);
  const int64_t along = normalize_axis(axis, x.rank());
  const int64_t size = x.shape[along];
  const auto open = std::count(sections.begin(), sections.end(), -1);
  OARLOCK_CHECK(!sections.empty() && open <= 1, ValueError,
                "sections must hold at least one size, and at most one -1, got ", sections);
  int64_t total = 0;
  for (int64_t section : without(sections, -1)) {
    OARLOCK_CHECK(section >= 0 || !is_known(section), ValueError, "the sections ", sections,
                  " hold a negative size");
    total = add_dims(total, section);
  }
  const int64_t rest = is_known(size) && is_known(total) ? size - total : kUnknownDim;
  OARLOCK_CHECK(!is_known(rest) || rest == 0 || (open == 1 && rest > 0), ValueError,
                "the sections ", sections, " do not add up to the size ", size, " of axis ", axis);
  out->assign(sections.size(), x);
  for (size_t i = 0; i < sections.size(); ++i) {
    (*out)[i].shape[along] = sections[i] == -1 ? rest : sections[i];
  }
}

void ChunkInferMeta(const TensorMeta& x, int chunks, int axis, std::vector<TensorMeta>* out) {
  check_rank_at_least("x", x, 1);
  OARLOCK_CHECK(chunks > 0, ValueError, "the number of parts must be positive, got ", chunks);
  check_part_count(chunks);
  TensorMeta part = x;
  int64_t& size = part.shape[normalize_axis(axis, x.rank())];
  if (is_known(size)) {
    OARLOCK_CHECK(size % chunks == 0, ValueError, "axis ", axis, " of size ", size,
                  " does not divide into ", chunks, " equal parts");
    size /= chunks;
  }
  out->assign(chunks, part);
}

void UnbindInferMeta(const TensorMeta& input, int axis, std::vector<TensorMeta>* out) {
  check_rank_at_least("input", input, 1);
  const int64_t along = normalize_axis(axis, input.rank());
  OARLOCK_CHECK(is_known(input.shape[along]), UnknownValueError, "the size of axis ", axis, " of ",
                input.shape, " is known only at run time; loop over the tensor instead");
  check_part_count(input.shape[along]);
  TensorMeta part = input;
  part.shape.erase(part.shape.begin() + along);
  out->assign(input.shape[along], part);
}

}  // namespace oarlock
