# Writes along an axis that combine values, and PyTorch's order of arguments for indexed reads and
# writes. cc/composite/scattering.cc computes the composites.

- op : reduce_at
  args : (Tensor x, Tensor places, Tensor values, str reduce)
  output : Tensor(out)
  description : >-
    The vector `x`, with each of `values` combined into the element that `places` gives for it.
    `reduce` is mul, amax or amin. Ties share the gradient evenly.
  dtypes : {x : [int64, float32, float64], places : [int64]}
  infer_meta :
    func : ReduceAtInferMeta
  kernel :
    func : reduce_at
  backward : reduce_at_grad
  qualified : true

- op : paddle_put_along_axis
  args : (Tensor arr, Tensor indices, Tensor values, int axis, str reduce="assign", bool
      include_self=true, bool broadcast=true)
  output : Tensor(out)
  description : >-
    Writes `values` to the elements that `take_along_axis` would read. `reduce` is assign, or says
    how to combine them: add, mul (or multiply), mean, amax or amin. Without `include_self`, the old
    element is left out. A mean of integers is rounded down.
  python : [oarlock, Tensor]
  python_names : [put_along_axis]
  promote : [arr, values]
  inplace : (arr -> out)
  composite : paddle_put_along_axis, paddle_put_along_axis_

- op : scatter_reduce
  args : (Tensor input, int dim, Tensor index, Tensor src, str reduce, bool include_self=true)
  output : Tensor(out)
  description : >-
    `input` with each element of `src` combined into the place along `dim` that `index` gives for
    it. `reduce` is sum, prod, mean, amax or amin. Without `include_self`, the old element is left
    out.
  python : [oarlock, Tensor]
  python_args : (input, dim, index, src, reduce, *, include_self)
  composite : scatter_reduce

- op : scatter_add
  args : (Tensor input, int dim, Tensor index, Tensor src)
  output : Tensor(out)
  description : >-
    `input` with each element of `src` added at the place along `dim` that `index` gives for it.
  python : [oarlock, Tensor]
  python_args : (input, dim, index, src)
  inplace : (input -> out)
  composite : scatter_add

- op : scatter_along
  args : (Tensor input, int dim, Tensor index, Tensor src, str reduce="assign")
  output : Tensor(out)
  description : >-
    This writes each element of `src`, or one number, to the place along `dim` that `index` gives
    for it. `reduce` is as in `put_along_axis`.
  python_args : (input, dim, index, src | value, reduce, out)
  promote : [input, src]
  inplace : (input -> out)
  composite : scatter_along, scatter_along_

- op : gather_along
  args : (Tensor input, int dim, Tensor index)
  output : Tensor(out)
  description : This picks an element along `dim` for each element of `index`.
  python_args : (input, dim, index, out)
  invoke : take_along_axis(input, index, dim, false)
  qualified : true

- op : index_select_along
  args : (Tensor input, int dim, Tensor index)
  output : Tensor(out)
  description : This is PyTorch's order.
  python_args : (input, dim, index, *, out)
  invoke : index_select(input, index, dim)
  qualified : true

- op : index_add_along
  args : (Tensor input, int dim, Tensor index, Tensor source, Scalar alpha=1)
  output : Tensor(out)
  description : This is PyTorch's order.
  python_args : (input, dim, index, source, *, alpha, out)
  inplace : (input -> out)
  composite : index_add_along, index_add_along_
