# Writes to chosen elements, with Paddle's arguments. cc/composite/indexed_writes.cc computes them.

- op : paddle_index_put
  args : (Tensor x, Tensor[] indices, Tensor value, bool accumulate=false)
  output : Tensor(out)
  description : >-
    `x` after `x[indices] = value`. With `accumulate`, every value is added.
  python : [oarlock, Tensor]
  python_names : [index_put]
  python_args : (x, indices, value, accumulate, name)
  composite : paddle_index_put, paddle_index_put_
  promote : [x, value]
  inplace : (x -> out)

- op : index_add
  args : (Tensor x, Tensor index, int axis, Tensor value, Scalar alpha=1)
  output : Tensor(out)
  description : >-
    `x` with `alpha * value` added to the slices along `axis` that `index` names. `value` is one
    number, or has a slice for each entry of `index`.
  python : [oarlock, Tensor]
  python_args : (x | input, index, axis | dim, value | source, alpha, name)
  composite : index_add, index_add_
  promote : [x, value]
  inplace : (x -> out)
  python_overloads : [index_add_along]

- op : scatter_nd
  args : (Tensor index, Tensor updates, IntArray shape)
  output : Tensor(out)
  description : >-
    Zeros of `shape`, with `updates` added at the coordinates along the last axis of `index`.
  python : [oarlock, Tensor]
  python_args : (index, updates, shape, name)
  composite : scatter_nd
