// Products of vectors, and distances between them.
#include <array>

#include "cc/composite/rows.h"
#include "cc/core/unknown_value_error.h"

namespace oarlock::composite {
namespace {

// Paddle's default for the axis of `cross`.
constexpr int kFirstAxisOfThree = 9;
// Above this many vectors, cdist takes a matrix product unless it is told otherwise.
constexpr int64_t kFewVectors = 25;
// Factors of kron that have this many rows are far smaller than their product.
constexpr int64_t kManyRows = 8;

int first_axis_of_three(const Tensor& x) {
  for (size_t axis = 0; axis < x.rank(); ++axis) {
    OARLOCK_CHECK(is_known(x.size(axis)), UnknownValueError, "the size of axis ", axis,
                  " is known only at run time; give the axis");
    if (x.size(axis) == 3) return static_cast<int>(axis);
  }
  OARLOCK_CHECK(false, ValueError, "no axis has the size 3 in the shape ", x.shape());
  return 0;
}

// Rounding may leave a square below 0, and the root's slope at 0 is infinite.
Tensor root_of(const Tensor& squares) {
  const Tensor is_zero = less_equal(squares, number(0, squares));
  return zero_where(is_zero, sqrt(replaced(squares, is_zero, 1)));
}

Tensor euclidean_by_product(const Tensor& x, const Tensor& y) {
  const auto squared_lengths = [](const Tensor& v) { return oarlock::sum_of_squares(v, {-1}); };
  const Tensor squares = unsqueeze(squared_lengths(x), {-1}) + unsqueeze(squared_lengths(y), {-2}) -
                         matmul(x, y, false, true) * 2.0;
  return root_of(squares);
}

// From each row of `x` to each of `y`, in the `p`-norm.
Tensor distances_between(const Tensor& x, const Tensor& y, const Scalar& p) {
  const double degree = value_or(p, 2);
  if (degree != 1 && degree != 2) {
    return oarlock::norm(unsqueeze(x, {-2}) - unsqueeze(y, {-3}), p, {-1});
  }
  // Copies are kept for the gradient, so the caller may write to its own tensors meanwhile.
  const Tensor sums = oarlock::difference_sums(assign(x), assign(y), degree == 2);
  return degree == 2 ? root_of(sums) : sums;
}

}  // namespace

Tensor cross(const Tensor& x, const Tensor& y, int axis) {
  OARLOCK_CHECK(shapes_agree(x.shape(), y.shape()), ValueError, "expected one shape, got ",
                x.shape(), " and ", y.shape());
  const int along = axis == kFirstAxisOfThree ? first_axis_of_three(x) : axis_of(x, axis);
  OARLOCK_CHECK(dims_agree(x.size(along), 3), ValueError, "axis ", axis,
                " must have the size 3, got the shape ", x.shape());
  const DType dtype = result_type(x.meta(), y.meta());
  const auto components = [&](const Tensor& v) {
    const Tensor planes = assign(oarlock::moveaxis(widened(v, dtype), {along}, {0}));
    const auto plane = [&](int64_t index) { return subscript(planes, "#", {index}); };
    return std::array{plane(0), plane(1), plane(2)};
  };
  const std::array<Tensor, 3> a = components(x), b = components(y);
  const auto area = [&](int first, int second) {
    return a[first] * b[second] - a[second] * b[first];
  };
  return with_dtype(stack({area(1, 2), area(2, 0), area(0, 1)}, along), dtype);
}

Tensor vecdot(const Tensor& x, const Tensor& y, int axis) {
  const DType dtype = result_type(x.meta(), y.meta());
  return with_dtype(sum(widened(x, dtype) * widened(y, dtype), {axis}), dtype);
}

Tensor kron(const Tensor& x, const Tensor& y) {
  Shape x_shape, y_shape, shape;
  for (size_t back = std::max(x.rank(), y.rank()); back > 0; --back) {
    const auto size = [&](const Tensor& v) {
      return back > v.rank() ? 1 : v.size(v.rank() - back);
    };
    for (int64_t each : {size(x), int64_t{1}}) x_shape.push_back(each);
    for (int64_t each : {int64_t{1}, size(y)}) y_shape.push_back(each);
    shape.push_back(multiply_dims(size(x), size(y)));
  }
  Tensor left = reshape(x, x_shape), right = reshape(y, y_shape);
  const auto has_many_rows = [](const Tensor& v) {
    return is_on_host(v) && v.rank() > 1 && v.numel() >= kManyRows * v.size(-1);
  };
  if (has_many_rows(x) && has_many_rows(y)) {
    // Laid out along whole rows of the result, they multiply in long runs.
    left = tile(left, {y.size(-1)});
    right = tile(right, {x.size(-1), 1});
  }
  return reshape(left * right, shape);
}

Tensor trace(const Tensor& x, int64_t offset, int axis1, int axis2) {
  return sum(diagonal(x, offset, axis1, axis2), {-1}, x.dtype());
}

Tensor dist(const Tensor& x, const Tensor& y, const Scalar& p) {
  const DType dtype = floating_type(result_type(x.meta(), y.meta()));
  return with_dtype(oarlock::norm(widened(x, dtype) - widened(y, dtype), p), dtype);
}

Tensor cdist(const Tensor& x, const Tensor& y, const Scalar& p, const std::string& compute_mode) {
  check_rank_at_least("x", x.meta(), 2);
  check_rank_at_least("y", y.meta(), 2);
  OARLOCK_CHECK(dims_agree(x.size(-1), y.size(-1)), ValueError,
                "the last axes must have one size, got shapes ", x.shape(), " and ", y.shape());
  OARLOCK_CHECK(value_or(p, 2) >= 0, ValueError, "p must not be negative, got ", p);
  const bool always = compute_mode == "use_mm_for_euclid_dist";
  const bool if_many = compute_mode == "use_mm_for_euclid_dist_if_necessary";
  OARLOCK_CHECK(always || if_many || compute_mode == "donot_use_mm_for_euclid_dist", ValueError,
                "unknown compute_mode '", compute_mode, "'");
  const DType dtype = floating_type(result_type(x.meta(), y.meta()));
  const Tensor from = widened(x, dtype);
  const Tensor to = widened(y, dtype);
  const bool are_many = std::max(x.size(-2), y.size(-2)) > kFewVectors;
  if (value_or(p, 2) == 2 && (always || (if_many && are_many))) {
    return with_dtype(euclidean_by_product(from, to), dtype);
  }
  return with_dtype(distances_between(from, to, p), dtype);
}

Tensor baddbmm(const Tensor& input, const Tensor& x, const Tensor& y, const Scalar& beta,
               const Scalar& alpha) {
  const DType dtype = result_type(input.meta(), x.meta());
  const Tensor product = oarlock::bmm(widened(x, dtype), widened(y, dtype));
  check_broadcasts_to("input", input.shape(), product.shape());
  // As in BLAS, a `beta` of 0 leaves the input out, even where it is NaN or infinite.
  Tensor start = widened(input, dtype);
  if (value_or(beta, 1) == 0) start = replaced(start, full({}, true, DType::BOOL, x.device()), 0);
  if (value_or(beta, 0) != 1) start = scale(start, beta);
  return with_dtype(start + (value_or(alpha, 0) == 1 ? product : scale(product, alpha)), dtype);
}

Tensor renorm(const Tensor& x, const Scalar& p, int axis, const Scalar& max_norm) {
  OARLOCK_CHECK(value_or(p, 2) > 0 && value_or(max_norm, 1) >= 0, ValueError,
                "p must be positive and max_norm not negative, got ", p, " and ", max_norm);
  const int along = axis_of(x, axis);
  const DType dtype = floating_type(x.dtype());
  const Tensor slices = unsqueeze(widened(x, dtype), {-1});
  IntArray others;
  for (int each = 0; each < static_cast<int>(slices.rank()); ++each) {
    if (each != along) others.push_back(each);
  }
  const Tensor lengths = oarlock::norm(slices, p, others, true);
  const Tensor limit = number(max_norm, lengths);
  const Tensor is_short = less_equal(lengths, limit);
  const Tensor factors = replaced(limit / replaced(lengths, is_short, 1), is_short, 1);
  return with_dtype(squeeze(slices * factors, {-1}), dtype);
}

Tensor vander(const Tensor& x, const std::vector<Scalar>& n, bool increasing) {
  check_rank_is("x", x.meta(), 1);
  const int64_t count = size_attribute("n", given_or("n", n, size_scalar(x.size(0))));
  if (is_on_host(x) && is_floating(x.dtype()) && x.dtype() != DType::FLOAT64 && count > 1) {
    // The CPU carries running products in float64, so each power is rounded once.
    const Tensor factors = concat({full({x.size(0), 1}, 1, x.dtype(), x.device()),
                                   expand(unsqueeze(x, {1}), {x.size(0), count - 1})},
                                  1);
    const Tensor powers = cumprod(factors, {1});
    return increasing ? powers : flip(powers, {1});
  }
  const Tensor exponents = with_dtype_of(x, positions(count, x));
  return pow(unsqueeze(x, {1}), increasing ? exponents : flip(exponents, {0}));
}

}  // namespace oarlock::composite
