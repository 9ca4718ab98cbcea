# Tensors joined, cut and turned. cc/composite/layouts.cc computes them.

- op : hstack
  args : (Tensor[] x)
  output : Tensor(out)
  description : >-
    Joins along the second axis, or vectors end to end.
  python : [oarlock]
  python_args : (x | tensors, name)
  composite : hstack

- op : vstack
  args : (Tensor[] x)
  output : Tensor(out)
  description : >-
    Joins along the first axis. A vector is a row.
  python : [oarlock]
  python_names : [vstack, row_stack]
  python_args : (x | tensors, name)
  composite : vstack

- op : dstack
  args : (Tensor[] x)
  output : Tensor(out)
  description : >-
    Joins along the third axis. A vector is a row, and a matrix is one layer.
  python : [oarlock]
  python_args : (x | tensors, name)
  composite : dstack

- op : column_stack
  args : (Tensor[] x)
  output : Tensor(out)
  description : >-
    Joins along the second axis. A vector is a column.
  python : [oarlock]
  python_args : (x | tensors, name)
  composite : column_stack

- op : block_diag
  args : (Tensor[] inputs)
  output : Tensor(out)
  description : >-
    A matrix with the inputs along its diagonal, and zeros elsewhere. A vector is a row.
  python : [oarlock]
  python_args : (inputs, name)
  composite : block_diag

- op : broadcast_tensors
  args : (Tensor[] input)
  output : Tensor[](out){input.size()}
  description : >-
    Copies of the tensors, broadcast to one shape.
  python : [oarlock]
  python_args : (input, name)
  composite : broadcast_tensors

- op : tensor_split
  args : (Tensor x, IntArray indices={}, int count=1, int axis=0)
  output : Tensor[](out){1}
  description : >-
    Views of `x`, cut along `axis` at `indices`, or into `count` parts, the longer ones first.
  view : (x -> out)
  composite : tensor_split

- op : narrow
  args : (Tensor input, int dim, int64_t start, int64_t length)
  output : Tensor(out)
  description : >-
    A view of `length` slices along `dim`, from `start`.
  python : [oarlock, Tensor]
  python_args : (input, dim, start, length)
  view : (input -> out)
  composite : narrow

- op : unflatten
  args : (Tensor x, int axis, IntArray shape)
  output : Tensor(out)
  description : >-
    `x` with `axis` reshaped to `shape`, in which one size may be -1.
  python : [oarlock, Tensor]
  python_args : (x | input, axis | dim, shape | sizes, name)
  view : (x -> out)
  composite : unflatten

- op : ravel
  args : (Tensor input)
  output : Tensor(out)
  description : >-
    The elements as a vector, which is a view if it can be.
  python : [oarlock, Tensor]
  python_args : (input)
  invoke : flatten(input)
  qualified : true

- op : view
  args : (Tensor x, IntArray shape)
  output : Tensor(out)
  description : >-
    `reshape`, under PyTorch's name.
  python : [oarlock, Tensor]
  python_args : (x, shape_or_dtype | shape | size)
  python_overloads : [view_dtype]
  invoke : reshape(x, shape)
  qualified : true

- op : view_as
  args : (Tensor x, Tensor other)
  output : Tensor(out)
  description : >-
    `x` reshaped to the shape of `other`.
  python : [oarlock, Tensor]
  python_args : (x, other, name)
  invoke : reshape(x, other.shape())
  qualified : true

- op : permute
  args : (Tensor input, IntArray dims)
  output : Tensor(out)
  description : >-
    A view whose axis `i` is axis `dims[i]` of the input.
  python : [oarlock]
  python_args : (input, dims)
  invoke : transpose(input, dims)
  qualified : true

- op : matrix_transpose
  args : (Tensor x)
  output : Tensor(out)
  description : >-
    A view with the last two axes exchanged.
  python : [oarlock, Tensor]
  python_args : (x, name)
  view : (x -> out)
  composite : matrix_transpose

- op : rot90
  args : (Tensor x, int k=1, IntArray axes={0, 1})
  output : Tensor(out)
  description : >-
    `x` after `k` quarter turns from the first of `axes` towards the second.
  python : [oarlock, Tensor]
  python_args : (x | input, k, axes | dims, name)
  composite : rot90

- op : diag_embed
  args : (Tensor input, int64_t offset=0, int dim1=-2, int dim2=-1)
  output : Tensor(out)
  description : >-
    Matrices over the axes `dim1` and `dim2`, with the last axis of `input` on a diagonal.
  python : [oarlock, Tensor]
  python_args : (input, offset, dim1, dim2)
  composite : diag_embed

- op : diagflat
  args : (Tensor x, int64_t offset=0)
  output : Tensor(out)
  description : >-
    A matrix with the flattened `x` on a diagonal.
  python : [oarlock, Tensor]
  python_args : (x | input, offset, name)
  composite : diagflat

- op : tril_indices
  args : (Scalar row, Scalar col, int64_t offset=0, DataType dtype=DataType::INT64)
  output : Tensor(out)
  description : >-
    The row and the column numbers, in two rows, of the elements that `tril` keeps.
  python : [oarlock]
  python_args : (row, col, offset, dtype)
  composite : tril_indices

- op : triu_indices
  args : (Scalar row, Scalar[] col={}, int64_t offset=0, DataType dtype=DataType::INT64)
  output : Tensor(out)
  description : >-
    The row and the column numbers, in two rows, of the elements that `triu` keeps.
  python : [oarlock]
  python_args : (row, col, offset, dtype)
  composite : triu_indices

- op : logspace
  args : (Scalar start, Scalar stop, Scalar num, Scalar base=10.0, DataType
      dtype=DataType::UNDEFINED)
  output : Tensor(out)
  description : >-
    `base` to the powers `linspace(start, stop, num)`.
  python : [oarlock]
  python_args : (start, stop, num, base, dtype, name)
  composite : logspace

- op : sliding_windows
  args : (Tensor x, int axis, int64_t size, int64_t step)
  output : Tensor(out)
  description : >-
    A copy of the windows of `size` elements along `axis`, `step` apart, with a new last axis for
    their elements.
  python : [oarlock, Tensor]
  python_names : [unfold]
  python_args : (x, axis | dimension, size, step, name)
  composite : sliding_windows

- op : fill_diagonal_
  args : (Tensor x, Scalar value, int64_t offset=0, bool wrap=false)
  output : Tensor(out)
  description : >-
    Writes `value` to a diagonal. With `wrap`, that of a tall matrix starts again after a gap of a
    row.
  python : [Tensor]
  python_args : (x, value, offset, wrap, name)
  inplace : (x -> out)
  composite : fill_diagonal, fill_diagonal_

- op : randint_like
  args : (Tensor x, Scalar low=0, Scalar[] high={}, DataType dtype=DataType::UNDEFINED)
  output : Tensor(out)
  description : >-
    `randint` with the shape and device of `x`, and by default its dtype.
  python : [oarlock]
  python_args : (x, low, high, dtype, name)
  random : true
  composite : randint_like

- op : is_empty
  args : (Tensor x)
  output : Tensor(out)
  amp : keep
  description : >-
    Whether `x` has no elements.
  python : [oarlock, Tensor]
  python_args : (x, name)
  composite : is_empty

- op : rank_of
  args : (Tensor input)
  output : Tensor(out)
  amp : keep
  description : >-
    The number of axes, as an int32 tensor.
  python : [oarlock, Tensor]
  python_names : [rank]
  python_args : (input)
  composite : rank_of
