# Sorting and searching. NaN sorts after every number.

- op : sort
  args : (Tensor x, int axis=-1, bool descending=false, bool stable=false)
  output : Tensor(out), Tensor(indices)
  description : >-
    Sorts along `axis`. Equal elements always keep their order, whatever `stable` says.
  python : [oarlock, Tensor]
  python_args : (x | input, axis | dim, descending, stable)
  dtypes : [bool, integer, floating]
  infer_meta :
    func : SortInferMeta
    param : [x, axis]
  kernel :
    func : sort
    param : [x, axis, descending]
  npu : {func : kernel, dtypes : [floats, integer, bool]}
  intermediate : indices
  backward : sort_grad

- op : argsort
  args : (Tensor x, int axis=-1, bool descending=false, bool stable=false)
  output : Tensor(out)
  description : >-
    The int64 indices that sort `x` along `axis`. Equal elements always keep their order.
  python : [oarlock, Tensor]
  python_args : (x | input, axis | dim, descending, stable)
  dtypes : [bool, integer, floating]
  infer_meta :
    func : ArgsortInferMeta
    param : [x, axis]
  kernel :
    func : argsort
    param : [x, axis, descending]
  npu : {func : kernel, works_in : x, dtypes : [floats, integer, bool]}

- op : topk
  args : (Tensor x, Scalar k, int axis=-1, bool largest=true, bool sorted=true)
  output : Tensor(out), Tensor(indices)
  description : >-
    The `k` largest or smallest elements along `axis`, and their int64 indices. The result is always
    sorted; of equal elements the first comes first.
  python : [oarlock, Tensor]
  python_args : (x | input, k, axis | dim, largest, sorted)
  python_result : [values, indices]
  dtypes : [bool, integer, floating]
  infer_meta :
    func : TopkInferMeta
    param : [x, k, axis]
  kernel :
    func : sort
    param : [x, axis, largest]
  backward : topk_grad

- op : searchsorted
  args : (Tensor sorted_sequence, Tensor values, bool out_int32=false, bool right=false)
  output : Tensor(out)
  description : >-
    Where each of `values` would go in the last axis of `sorted_sequence` to keep it ascending:
    before equal elements, or with `right` after them. The sequence is a vector, or has the leading
    axes of `values`.
  python : [oarlock]
  python_args : (sorted_sequence, values | input, out_int32, right)
  dtypes : {sorted_sequence : [bool, integer, floating], values : [bool, integer, floating]}
  infer_meta :
    func : SearchsortedInferMeta
    param : [sorted_sequence, values, out_int32]
  kernel :
    func : searchsorted
    param : [sorted_sequence, values, right]
  python_overloads : [searchsorted_by]
