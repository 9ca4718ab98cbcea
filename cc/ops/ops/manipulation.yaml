# Operators that copy elements into a new arrangement.

- op : concat
  args : (Tensor[] x, int axis=0)
  output : Tensor(out)
  description : >-
    Joins tensors of one dtype along an existing axis.
  python : [oarlock]
  python_names : [concat, cat, concatenate]
  python_args : (x | tensors, axis | dim)
  dtypes : [any]
  infer_meta :
    func : ConcatInferMeta
  kernel :
    func : concat
  npu :
    func : Cat(x, axis, out)
    dtypes : [floats, int32, int64, bool]
  backward : concat_grad

- op : stack
  args : (Tensor[] x, int axis=0)
  output : Tensor(out)
  description : >-
    Joins tensors of one shape and dtype along a new axis.
  python : [oarlock]
  python_args : (x | tensors, axis | dim)
  dtypes : [any]
  infer_meta :
    func : StackInferMeta
  kernel :
    func : stack
  npu :
    func : Stack(x, axis, out)
    dtypes : [floats, int32, int64, bool]
  backward : stack_grad

- op : tile
  args : (Tensor x, IntArray repeat_times)
  output : Tensor(out)
  description : >-
    Repeats `x` along each axis. The shorter of its shape and `repeat_times` is padded with leading
    ones.
  python : [oarlock, Tensor]
  python_args : (x | input, repeat_times | dims)
  dtypes : [any]
  infer_meta :
    func : TileInferMeta
  kernel :
    func : tile
    param : [x]
  npu : {func : kernel, dtypes : [any]}
  backward : tile_grad

- op : repeat_indices
  args : (Tensor repeats)
  output : Tensor(out)
  description : >-
    An int64 vector that holds each `i` as many times as `repeats[i]` says.
  dtypes : [int8, int16, int32, int64]
  infer_meta :
    func : RepeatIndicesInferMeta
  kernel :
    func : repeat_indices

- op : flip
  args : (Tensor x, IntArray axis)
  output : Tensor(out)
  description : >-
    A copy of `x` in reverse order along each axis in `axis`.
  python : [oarlock, Tensor]
  python_names : [flip, reverse]
  python_args : (x | input, axis | dims)
  dtypes : [any]
  infer_meta :
    func : FlipInferMeta
  kernel :
    func : flip
  npu : {func : kernel, dtypes : [floats, integer, bool]}
  backward : flip_grad

- op : roll
  args : (Tensor x, IntArray shifts, IntArray axis={})
  output : Tensor(out)
  description : >-
    Moves elements `shifts` places along each axis in `axis`, wrapping around. With no axis, `x` is
    rolled as if flattened.
  python : [oarlock, Tensor]
  python_args : (x | input, shifts, axis | dims)
  dtypes : [any]
  infer_meta :
    func : RollInferMeta
  kernel :
    func : roll
  npu : {func : kernel, dtypes : [any]}
  backward : roll_grad

- op : pad
  args : (Tensor x, IntArray paddings, str mode="constant", Scalar value=0)
  output : Tensor(out)
  description : >-
    Pads `x`. `paddings` holds a before and an after count for every axis, from the first. `mode` is
    constant, reflect, replicate or circular.
  dtypes : [any]
  infer_meta :
    func : PadInferMeta
    param : [x, paddings, mode]
  kernel :
    func : pad
  npu : {func : kernel, dtypes : [floats, integer, bool]}
  backward : pad_grad

- op : tril
  args : (Tensor x, int64_t diagonal=0)
  output : Tensor(out)
  description : >-
    Zeroes the elements above a diagonal of the last two axes. A positive `diagonal` lies above the
    main one.
  python : [oarlock, Tensor]
  python_args : (x | input, diagonal)
  dtypes : [any]
  infer_meta :
    func : TriangleInferMeta
    param : [x]
  kernel :
    func : tril
  npu :
    func : Tril(x, diagonal, out)
    dtypes : [floats, int32, int64, bool]
  inplace : (x -> out)
  backward : tril_grad

- op : triu
  args : (Tensor x, int64_t diagonal=0)
  output : Tensor(out)
  description : >-
    Zeroes the elements below a diagonal of the last two axes. A positive `diagonal` lies above the
    main one.
  python : [oarlock, Tensor]
  python_args : (x | input, diagonal)
  dtypes : [any]
  infer_meta :
    func : TriangleInferMeta
    param : [x]
  kernel :
    func : triu
  npu :
    func : Triu(x, diagonal, out)
    dtypes : [floats, int32, int64, bool]
  inplace : (x -> out)
  backward : triu_grad
