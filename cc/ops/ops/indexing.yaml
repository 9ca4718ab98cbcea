# Reading and writing chosen elements. Every index is checked; a negative one counts from the end.

- op : index
  args : (Tensor x, Tensor[] indices, IntArray axes, int position=0)
  output : Tensor(out)
  description : >-
    NumPy's advanced indexing. Each of `indices` applies at its entry of `axes`; a mask covers as
    many axes as it has. The indices are broadcast together, and their axes are put at `position`
    among those that remain.
  dtypes : [any]
  infer_meta :
    func : IndexInferMeta
  kernel :
    func : index
  npu : {func : kernel, dtypes : [floats, integer, bool]}
  backward : index_grad

- op : index_put
  args : (Tensor x, Tensor[] indices, Tensor value, IntArray axes, int position=0, bool
      accumulate=false)
  output : Tensor(out)
  description : >-
    Writes `value`, or with `accumulate` adds it, to the elements that `index` would read. Of
    several writes to one element, the last stays.
  dtypes : [any]
  infer_meta :
    func : IndexPutInferMeta
    param : [x, indices, value, axes, position, accumulate]
  kernel :
    func : index_put
  npu : {func : kernel, dtypes : [floats, integer, bool]}
  promote : [x, value]
  inplace : (x -> out)
  backward : index_put_grad

- op : index_select
  args : (Tensor x, Tensor index, int axis=0)
  output : Tensor(out)
  description : >-
    The slices of `x` along `axis` that the vector `index` names.
  python : [oarlock, Tensor]
  python_args : (x | input, index, axis | dim)
  dtypes : {x : [any], index : [int8, int16, int32, int64]}
  infer_meta :
    func : IndexSelectInferMeta
  kernel :
    func : index_select
  npu : {func : kernel, dtypes : [floats, integer, bool]}
  backward : index_select_grad
  python_overloads : [index_select_along]

- op : gather
  args : (Tensor x, Tensor index, int axis=0)
  output : Tensor(out)
  description : >-
    The slices of `x` along `axis` that `index` names: a vector, a column, or a 0-d tensor, which
    drops the axis.
  python : [oarlock, Tensor]
  python_args : (x, index, axis, name, out)
  python_overloads : [gather_along]
  dtypes : {x : [any], index : [int8, int16, int32, int64]}
  infer_meta :
    func : GatherInferMeta
  kernel :
    func : index_select
  backward : gather_grad

- op : gather_nd
  args : (Tensor x, Tensor index)
  output : Tensor(out)
  description : >-
    The elements or slices of `x` at the coordinates held along the last axis of `index`.
  python : [oarlock, Tensor]
  dtypes : {x : [any], index : [int8, int16, int32, int64]}
  infer_meta :
    func : GatherNdInferMeta
  kernel :
    func : gather_nd
  npu : {func : kernel, dtypes : [floats, integer, bool]}
  backward : gather_nd_grad

- op : scatter
  args : (Tensor x, Tensor index, Tensor updates, bool overwrite=true)
  output : Tensor(out)
  description : >-
    Replaces the rows of `x` that `index` names with the rows of `updates`. A row named twice takes
    its last update, or with `overwrite` false the sum of its updates.
  python : [oarlock, Tensor]
  python_args : (x, index, updates, overwrite, name, out)
  python_overloads : [scatter_along]
  dtypes : {x : [any], index : [int8, int16, int32, int64]}
  infer_meta :
    func : ScatterInferMeta
    param : [x, index, updates, overwrite]
  kernel :
    func : scatter
  npu : {func : kernel, dtypes : [floats, integer, bool]}
  inplace : (x -> out)
  backward : scatter_grad

- op : scatter_nd_add
  args : (Tensor x, Tensor index, Tensor updates)
  output : Tensor(out)
  description : >-
    Adds `updates` to `x` at the coordinates held along the last axis of `index`.
  python : [oarlock, Tensor]
  dtypes : {x : [integer, floating], index : [int8, int16, int32, int64]}
  infer_meta :
    func : ScatterNdAddInferMeta
  kernel :
    func : scatter_nd_add
  npu : {func : kernel, dtypes : [floats, integer, bool]}
  backward : scatter_nd_add_grad

- op : take_along_axis
  args : (Tensor arr, Tensor indices, int axis, bool broadcast=true)
  output : Tensor(out)
  description : >-
    Picks elements of `arr` along `axis`, by `indices` of the same rank. With `broadcast`, the other
    axes of the two are broadcast together; without, the result has the shape of `indices`.
  python : [oarlock, Tensor]
  python_names : [take_along_axis, take_along_dim]
  python_args : (arr | input, indices, axis | dim, broadcast)
  dtypes : {arr : [any], indices : [int8, int16, int32, int64]}
  infer_meta :
    func : TakeAlongAxisInferMeta
  kernel :
    func : take_along_axis
  npu : {func : kernel, dtypes : [floats, integer, bool]}
  backward : take_along_axis_grad

- op : put_along_axis
  args : (Tensor arr, Tensor indices, Tensor values, int axis, str reduce="assign", bool
      include_self=true, bool broadcast=true)
  output : Tensor(out)
  description : >-
    Writes `values` to the elements that `take_along_axis` would read. `reduce` is assign or add;
    with `include_self` false, a sum leaves out the old element.
  dtypes : {arr : [any], indices : [int8, int16, int32, int64]}
  infer_meta :
    func : PutAlongAxisInferMeta
    param : [arr, indices, values, axis, reduce, broadcast]
  kernel :
    func : put_along_axis
  npu : {func : kernel, dtypes : [floats, integer, bool]}
  promote : [arr, values]
  inplace : (arr -> out)
  backward : put_along_axis_grad

- op : embedding
  args : (Tensor x, Tensor weight, IntArray padding_idx={}, bool sparse=false)
  output : Tensor(out)
  description : >-
    The rows of the matrix `weight` that `x` names; a negative id is an error. Row `padding_idx`
    reads as zeros and gets no gradient. The gradient is dense, whatever `sparse` says.
  dtypes : {x : [int8, int16, int32, int64], weight : [any]}
  infer_meta :
    func : EmbeddingInferMeta
    param : [x, weight, padding_idx]
  kernel :
    func : embedding
    param : [x, weight, padding_idx]
  npu : {func : kernel, dtypes : [floats, integer, bool]}
  backward : embedding_grad
