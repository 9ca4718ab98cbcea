# Factorizations of the matrices in the last two axes, and the one solve that is a kernel.
# cc/kernels/cpu/forward/factorizations.cc has LAPACK compute them.

- op : cholesky
  args : (Tensor x, bool upper=false)
  output : Tensor(out)
  description : >-
    The lower triangular L with `L @ L.T == x`, for a positive definite `x` of which only the lower
    triangle is read. With `upper`, its transpose, from the upper triangle.
  python : [oarlock, Tensor]
  python_args : (x, upper, name)
  dtypes : [float32, float64]
  infer_meta :
    func : CholeskyInferMeta
    param : [x]
  kernel :
    func : cholesky
  qualified : true
  backward : cholesky_grad
  amp : float32

- op : lu
  args : (Tensor x)
  output : Tensor(out), Tensor(pivots), Tensor(infos)
  description : >-
    L and U in one matrix, the row swapped in at each step, and the first step with a pivot of 0, or
    else 0. Rows and steps count from 1.
  dtypes : [float32, float64]
  infer_meta :
    func : LuInferMeta
  kernel :
    func : lu
  qualified : true
  backward : lu_grad
  amp : float32

- op : pivoted_rows
  args : (Tensor pivots, Scalar rows)
  output : Tensor(out)
  description : >-
    The order in which the swaps of `lu` leave that many rows.
  dtypes : [int32, int64]
  infer_meta :
    func : PivotedRowsInferMeta
  kernel :
    func : pivoted_rows
    param : [pivots]
  qualified : true

- op : qr
  args : (Tensor x, bool complete=false)
  output : Tensor(q), Tensor(r)
  description : >-
    Orthonormal columns and an upper triangle whose product is `x`. With `complete`, Q is square.
  dtypes : [float32, float64]
  infer_meta :
    func : QrInferMeta
  kernel :
    func : qr
    param : [x]
  qualified : true
  backward : qr_grad
  amp : float32

- op : svd
  args : (Tensor x, bool full_matrices=false)
  output : Tensor(u), Tensor(s), Tensor(vh)
  description : >-
    U, the descending singular values S, and VH, with `U @ diag(S) @ VH == x`. With `full_matrices`,
    U and VH are square.
  python_args : (x | input, full_matrices, name, *, out)
  dtypes : [float32, float64]
  infer_meta :
    func : SvdInferMeta
  kernel :
    func : svd
  qualified : true
  backward : svd_grad
  amp : float32

- op : svdvals
  args : (Tensor x)
  output : Tensor(out)
  description : >-
    The singular values, in descending order.
  python_args : (x, name)
  dtypes : [float32, float64]
  infer_meta :
    func : SvdvalsInferMeta
  kernel :
    func : svdvals
  qualified : true
  backward : svdvals_grad
  amp : float32

- op : eigh
  args : (Tensor x, str uplo="L")
  output : Tensor(values), Tensor(vectors)
  description : >-
    The ascending eigenvalues of a symmetric matrix, and its eigenvectors as columns. Only the lower
    triangle is read, or for "U" the upper.
  python_args : (x, UPLO | uplo, name)
  dtypes : [float32, float64]
  infer_meta :
    func : EighInferMeta
  kernel :
    func : eigh
  qualified : true
  backward : eigh_grad
  amp : float32

- op : eigvalsh
  args : (Tensor x, str uplo="L")
  output : Tensor(out)
  description : >-
    The ascending eigenvalues of a symmetric matrix. Only the lower triangle is read, or for "U" the
    upper.
  python : [oarlock, Tensor]
  python_args : (x, UPLO | uplo, name)
  dtypes : [float32, float64]
  infer_meta :
    func : EigvalshInferMeta
  kernel :
    func : eigvalsh
  qualified : true
  backward : eigvalsh_grad
  amp : float32

- op : triangular_solve
  args : (Tensor x, Tensor y, bool upper=true, bool transpose=false, bool unitriangular=false)
  output : Tensor(out)
  description : >-
    Solves `T @ out == y`, or with `transpose` `T.T @ out == y`, where T is a triangle of `x`. With
    `unitriangular` its diagonal is taken as ones. A 0 there gives infinities or NaN.
  python_args : (x, y, upper, transpose, unitriangular, name)
  dtypes : {x : [float32, float64], y : [float32, float64]}
  infer_meta :
    func : TriangularSolveInferMeta
    param : [x, y]
  kernel :
    func : triangular_solve
  qualified : true
  backward : triangular_solve_grad
  amp : float32
