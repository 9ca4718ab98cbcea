# Which values occur, and how often. cc/composite/counting.cc computes them.

- op : unique
  args : (Tensor x, IntArray axis={}, DataType dtype=DataType::INT64, bool consecutive=false)
  output : Tensor(out), Tensor(indices), Tensor(inverse), Tensor(counts)
  description : >-
    The distinct elements, or slices along `axis`, in order; where each first occurs; which of them
    each element is; and their counts. With `consecutive`, only neighbours are merged.
  composite : unique

- op : bincount
  args : (Tensor x, Tensor weights, Scalar minlength=0)
  output : Tensor(out)
  description : >-
    How often each of 0, 1, ... occurs in the vector `x`, or the sum of its `weights`.
  python : [oarlock, Tensor]
  python_args : (x | input, weights, minlength, name)
  optional : weights
  composite : bincount

- op : isin
  args : (Tensor x, Tensor test_x, bool assume_unique=false, bool invert=false)
  output : Tensor(out)
  description : >-
    Whether each element of `x` is in `test_x`, or with `invert` is not. The result is right
    whatever `assume_unique` says.
  python : [oarlock, Tensor]
  python_args : (x | elements, test_x | test_elements, assume_unique, invert, name)
  composite : isin

- op : bucketize
  args : (Tensor x, Tensor sorted_sequence, bool out_int32=false, bool right=false)
  output : Tensor(out)
  description : >-
    `searchsorted` of `x` in the vector `sorted_sequence`.
  python : [oarlock, Tensor]
  python_args : (x | input, sorted_sequence | boundaries, out_int32, right, name)
  composite : bucketize

- op : argwhere
  args : (Tensor input)
  output : Tensor(out)
  description : >-
    An int64 matrix with the coordinates of one non-zero element in each row.
  python : [oarlock, Tensor]
  python_args : (input)
  invoke : nonzero(input)
  qualified : true

- op : histogram_bin_edges
  args : (Tensor input, int bins=100, Scalar min=0.0, Scalar max=0.0)
  output : Tensor(out)
  description : >-
    The float32 edges of the bins of `histogram`. As in Paddle, a range of one value is widened by
    0.5 on each side, where `histogram` widens it by 1.
  python : [oarlock, Tensor]
  python_args : (input, bins, min, max, name)
  composite : histogram_bin_edges

- op : histogram
  args : (Tensor input, int bins=100, Scalar min=0.0, Scalar max=0.0, Tensor weight, bool
      density=false)
  output : Tensor(out)
  description : >-
    The int64 counts in equal bins from `min` to `max`, or over the range of the input if both are
    0. It is float32 with `weight`, which is summed, or `density`, which makes the integral 1.
  python : [oarlock, Tensor]
  python_args : (input, bins, min, max, weight, density, name)
  optional : weight
  composite : histogram
