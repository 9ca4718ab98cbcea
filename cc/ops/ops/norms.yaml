# Lengths of vectors, and what is made from them. cc/composite/norms.cc computes them.

- op : sum_of_squares
  args : (Tensor x, IntArray axis={}, bool keepdim=false)
  output : Tensor(out)
  description : >-
    `sum(square(x), axis, keepdim)`, in one pass on the CPU.
  dtypes : [float32, float64]
  composite : sum_of_squares
  backward : sum_of_squares_grad

- op : difference_sums
  args : (Tensor x, Tensor y, bool squares)
  output : Tensor(out)
  description : >-
    For each row of `x` and each of `y`, the sum of the `squares` of their differences, or else of
    their sizes. The batches broadcast. The CPU does not store the differences.
  dtypes : {x : [float32, float64], y : [float32, float64]}
  composite : difference_sums
  backward : difference_sums_grad

- op : norm
  args : (Tensor x, Scalar p=2, IntArray axis={}, bool keepdim=false)
  output : Tensor(out)
  amp : float32
  description : >-
    The `p`-norm of the elements over the given axes, or over all of them, taken as one vector. `p`
    may be 0, negative or infinite. The gradient at 0 is 0.
  composite : norm

- op : std
  args : (Tensor x, IntArray axis={}, bool unbiased=true, bool keepdim=false)
  output : Tensor(out)
  amp : float32
  description : >-
    The standard deviation over the given axes: the square root of `var`.
  python : [oarlock, Tensor]
  python_args : (x | input, axis | dim, unbiased, keepdim, name)
  composite : standard_deviation

- op : normalize
  args : (Tensor x, Scalar p=2, IntArray axis=1, Scalar epsilon=1e-12)
  output : Tensor(out)
  amp : float32
  description : >-
    `x` divided by its `p`-norm along `axis`, or by `epsilon` where that is larger.
  composite : normalize
  python : [nn.functional]
  python_args : (x | input, p, axis | dim, epsilon | eps, name, *, out)
  python_overloads : [normalize_whole]

- op : cosine_similarity
  args : (Tensor x1, Tensor x2, IntArray axis=1, Scalar eps=1e-8)
  output : Tensor(out)
  amp : float32
  description : >-
    The cosine of the angle between vectors along `axis`, after broadcasting. Norms are at least
    `eps`.
  composite : cosine_similarity
  python : [nn.functional]
  python_overloads : [cosine_similarity_whole]
  python_args : (x1, x2, axis | dim, eps)

- op : normalize_whole
  args : (Tensor x, Scalar p=2, IntArray axis={}, Scalar epsilon=1e-12)
  output : Tensor(out)
  amp : float32
  description : None for `axis` means every axis.
  python_args : (x | input, p, axis | dim, epsilon | eps, name, *, out)
  invoke : normalize(x, p, axis, epsilon)
  qualified : true

- op : cosine_similarity_whole
  args : (Tensor x1, Tensor x2, IntArray axis={}, Scalar eps=1e-8)
  output : Tensor(out)
  amp : float32
  description : None for `axis` means every axis.
  invoke : cosine_similarity(x1, x2, axis, eps)
  qualified : true
  python_args : (x1, x2, axis | dim, eps)
