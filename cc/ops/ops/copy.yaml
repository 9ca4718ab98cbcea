# Copies, casts and whole-tensor writes.

- op : assign
  args : (Tensor x)
  output : Tensor(out)
  amp : keep
  description : >-
    A contiguous copy of `x`, through which gradients flow.
  dtypes : [any]
  infer_meta :
    func : UnchangedInferMeta
    param : [x]
  kernel :
    func : assign
  npu : cpu
  backward : assign_grad

- op : as_contiguous
  args : (Tensor x)
  output : Tensor(out)
  description : >-
    A view of `x` if its elements are already in row-major order, and otherwise such a copy.
  dtypes : [any]
  infer_meta :
    func : UnchangedInferMeta
    param : [x]
  kernel :
    func : as_contiguous
  view : (x -> out)
  backward : as_contiguous_grad

- op : cast
  args : (Tensor x, DataType dtype)
  output : Tensor(out)
  description : >-
    A copy of `x` converted to `dtype`.
  python : [oarlock, Tensor]
  dtypes : [any]
  infer_meta :
    func : CastInferMeta
  kernel :
    func : cast
    param : [x]
  npu : cpu
  backward : cast_grad

- op : copy_to
  args : (Tensor x, Place place)
  output : Tensor(out)
  description : >-
    `x` on the device `place`. If it is there already, the result shares its memory.
  dtypes : [any]
  infer_meta :
    func : UnchangedInferMeta
    param : [x]
  kernel :
    func : copy_to
    param : [x]
    backend : place
  view : (x -> out)
  backward : copy_to_grad

- op : copy_
  args : (Tensor x, Tensor src)
  output : Tensor(out)
  description : >-
    Overwrites `x` with `src`, which is broadcast and converted to fit.
  python : [Tensor]
  dtypes : [any]
  infer_meta :
    func : CopyInferMeta
  kernel :
    func : copy
    param : [src]
  npu : cpu
  inplace : (x -> out)
  backward : copy_grad

- op : fill_
  args : (Tensor x, Scalar value)
  output : Tensor(out)
  description : >-
    Sets every element of `x` to `value`.
  python : [Tensor]
  dtypes : [any]
  infer_meta :
    func : UnchangedInferMeta
    param : [x]
  kernel :
    func : full
    param : [value]
  inplace : (x -> out)
  backward : fill_grad
