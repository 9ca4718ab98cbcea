// Factorizations by LAPACK. The pool shares out a batch, and each call is one thread's work.
#include <cblas.h>
#include <lapacke.h>

#include <algorithm>
#include <climits>
#include <cmath>
#include <numeric>
#include <vector>

#include "cc/core/copy.h"
#include "cc/core/parallel.h"
#include "cc/infer_meta/matrices.h"
#include "cc/kernels/cpu/common/blas.h"
#include "cc/kernels/cpu/common/matrices.h"
#include "cc/kernels/cpu/common/views.h"

// LAPACK's routine of this name for the T in scope, on matrices that are stored by columns.
#define OARLOCK_LAPACK(name, ...)                                                       \
  checked(routine_for<T>(&scipy_LAPACKE_s##name##_work, &scipy_LAPACKE_d##name##_work)( \
      LAPACK_COL_MAJOR, __VA_ARGS__))

namespace oarlock::cpu {
namespace {

// Above this order, the size of the work space of an SVD overflows LAPACK's integers.
constexpr int kMaxSpectrum = 20000;
// Roughly, the multiplications that are not worth sharing between threads.
constexpr double kSharedWork = 1 << 15;

template <class T>
auto routine_for(auto for_float, auto for_double) {
  if constexpr (std::is_same_v<T, float>) {
    return for_float;
  } else {
    return for_double;
  }
}

// A positive status is the routine's own to explain.
int checked(int status) {
  OARLOCK_CHECK(status >= 0, ValueError, "LAPACK refused its argument ", -status);
  return status;
}

int lapack_size(int64_t size) {
  OARLOCK_CHECK(size <= INT_MAX, ValueError, "LAPACK takes sizes below 2 ** 31, got ", size);
  return static_cast<int>(size);
}

// Calls routine(work, size) twice: to ask how much work space it wants, and with that space.
template <class T>
int with_work_space(const auto& routine) {
  T wanted = 0;
  routine(&wanted, -1);
  const int size = lapack_size(static_cast<int64_t>(wanted) + 1);
  const Tensor space = Tensor::empty({size}, dtype_of<T>);
  return routine(space.data<T>(), size);
}

// Calls body(index), which may call OpenBLAS, on the pool.
void for_each_task(int64_t count, int64_t grain, const auto& body) {
  parallel_for(count, grain, [&](int64_t begin, int64_t end) {
    const BlasCaller caller;
    OARLOCK_CHECK(caller.has_room(), MemoryError, "no memory is left for OpenBLAS's buffers");
    for (int64_t index = begin; index < end; ++index) body(index);
  });
}

// Calls body.operator()<T>(index) for each matrix of `x`, unless they are empty.
void for_each_matrix(const Tensor& x, const auto& body) {
  if (x.numel() == 0) return;
  const int64_t rows = x.size(-2), columns = x.size(-1);
  const double work = 64 + static_cast<double>(rows * columns) * std::min(rows, columns);
  const auto grain = static_cast<int64_t>(std::ceil(kSharedWork / work));
  visit_dtype<float, double>(x.dtype(), [&]<class T>() {
    for_each_task(x.numel() / (rows * columns), grain,
                  [&](int64_t index) { body.template operator()<T>(index); });
  });
}

// Where an item of a batch starts. An item has the last `item_rank` axes.
template <class T>
T* item_at(const Tensor& x, int64_t index, size_t item_rank = 2) {
  T* start = x.data<T>();
  for (size_t axis = x.rank() - item_rank; axis-- > 0; index /= x.shape()[axis]) {
    start += index % x.shape()[axis] * x.strides()[axis];
  }
  return start;
}

// Uninitialised matrices of this shape, each stored by columns.
Tensor by_columns(Shape shape, DType dtype) {
  const size_t rank = shape.size();
  std::swap(shape[rank - 1], shape[rank - 2]);
  IntArray axes;
  for (size_t axis = 0; axis < rank; ++axis) axes.push_back(axis);
  std::swap(axes[rank - 1], axes[rank - 2]);
  return permuted(Tensor::empty(shape, dtype), axes);
}

Tensor copy_by_columns(const Tensor& x) {
  const Tensor copy = by_columns(x.shape(), x.dtype());
  copy_into(copy, x);
  return copy;
}

void fill_with_identity(const Tensor& x) {
  fill_with(x, 0);
  fill_with(diagonal_view(x, 0, -2, -1), 1);
}

// Of a matrix that is stored by rows, zeroes what lies below the diagonal, or else above it.
template <class T>
void keep_triangle(T* matrix, int64_t rows, int64_t columns, bool upper) {
  for (int64_t row = 0; row < rows; ++row, matrix += columns) {
    if (upper) {
      std::fill_n(matrix, std::min(row, columns), 0);
    } else {
      std::fill(matrix + std::min(row + 1, columns), matrix + columns, 0);
    }
  }
}

// The routines that iterate are not given anything else, since they might not end.
template <class T>
bool is_finite(const T* values, int64_t count) {
  return std::all_of(values, values + count, [](T value) { return std::isfinite(value); });
}

// For a tensor whose items are dense, or an undefined one.
template <class T>
void fill_item_with_nan(const Tensor& x, int64_t index, size_t item_rank) {
  if (!x.defined()) return;
  const int64_t count = x.size(-1) * (item_rank == 2 ? x.size(-2) : 1);
  std::fill_n(item_at<T>(x, index, item_rank), count, NAN);
}

void check_spectrum_fits(const Tensor& values) {
  OARLOCK_CHECK(values.numel() == 0 || values.size(-1) <= kMaxSpectrum, ValueError,
                "LAPACK finds at most ", kMaxSpectrum, " values of a matrix, not ",
                values.size(-1));
}

void check_converged(int status, int64_t index) {
  OARLOCK_CHECK(status == 0, ValueError, "the iteration did not converge for matrix ", index);
}

// `u` and `vh` are stored by columns, and are undefined for the job 'N'.
void find_singular_values(const Tensor& x, char job, const Tensor& u, const Tensor& s,
                          const Tensor& vh) {
  check_spectrum_fits(s);
  const Tensor a = copy_by_columns(x);
  for_each_matrix(a, [&]<class T>(int64_t index) {
    const int m = lapack_size(a.size(-2)), n = lapack_size(a.size(-1));
    T* matrix = item_at<T>(a, index);
    if (!is_finite(matrix, int64_t{m} * n)) {
      fill_item_with_nan<T>(u, index, 2);
      fill_item_with_nan<T>(s, index, 1);
      return fill_item_with_nan<T>(vh, index, 2);
    }
    T* left = u.defined() ? item_at<T>(u, index) : nullptr;
    T* right = u.defined() ? item_at<T>(vh, index) : nullptr;
    std::vector<int> integers(8 * std::min(m, n));
    const int status = with_work_space<T>([&](T* work, int size) {
      return OARLOCK_LAPACK(gesdd, job, m, n, matrix, m, item_at<T>(s, index, 1), left, m, right,
                            job == 'S' ? std::min(m, n) : n, work, size, integers.data());
    });
    check_converged(status, index);
  });
}

// Returns the eigenvectors for the job 'V'.
Tensor find_eigenvalues(const Tensor& x, char job, char triangle, const Tensor& values) {
  check_spectrum_fits(values);
  const Tensor a = copy_by_columns(x);
  for_each_matrix(a, [&]<class T>(int64_t index) {
    const int n = lapack_size(a.size(-1));
    T* matrix = item_at<T>(a, index);
    keep_triangle(matrix, n, n, /*upper=*/triangle == 'L');  // By rows, it is the other one.
    if (!is_finite(matrix, int64_t{n} * n)) {
      fill_item_with_nan<T>(values, index, 1);
      return fill_item_with_nan<T>(a, index, 2);
    }
    std::vector<int> integers(3 + 5 * n);
    const int status = with_work_space<T>([&](T* work, int size) {
      return OARLOCK_LAPACK(syevd, job, triangle, n, matrix, n, item_at<T>(values, index, 1), work,
                            size, integers.data(), static_cast<int>(integers.size()));
    });
    check_converged(status, index);
  });
  return a;
}

// The steps of syevd on one matrix. The tridiagonal's vectors are found beside the basis that they
// are in, and the pool multiplies the two. Returns false for a matrix that would need scaling.
template <class T>
bool eigh_in_steps(const Tensor& x, char triangle, const Tensor& values, const Tensor& vectors) {
  const int n = lapack_size(x.size(-1));
  const Tensor basis = copy_by_columns(x), in_basis = by_columns(x.shape(), x.dtype());
  T *const a = basis.data<T>(), *const diagonal = values.data<T>();
  keep_triangle(a, n, n, /*upper=*/triangle == 'L');
  const auto reaches = [=](T size) {
    return std::any_of(a, a + x.numel(), [=](T value) { return !(std::abs(value) < size); });
  };
  if (!reaches(1e-12) || reaches(1e12)) return false;
  std::vector<T> beside(n), tau(n);
  std::vector<int> integers(3 + 5 * n);
  const auto reduce = [&](T* work, int size) {
    return OARLOCK_LAPACK(sytrd, triangle, n, a, n, diagonal, beside.data(), tau.data(), work,
                          size);
  };
  const auto solve = [&](T* work, int size) {
    return OARLOCK_LAPACK(stedc, 'I', n, diagonal, beside.data(), in_basis.data<T>(), n, work, size,
                          integers.data(), static_cast<int>(integers.size()));
  };
  const auto form_basis = [&](T* work, int size) {
    return OARLOCK_LAPACK(orgtr, triangle, n, a, n, tau.data(), work, size);
  };
  for_each_task(1, 1, [&](int64_t) { with_work_space<T>(reduce); });
  for_each_task(2, 1, [&](int64_t task) {
    check_converged(task == 0 ? with_work_space<T>(solve) : with_work_space<T>(form_basis), 0);
  });
  multiply_matrices(basis, in_basis, vectors);
  return true;
}

}  // namespace

void cholesky(const Tensor& x, bool upper, Tensor* out) {
  copy_into(*out, x);
  for_each_matrix(*out, [&]<class T>(int64_t index) {
    const int n = lapack_size(x.size(-1));
    T* matrix = item_at<T>(*out, index);
    keep_triangle(matrix, n, n, upper);
    if (!is_finite(matrix, int64_t{n} * n)) {
      fill_item_with_nan<T>(*out, index, 2);
      return keep_triangle(matrix, n, n, upper);
    }
    const int order = OARLOCK_LAPACK(potrf, upper ? 'L' : 'U', n, matrix, n);  // It is transposed.
    OARLOCK_CHECK(order == 0, ValueError, "matrix ", index,
                  " is not positive definite: its leading minor of order ", order,
                  " is not positive");
  });
}

void lu(const Tensor& x, Tensor* out, Tensor* pivots, Tensor* infos) {
  const Tensor a = copy_by_columns(x);
  fill_with(*infos, 0);
  for_each_matrix(a, [&]<class T>(int64_t index) {
    const int m = lapack_size(a.size(-2)), n = lapack_size(a.size(-1));
    infos->data<int32_t>()[index] =
        OARLOCK_LAPACK(getrf, m, n, item_at<T>(a, index), m, item_at<int32_t>(*pivots, index, 1));
  });
  copy_into(*out, a);
}

void pivoted_rows(const Tensor& pivots, Tensor* out) {
  if (out->numel() == 0) return;
  const Tensor swaps = contiguous(pivots, DType::INT64);
  const int64_t rows = out->size(-1), steps = swaps.size(-1);
  for (int64_t index = 0; index < out->numel() / rows; ++index) {
    int64_t* order = out->data<int64_t>() + index * rows;
    std::iota(order, order + rows, int64_t{0});
    for (int64_t step = 0; step < steps; ++step) {
      const int64_t pivot = swaps.data<int64_t>()[index * steps + step];
      OARLOCK_CHECK(pivot >= 1 && pivot <= rows, IndexError, "pivots must be from 1 to ", rows,
                    ", got ", pivot);
      std::swap(order[step], order[pivot - 1]);
    }
  }
}

void qr(const Tensor& x, Tensor* q, Tensor* r) {
  if (x.numel() == 0) return fill_with_identity(*q);
  const int m = lapack_size(x.size(-2)), n = lapack_size(x.size(-1)), steps = std::min(m, n);
  const int inner = lapack_size(q->size(-1));
  const size_t last = x.rank() - 1;
  // It starts as `x`, and ends as Q.
  const Tensor a =
      by_columns(MatrixStack("x", x.meta()).shape_with({m, std::max(n, inner)}), x.dtype());
  copy_into(narrow(a, last, 0, n), x);
  for_each_matrix(a, [&]<class T>(int64_t index) {
    T* matrix = item_at<T>(a, index);
    std::vector<T> tau(steps);
    with_work_space<T>([&](T* work, int size) {
      return OARLOCK_LAPACK(geqrf, m, n, matrix, m, tau.data(), work, size);
    });
    T* triangle = item_at<T>(*r, index);
    for (int64_t row = 0; row < inner; ++row) {
      for (int64_t column = 0; column < n; ++column) {
        *triangle++ = column < row ? 0 : matrix[column * m + row];
      }
    }
    with_work_space<T>([&](T* work, int size) {
      return OARLOCK_LAPACK(orgqr, m, inner, steps, matrix, m, tau.data(), work, size);
    });
  });
  copy_into(*q, narrow(a, last, 0, inner));
}

void svd(const Tensor& x, bool full_matrices, Tensor* u, Tensor* s, Tensor* vh) {
  if (x.numel() == 0) {
    fill_with_identity(*u);
    return fill_with_identity(*vh);
  }
  const Tensor left = by_columns(u->shape(), x.dtype());
  const Tensor right = by_columns(vh->shape(), x.dtype());
  find_singular_values(x, full_matrices ? 'A' : 'S', left, *s, right);
  copy_into(*u, left);
  copy_into(*vh, right);
}

void svdvals(const Tensor& x, Tensor* out) { find_singular_values(x, 'N', {}, *out, {}); }

void eigh(const Tensor& x, const std::string& uplo, Tensor* values, Tensor* vectors) {
  constexpr int64_t kSmallestShared = 64;
  const int64_t n = x.size(-1);
  if (n >= kSmallestShared && values->numel() == n && num_threads() > 1) {
    check_spectrum_fits(*values);
    const auto run = x.dtype() == DType::FLOAT32 ? eigh_in_steps<float> : eigh_in_steps<double>;
    if (run(x, uplo[0], *values, *vectors)) return;
  }
  copy_into(*vectors, find_eigenvalues(x, 'V', uplo[0], *values));
}

void eigvalsh(const Tensor& x, const std::string& uplo, Tensor* out) {
  find_eigenvalues(x, 'N', uplo[0], *out);
}

void triangular_solve(const Tensor& x, const Tensor& y, bool upper, bool transpose,
                      bool unitriangular, Tensor* out) {
  if (out->numel() == 0) return;
  const int n = lapack_size(out->size(-2)), count = lapack_size(out->size(-1));
  const Tensor triangles =
      contiguous(x, out->dtype()).broadcast_to(MatrixStack("out", out->meta()).shape_with({n, n}));
  copy_into(*out, y);
  for_each_matrix(*out, [&]<class T>(int64_t index) {
    routine_for<T>(&scipy_cblas_strsm, &scipy_cblas_dtrsm)(
        CblasRowMajor, CblasLeft, upper ? CblasUpper : CblasLower,
        transpose ? CblasTrans : CblasNoTrans, unitriangular ? CblasUnit : CblasNonUnit, n, count,
        1, item_at<T>(triangles, index), n, item_at<T>(*out, index), count);
  });
}

}  // namespace oarlock::cpu
