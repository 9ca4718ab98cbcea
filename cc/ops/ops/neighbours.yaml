# Differences and running results. cc/composite/neighbours.cc computes them.

- op : diff
  args : (Tensor x, int n=1, int axis=-1, Tensor prepend, Tensor append)
  output : Tensor(out)
  description : >-
    The differences of neighbours along `axis`, taken `n` times, after `prepend` and `append` are
    joined on.
  python : [oarlock, Tensor]
  python_args : (x | input, n, axis | dim, prepend, append, name)
  optional : prepend, append
  composite : diff

- op : cummax
  args : (Tensor x, IntArray axis={}, DataType dtype=DataType::INT64)
  output : Tensor(out), Tensor(indices)
  description : >-
    The running maximum along `axis`, or over the flattened tensor, and its latest index.
  python : [oarlock, Tensor]
  python_args : (x | input, axis | dim, dtype, name)
  composite : cummax

- op : cummin
  args : (Tensor x, IntArray axis={}, DataType dtype=DataType::INT64)
  output : Tensor(out), Tensor(indices)
  description : >-
    The running minimum along `axis`, or over the flattened tensor, and its latest index.
  python : [oarlock, Tensor]
  python_args : (x | input, axis | dim, dtype, name)
  composite : cummin

- op : logcumsumexp
  args : (Tensor x, IntArray axis={}, DataType dtype=DataType::UNDEFINED)
  output : Tensor(out)
  amp : float32
  description : >-
    log(cumsum(exp(x))) along `axis`, or over the flattened tensor, without overflow.
  python : [oarlock, Tensor]
  python_args : (x | input, axis | dim, dtype, name)
  composite : logcumsumexp

- op : trapezoid
  args : (Tensor y, Tensor x, Scalar[] dx={}, int axis=-1)
  output : Tensor(out)
  description : >-
    The integral of `y` by the trapezoid rule, at the points `x` or `dx` apart (by default, 1).
  python : [oarlock, Tensor]
  python_args : (y, x, dx, axis | dim, name)
  optional : x
  composite : trapezoid

- op : cumulative_trapezoid
  args : (Tensor y, Tensor x, Scalar[] dx={}, int axis=-1)
  output : Tensor(out)
  description : >-
    The running integrals that end in `trapezoid`.
  python : [oarlock, Tensor]
  python_args : (y, x, dx, axis | dim, name)
  optional : x
  composite : cumulative_trapezoid
