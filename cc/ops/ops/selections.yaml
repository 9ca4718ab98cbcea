# Chosen elements, read or replaced. cc/composite/selections.cc computes them.

- op : take
  args : (Tensor x, Tensor index, str mode="raise")
  output : Tensor(out)
  description : >-
    The elements of the flattened `x` at `index`. For one out of range, `mode` is raise, wrap or
    clip, which also takes a negative one as 0.
  python : [oarlock, Tensor]
  python_args : (x | input, index, mode, name)
  composite : take

- op : index_sample
  args : (Tensor x, Tensor index)
  output : Tensor(out)
  description : >-
    From each row of the matrix `x`, the elements that the same row of `index` names.
  python : [oarlock, Tensor]
  python_args : (x, index)
  composite : index_sample

- op : index_fill
  args : (Tensor x, Tensor index, int axis, Tensor value)
  output : Tensor(out)
  description : >-
    `x` with `value` in the slices along `axis` that `index` names.
  python : [oarlock, Tensor]
  python_args : (x, index, axis, value, name)
  promote : [x, value]
  inplace : (x -> out)
  composite : index_fill

- op : masked_scatter
  args : (Tensor x, Tensor mask, Tensor value)
  output : Tensor(out)
  description : >-
    `x` with the elements of `value`, one after another, where `mask` is true.
  python : [oarlock, Tensor]
  python_args : (x | input, mask, value | source, name)
  inplace : (x -> out)
  composite : masked_scatter

- op : select_scatter
  args : (Tensor x, Tensor values, int axis, int64_t index)
  output : Tensor(out)
  description : >-
    `x` with `values` as its slice `index` along `axis`.
  python : [oarlock, Tensor]
  python_args : (x, values, axis, index, name)
  composite : select_scatter

- op : slice_scatter
  args : (Tensor x, Tensor value, IntArray axes, Scalar[] starts, Scalar[] ends, Scalar[] strides)
  output : Tensor(out)
  description : >-
    `x` with `value` in the elements that `strided_slice` reads.
  python : [oarlock, Tensor]
  python_args : (x, value, axes, starts, ends, strides, name)
  composite : slice_scatter

- op : diagonal_scatter
  args : (Tensor x, Tensor y, int64_t offset=0, int axis1=0, int axis2=1)
  output : Tensor(out)
  description : >-
    `x` with `y` in the elements that `diagonal` reads.
  python : [oarlock, Tensor]
  python_args : (x, y, offset, axis1, axis2, name)
  composite : diagonal_scatter
