# Views that read a tensor's memory in another way. cc/composite/reinterpreting.cc has the composite.

- op : as_strided
  args : (Tensor x, IntArray shape, IntArray stride, int64_t offset=0)
  output : Tensor(out)
  description : >-
    The elements of `x` that start `offset` bytes in and are `stride` elements apart: a view, or a
    copy if the strides may reach an element twice. `x` must be contiguous, and start where its
    memory does.
  python : [oarlock, Tensor]
  python_args : (x | input, shape | size, stride, offset, name)
  dtypes : [any]
  infer_meta :
    func : AsStridedInferMeta
  kernel :
    func : as_strided
  view : (x -> out)
  backward : as_strided_grad
  qualified : true

- op : reinterpret
  args : (Tensor x, DataType dtype)
  output : Tensor(out)
  description : As `view_dtype`, but with no gradient for any dtype.
  dtypes : [any]
  infer_meta :
    func : ReinterpretInferMeta
  kernel :
    func : reinterpret
    param : [x]
  view : (x -> out)
  qualified : true

- op : view_dtype
  args : (Tensor x, DataType dtype)
  output : Tensor(out)
  description : >-
    The bytes of `x` as elements of `dtype`, which scales the last axis: a view where the strides
    allow, else a copy. No gradient flows from another dtype.
  python_args : (x, dtype | shape_or_dtype, name)
  view : (x -> out)
  composite : view_dtype
