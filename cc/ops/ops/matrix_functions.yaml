# Functions of whole matrices. cc/composite/matrix_functions.cc computes them.

- op : matrix_norm
  args : (Tensor x, Scalar p, IntArray axis={-2, -1}, bool keepdim=false, bool nuclear=false)
  output : Tensor(out)
  description : >-
    The largest column sum, singular value or row sum for a `p` of 1, 2 or infinity, and for their
    negatives the smallest. With `nuclear`, the sum of the singular values instead.
  dtypes : [floating]
  composite : matrix_norm
  amp : float32

- op : matrix_power
  args : (Tensor x, int64_t n)
  output : Tensor(out)
  description : >-
    The product of `n` copies of each matrix, or of its inverse if `n` is negative.
  python : [Tensor]
  python_args : (x, n, name)
  dtypes : [float32, float64]
  composite : matrix_power
  amp : float32

- op : matrix_exp
  args : (Tensor x)
  output : Tensor(out)
  description : >-
    The exponential of each matrix: the sum of `matrix_power(x, k) / k!`.
  python_args : (x, name)
  dtypes : [floating]
  composite : matrix_exp
  amp : float32

- op : multi_dot
  args : (Tensor[] x)
  output : Tensor(out)
  description : >-
    The product of 2 to 1,000 matrices, in the order that costs least. The first and the last may be
    vectors.
  python_args : (x, name)
  composite : multi_dot
  amp : half

- op : householder_product
  args : (Tensor x, Tensor tau)
  output : Tensor(out)
  description : >-
    As many columns as `x` has of the product of the reflections `I - tau[i] * outer(v, v)`, where v
    is column i of `x` with 1 on the diagonal and zeros above.
  python : [Tensor]
  python_args : (x, tau, name)
  dtypes : {x : [float32, float64], tau : [float32, float64]}
  composite : householder_product
  amp : float32

- op : ormqr
  args : (Tensor x, Tensor tau, Tensor y, bool left=true, bool transpose=false)
  output : Tensor(out)
  description : >-
    `Q @ y`, or without `left` `y @ Q`, where Q is `householder_product(x, tau)` or its transpose.
  python : [Tensor]
  python_args : (x, tau, y, left, transpose, name)
  dtypes : {x : [float32, float64], tau : [float32, float64], y : [float32, float64]}
  composite : ormqr
  amp : float32

- op : svd_lowrank
  args : (Tensor x, Scalar[] q={}, int niter=2, Tensor shift)
  output : Tensor(u), Tensor(s), Tensor(v)
  description : >-
    U, S and V, with `U @ diag(S) @ V.T` near to `x - M`, from a random subspace of `q` dimensions,
    by default 6 at most. `niter`, up to 1,000, is how often that is refined.
  python : [Tensor]
  python_args : (x, q, niter, M | shift, name)
  dtypes : [float32, float64]
  optional : shift
  composite : svd_lowrank
  random : true
  amp : float32

- op : pca_lowrank
  args : (Tensor x, Scalar[] q={}, bool center=true, int niter=2)
  output : Tensor(u), Tensor(s), Tensor(v)
  description : >-
    `svd_lowrank` of the rows of `x`, less their mean if `center` is set. The columns of V are the
    principal directions.
  python : [Tensor]
  python_args : (x, q, center, niter, name)
  dtypes : [float32, float64]
  composite : pca_lowrank
  random : true
  amp : float32

- op : cov
  args : (Tensor x, bool rowvar=true, bool ddof=true, Tensor fweights, Tensor aweights)
  output : Tensor(out)
  description : >-
    The covariances of the rows of `x`, or without `rowvar` of its columns; 0-d for one variable.
    `ddof` corrects the bias. `fweights` counts each observation, and `aweights` weighs it.
  python : [Tensor]
  python_args : (x, rowvar, ddof, fweights, aweights, name)
  dtypes : [floating]
  optional : fweights, aweights
  composite : cov
  amp : float32

- op : corrcoef
  args : (Tensor x, bool rowvar=true)
  output : Tensor(out)
  description : >-
    Pearson's correlations of the rows of `x`, or without `rowvar` of its columns.
  python : [Tensor]
  python_args : (x, rowvar, name)
  dtypes : [floating]
  composite : corrcoef
  amp : float32
