# Choosing elements by a condition.

- op : where
  args : (Tensor condition, Tensor x, Tensor y)
  output : Tensor(out)
  description : >-
    `x` where `condition` is true and `y` elsewhere, with broadcasting and type promotion.
  dtypes : {condition : [bool], x : [any], y : [any]}
  infer_meta :
    func : WhereInferMeta
  kernel :
    func : where
  npu :
    func : SWhere(condition, x, y, out)
    as_given : condition
    dtypes : [floats, int32, int64, bool]
  promote : [x, y]
  backward : where_grad

- op : masked_fill
  args : (Tensor x, Tensor mask, Tensor value)
  output : Tensor(out)
  description : >-
    `x` with `value`, converted to its dtype, where `mask` is true. All three are broadcast
    together.
  python : [oarlock, Tensor]
  python_args : (x | input, mask, value)
  dtypes : {x : [any], mask : [bool]}
  infer_meta :
    func : MaskedFillInferMeta
  kernel :
    func : masked_fill
  npu :
    func : SWhere(mask, value, x, out)
    as_given : mask
    dtypes : [floats, int32, int64, bool]
  promote : [x, value]
  inplace : (x -> out)
  backward : masked_fill_grad

- op : masked_select
  args : (Tensor x, Tensor mask)
  output : Tensor(out)
  description : >-
    A vector of the elements of `x` where `mask` is true. The two are broadcast together.
  python : [oarlock, Tensor]
  python_args : (x | input, mask)
  dtypes : {x : [any], mask : [bool]}
  infer_meta :
    func : MaskedSelectInferMeta
  kernel :
    func : masked_select
  npu : {func : kernel, dtypes : [floats, integer, bool]}
  backward : masked_select_grad

- op : nonzero
  args : (Tensor x)
  output : Tensor(out)
  description : >-
    An int64 matrix with the coordinates of one non-zero element of `x` in each row.
  dtypes : [any]
  infer_meta :
    func : NonzeroInferMeta
  kernel :
    func : nonzero
