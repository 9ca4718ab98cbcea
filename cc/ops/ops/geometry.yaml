# Products of vectors, and distances. cc/composite/geometry.cc computes them.

- op : cross
  args : (Tensor x, Tensor y, int axis=9)
  output : Tensor(out)
  description : >-
    The cross product along `axis`. The default, 9, stands for the first axis of size 3.
  python : [oarlock, Tensor]
  python_args : (x | input, y | other, axis | dim, name)
  composite : cross

- op : vecdot
  args : (Tensor x, Tensor y, int axis=-1)
  output : Tensor(out)
  description : >-
    The sum of `x * y` along `axis`.
  python : [oarlock]
  python_args : (x, y, axis | dim, name)
  composite : vecdot

- op : kron
  args : (Tensor x, Tensor y)
  output : Tensor(out)
  description : >-
    The Kronecker product.
  python : [oarlock, Tensor]
  python_args : (x | input, y | other, name)
  composite : kron

- op : trace
  args : (Tensor x, int64_t offset=0, int axis1=0, int axis2=1)
  output : Tensor(out)
  description : >-
    The sum of a `diagonal`.
  python : [oarlock, Tensor]
  python_args : (x | input, offset, axis1, axis2, name)
  composite : trace

- op : dist
  args : (Tensor x, Tensor y, Scalar p=2)
  output : Tensor(out)
  amp : float32
  description : >-
    The p-norm of the flattened `x - y`.
  python : [oarlock, Tensor]
  python_args : (x | input, y | other, p, name)
  composite : dist

- op : cdist
  args : (Tensor x, Tensor y, Scalar p=2.0, str compute_mode="use_mm_for_euclid_dist_if_necessary")
  output : Tensor(out)
  amp : float32
  description : >-
    The p-norm distance from each row of `x` to each row of `y`. For p = 2 and more than 25 rows it
    takes a matrix product, which is less exact for near points. A `compute_mode` of
    use_mm_for_euclid_dist always does, and donot_use_mm_for_euclid_dist never.
  python : [oarlock, Tensor]
  python_args : (x | x1, y | x2, p, compute_mode, name)
  composite : cdist

- op : baddbmm
  args : (Tensor input, Tensor x, Tensor y, Scalar beta=1.0, Scalar alpha=1.0)
  output : Tensor(out)
  amp : half
  description : >-
    `beta * input + alpha * bmm(x, y)`.
  python : [oarlock, Tensor]
  python_args : (input, x | batch1, y | batch2, beta, alpha, name)
  inplace : (input -> out)
  composite : baddbmm

- op : renorm
  args : (Tensor x, Scalar p, int axis, Scalar max_norm)
  output : Tensor(out)
  amp : float32
  description : >-
    `x` with each slice along `axis` scaled down to a p-norm of at most `max_norm`.
  python : [oarlock, Tensor]
  python_args : (x, p, axis, max_norm)
  inplace : (x -> out)
  composite : renorm

- op : vander
  args : (Tensor x, Scalar[] n={}, bool increasing=false)
  output : Tensor(out)
  description : >-
    A column for each of the first `n` powers of the vector `x`, by default the highest first.
  python : [oarlock, Tensor]
  python_args : (x, n, increasing, name)
  composite : vander
