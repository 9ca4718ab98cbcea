# Linear systems, inverses and determinants. cc/composite/solvers.cc computes them.

- op : lu_unpack
  args : (Tensor x, Tensor y, bool unpack_ludata=true, bool unpack_pivots=true)
  output : Tensor(p), Tensor(l), Tensor(u)
  description : >-
    P, L and U, whose product is the matrix for which `lu` gave `x` and the pivots `y`. Those that
    are not asked for are empty.
  python : [Tensor]
  python_args : (x, y, unpack_ludata, unpack_pivots, name)
  dtypes : [float32, float64]
  composite : lu_unpack
  amp : float32

- op : lu_solve
  args : (Tensor b, Tensor lu, Tensor pivots, str trans="N")
  output : Tensor(out)
  description : >-
    Solves `A @ out == b`, given what `lu` gave for A. For a `trans` of "T" or "C", A is transposed.
  python_args : (b, lu, pivots, trans, name)
  dtypes : {b : [float32, float64], lu : [float32, float64]}
  composite : lu_solve
  amp : float32

- op : solve_matrices
  args : (Tensor x, Tensor y)
  output : Tensor(out)
  description : >-
    Solves `x @ out == y`, where `y` holds matrices.
  dtypes : {x : [float32, float64], y : [float32, float64]}
  composite : solve_matrices
  backward : solve_matrices_grad
  amp : float32

- op : solve
  args : (Tensor x, Tensor y, bool left=true)
  output : Tensor(out)
  description : >-
    Solves `x @ out == y`, or without `left` `out @ x == y`. On the left, `y` holds vectors if it is
    1-d or has the shape `x.shape[:-1]`. A singular `x` is an error.
  python : [Tensor]
  python_args : (x | A, y | B, left, name)
  dtypes : {x : [float32, float64], y : [float32, float64]}
  composite : solve
  amp : float32

- op : inverse
  args : (Tensor x)
  output : Tensor(out)
  description : >-
    The inverse of each matrix. A singular one is an error.
  python : [oarlock, Tensor]
  python_args : (x, name)
  dtypes : [float32, float64]
  composite : inverse
  backward : inverse_grad
  amp : float32

- op : cholesky_solve
  args : (Tensor x, Tensor y, bool upper=false)
  output : Tensor(out)
  description : >-
    Solves `A @ out == x`, where `y` is `cholesky(A, upper)`.
  python : [Tensor]
  python_args : (x, y, upper, name)
  dtypes : {x : [float32, float64], y : [float32, float64]}
  composite : cholesky_solve
  amp : float32

- op : cholesky_inverse
  args : (Tensor x, bool upper=false)
  output : Tensor(out)
  description : >-
    The inverse of A, where `x` is `cholesky(A, upper)`.
  python : [Tensor]
  python_args : (x, upper, name)
  dtypes : [float32, float64]
  composite : cholesky_inverse
  amp : float32

- op : det
  args : (Tensor x)
  output : Tensor(out)
  description : >-
    The determinant of each matrix.
  python_args : (x, name)
  dtypes : [float32, float64]
  composite : det
  backward : det_grad
  amp : float32

- op : slogdet
  args : (Tensor x)
  output : Tensor(out)
  description : >-
    The sign of each determinant and the logarithm of its size, stacked along a new first axis.
  python : [Tensor]
  python_args : (x, name)
  dtypes : [float32, float64]
  composite : slogdet
  amp : float32

- op : pinv
  args : (Tensor x, Scalar rcond=1e-15, bool hermitian=false)
  output : Tensor(out)
  description : >-
    The pseudo-inverse, in which singular values of at most `rcond` times the largest count as 0.
    With `hermitian`, `x` is symmetric and only its lower triangle is read.
  python : [Tensor]
  python_args : (x, rcond, hermitian, name)
  dtypes : [float32, float64]
  composite : pinv
  backward : pinv_grad
  amp : float32

- op : least_squares
  args : (Tensor x, Tensor y, Scalar rcond)
  output : Tensor(out), Tensor(rank), Tensor(singular_values)
  description : >-
    `pinv(x, rcond) @ y`, with the rank and the singular values of `x`.
  dtypes : {x : [float32, float64], y : [float32, float64]}
  composite : least_squares
  backward : least_squares_grad
  amp : float32

- op : lstsq
  args : (Tensor x, Tensor y, Scalar[] rcond={}, str driver="")
  output : Tensor(solution), Tensor(residuals), Tensor(rank), Tensor(singular_values)
  description : >-
    The shortest solution that brings `x @ solution` nearest to `y`, the squared residuals, and the
    rank and singular values of `x`. `driver` says which are not empty: the rank for "gelsy", the
    default; the residuals for "gels"; all for "gelsd" and "gelss". Residuals also need a tall `x`,
    and for the last two a full rank. `rcond` is as in `pinv`, but by default grows with the size.
  python : [Tensor]
  python_args : (x, y, rcond, driver, name)
  dtypes : {x : [float32, float64], y : [float32, float64]}
  composite : lstsq
  amp : float32

- op : matrix_rank
  args : (Tensor x, Tensor atol, Tensor rtol, bool hermitian=false)
  output : Tensor(out)
  description : >-
    How many singular values exceed both `atol` and `rtol` times the largest.
  dtypes : [float32, float64]
  optional : rtol
  composite : matrix_rank
  amp : float32
