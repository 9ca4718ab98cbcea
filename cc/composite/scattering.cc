// Writes along an axis that combine values, and PyTorch's order of arguments.
#include <cmath>

#include "cc/composite/rows.h"
#include "cc/kernels/cpu/common/selection.h"

namespace oarlock::composite {
namespace {

bool has_kernel(const std::string& reduce) { return reduce == "assign" || reduce == "add"; }

// What changes no product, maximum or minimum.
Scalar identity_of(const std::string& reduce, DType dtype) {
  if (reduce == "mul") return 1;
  if (is_floating(dtype)) return reduce == "amax" ? -HUGE_VAL : HUGE_VAL;
  return reduce == "amax" ? INT64_MIN : INT64_MAX;
}

// As in PyTorch, `src` may be larger than `index`.
Tensor cut_to(const Tensor& index, Tensor src) {
  if (src.rank() == 0) return src;
  check_rank_is("src", src.meta(), index.rank());
  for (size_t axis = 0; axis < index.rank(); ++axis) {
    const int64_t size = index.size(axis);
    OARLOCK_CHECK(!is_known(src.size(axis)) || size <= src.size(axis), ValueError,
                  "src is smaller along axis ", axis, " than index of shape ", index.shape());
    // A view would not count as a constant.
    if (!is_on_host(src) || size != src.size(axis)) src = part(src, axis, 0, size);
  }
  return src;
}

}  // namespace

Tensor paddle_put_along_axis(const Tensor& arr, const Tensor& indices, const Tensor& values,
                             int axis, const std::string& reduce, bool include_self,
                             bool broadcast) {
  const auto put = [&](const Tensor& into, const Tensor& from, const std::string& how) {
    return put_along_axis(into, indices, from, axis, how, include_self, broadcast);
  };
  if (has_kernel(reduce)) return put(arr, values, reduce);
  const std::string how = reduce == "multiply" ? "mul" : reduce;
  OARLOCK_CHECK(how == "mul" || how == "mean" || how == "amax" || how == "amin", ValueError,
                "reduce must be assign, add, mul, multiply, mean, amax or amin, got '", how, "'");
  const DType wide = is_floating(arr.dtype()) ? compute_dtype(arr.dtype()) : DType::INT64;
  Tensor start = with_dtype(arr, wide);
  const Tensor given = with_dtype(with_dtype_of(arr, values), wide);
  if (how == "mean") {
    const Tensor total = put(start, given, "add");
    const Tensor count = put(full_like(start, 1), number(1, start), "add");
    return with_dtype_of(arr, is_floating(wide) ? total / count : floor_divide(total, count));
  }
  if (!include_self) start = put(start, number(identity_of(how, wide), start), "assign");
  if (is_constant_on_host(start) && is_constant_on_host(given) && is_on_host(indices)) {
    {
      const ShapeOnlyGuard only_checks;
      put(start, given, "assign");
    }
    const Tensor reduced = assign(start);
    cpu::Selection::along_axis(reduced, indices, axis, broadcast).reduce(given, how);
    return with_dtype_of(arr, reduced);
  }
  const Tensor numbered = reshape(positions(arr.numel(), arr), arr.shape());
  const Tensor places = take_along_axis(numbered, indices, axis, broadcast);
  check_broadcasts_to("values", values.shape(), places.shape());
  const Tensor reduced =
      reduce_at(flatten(start), flatten(places), flatten(expand(given, places.shape())), how);
  return with_dtype_of(arr, reshape(reduced, arr.shape()));
}

Tensor& paddle_put_along_axis_(Tensor& arr, const Tensor& indices, const Tensor& values, int axis,
                               const std::string& reduce, bool include_self, bool broadcast) {
  if (has_kernel(reduce)) {
    return put_along_axis_(arr, indices, values, axis, reduce, include_self, broadcast);
  }
  // The gradient needs the elements that are overwritten.
  return copy_(arr, oarlock::paddle_put_along_axis(assign(arr), indices, values, axis, reduce,
                                                   include_self, broadcast));
}

Tensor scatter_reduce(const Tensor& input, int dim, const Tensor& index, const Tensor& src,
                      const std::string& reduce, bool include_self) {
  const std::string how = reduce == "sum" ? "add" : reduce == "prod" ? "mul" : reduce;
  return oarlock::paddle_put_along_axis(input, index, cut_to(index, src), dim, how, include_self,
                                        /*broadcast=*/false);
}

Tensor scatter_add(const Tensor& input, int dim, const Tensor& index, const Tensor& src) {
  check_rank_is("src", src.meta(), index.rank());
  return oarlock::scatter_reduce(input, dim, index, src, "sum");
}

Tensor scatter_along(const Tensor& input, int dim, const Tensor& index, const Tensor& src,
                     const std::string& reduce) {
  return oarlock::scatter_reduce(input, dim, index, src, reduce);
}

Tensor& scatter_along_(Tensor& input, int dim, const Tensor& index, const Tensor& src,
                       const std::string& reduce) {
  return oarlock::paddle_put_along_axis_(input, index, cut_to(index, src), dim, reduce,
                                         /*include_self=*/true, /*broadcast=*/false);
}

Tensor index_add_along(const Tensor& input, int dim, const Tensor& index, const Tensor& source,
                       const Scalar& alpha) {
  return oarlock::index_add(input, index, dim, source, alpha);
}

Tensor& index_add_along_(Tensor& input, int dim, const Tensor& index, const Tensor& source,
                         const Scalar& alpha) {
  return oarlock::index_add_(input, index, dim, source, alpha);
}

}  // namespace oarlock::composite
