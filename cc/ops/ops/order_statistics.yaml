# Statistics of sorted elements. cc/composite/order_statistics.cc computes them.

- op : nansum
  args : (Tensor x, IntArray axis={}, DataType dtype=DataType::UNDEFINED, bool keepdim=false)
  output : Tensor(out)
  amp : float32
  description : >-
    The sum of the elements that are not NaN.
  python : [oarlock, Tensor]
  python_args : (x | input, axis | dim, dtype, keepdim, name)
  composite : nansum
  backward : nansum_grad

- op : nanmean
  args : (Tensor x, IntArray axis={}, bool keepdim=false)
  output : Tensor(out)
  amp : float32
  description : >-
    The mean of the elements that are not NaN.
  python : [oarlock, Tensor]
  python_args : (x | input, axis | dim, keepdim, name)
  composite : nanmean

- op : quantile
  args : (Tensor x, Scalar[] q, IntArray axis={}, bool keepdim=false, str interpolation="linear")
  output : Tensor(out)
  description : >-
    The value below which the share `q` of the elements lies, or NaN if one is NaN. Several `q` add
    a first axis. `interpolation` is linear, lower, higher, nearest or midpoint.
  python : [oarlock, Tensor]
  python_args : (x | input, q, axis | dim, keepdim, interpolation, name)
  composite : quantile

- op : nanquantile
  args : (Tensor x, Scalar[] q, IntArray axis={}, bool keepdim=false, str interpolation="linear")
  output : Tensor(out)
  description : >-
    The `quantile` of the elements that are not NaN.
  python : [oarlock, Tensor]
  python_args : (x | input, q, axis | dim, keepdim, interpolation, name)
  composite : nanquantile

- op : median
  args : (Tensor x, IntArray axis={}, bool keepdim=false, str mode="avg", bool skip_nan=false)
  output : Tensor(out), Tensor(indices)
  description : >-
    The median, and the index of the lower middle element. `mode` takes the avg or the min of two
    middle elements. Without `skip_nan`, the first NaN is the median.
  composite : median

- op : kthvalue
  args : (Tensor x, int k, IntArray axis={}, bool keepdim=false)
  output : Tensor(out), Tensor(indices)
  description : >-
    The `k`-th smallest element, counting from 1, along `axis` or the last axis, and its index.
  python : [oarlock, Tensor]
  python_args : (x | input, k, axis | dim, keepdim, name)
  composite : kthvalue

- op : most_frequent
  args : (Tensor x, int axis=-1, bool keepdim=false)
  output : Tensor(out), Tensor(indices)
  description : >-
    The smallest of the most frequent values along `axis`, and the index of its last occurrence.
  python : [oarlock, Tensor]
  python_names : [mode]
  python_args : (x | input, axis | dim, keepdim, name)
  composite : most_frequent

- op : msort
  args : (Tensor input)
  output : Tensor(out)
  description : >-
    Sorts along the first axis.
  python : [oarlock, Tensor]
  python_args : (input)
  composite : msort
