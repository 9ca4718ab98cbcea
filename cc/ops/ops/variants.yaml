# Other ops with an argument more, or with another target. cc/composite/variants.cc computes them.

- op : write_out_
  args : (Tensor x, Tensor result)
  output : Tensor(out)
  description : Overwrites `x` with `result`, which has its shape and dtype. It serves `out=`.
  inplace : (x -> out)
  composite : write_out, write_out_
  amp : keep

- op : scale_activated
  args : (Tensor x, Scalar scale=1.0, Scalar bias=0.0, bool bias_after_scale=true, str act="")
  output : Tensor(out)
  description : >-
    `act` is applied last: relu, sigmoid, softmax or tanh.
  python_args : (x, scale, bias, bias_after_scale, act, name, *, out)
  inplace : (x -> out)
  composite : scale_activated

- op : mean_as
  args : (Tensor x, IntArray axis={}, bool keepdim=false, DataType dtype=DataType::UNDEFINED)
  output : Tensor(out)
  description : This first converts `x` to `dtype`, which is floating.
  python_args : (x | input, axis | dim, keepdim, name, *, dtype, out)
  composite : mean_as

- op : var_corrected
  args : (Tensor x, IntArray axis={}, Scalar[] unbiased={}, bool keepdim=false, Scalar correction=1)
  output : Tensor(out)
  description : This divides by `n - correction`, or by 0 if that is negative.
  python_args : (x | input, axis | dim, unbiased, keepdim, name, *, correction, out)
  composite : var_corrected
  amp : float32

- op : searchsorted_by
  args : (Tensor sorted_sequence, Tensor values, bool out_int32=false, bool right=false, str
      side="", Tensor sorter)
  output : Tensor(out)
  description : >-
    `side` is left or right. `sorter` holds the indices that sort the sequence.
  python_args : (sorted_sequence, values | input, out_int32, right, name, *, side, out, sorter)
  optional : sorter
  composite : searchsorted_by

- op : paddle_where_
  args : (Tensor condition, Tensor x, Tensor y)
  output : Tensor(out)
  description : Writes `y` to `x` where `condition` is false.
  python : [oarlock, Tensor]
  python_names : [where_]
  python_args : (condition, x, y, name)
  promote : [x, y]
  inplace : (x -> out)
  composite : paddle_where, paddle_where_

- op : positive
  args : (Tensor x)
  output : Tensor(out)
  description : A view of `x`, as `+x` is.
  python : [oarlock]
  python_args : (x | input, name)
  dtypes : [floating, integer]
  view : (x -> out)
  composite : positive

- op : inclusive_range
  args : (Scalar start=0, Scalar[] end={}, Scalar step=1, DataType dtype=DataType::UNDEFINED,
      Place device={})
  output : Tensor(out)
  description : As `arange`, but `end` is included, and the default dtype is floating.
  python : [oarlock]
  python_names : [range]
  python_args : (start, end, step, dtype, *, device)
  composite : inclusive_range

- op : new_full
  args : (Tensor x, IntArray shape, Scalar fill_value, DataType dtype=DataType::UNDEFINED)
  output : Tensor(out)
  description : As `full`, by default with the dtype and device of `x`.
  python : [Tensor]
  python_args : (x, size | shape, fill_value, *, dtype, device)
  composite : new_full

- op : new_zeros
  args : (Tensor x, IntArray shape, DataType dtype=DataType::UNDEFINED)
  output : Tensor(out)
  description : As `zeros`, by default with the dtype and device of `x`.
  python : [Tensor]
  python_names : [new_zeros, new_empty]
  python_args : (x, size | shape, *, dtype, device)
  invoke : new_full(x, shape, 0, dtype)
  qualified : true

- op : new_ones
  args : (Tensor x, IntArray shape, DataType dtype=DataType::UNDEFINED)
  output : Tensor(out)
  description : As `ones`, by default with the dtype and device of `x`.
  python : [Tensor]
  python_args : (x, size | shape, *, dtype, device)
  invoke : new_full(x, shape, 1, dtype)
  qualified : true

- op : split_with_sizes
  args : (Tensor x, IntArray split_sizes, int dim=0)
  output : Tensor[](out){split_sizes.size()}
  description : Views of consecutive parts of `x` along `dim`, with these sizes.
  python : [Tensor]
  invoke : split(x, split_sizes, dim)
  qualified : true

- op : normal_
  args : (Tensor x, Scalar mean=0.0, Scalar std=1.0)
  output : Tensor(out)
  description : Overwrites `x` with numbers drawn from a normal distribution.
  python : [oarlock, Tensor]
  python_args : (x, mean, std, name)
  dtypes : [floating]
  inplace : (x -> out)
  composite : normal, normal_
  random : true
