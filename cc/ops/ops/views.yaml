# Operators whose result shares memory with their input.

- op : reshape
  args : (Tensor x, IntArray shape)
  output : Tensor(out)
  description : >-
    `x` with a new shape: a view where its strides allow, else a copy. One size may be -1, and is
    inferred. Unless `x` is empty, a size of 0 keeps the size that `x` has on that axis.
  python : [oarlock, Tensor]
  python_args : (x | input, shape)
  dtypes : [any]
  infer_meta :
    func : ReshapeInferMeta
  kernel :
    func : reshape
    param : [x]
  view : (x -> out)
  backward : reshape_grad

- op : flatten
  args : (Tensor x, int start_axis=0, int stop_axis=-1)
  output : Tensor(out)
  description : >-
    Merges the axes from `start_axis` to `stop_axis`, both included: a view where possible.
  python : [oarlock, Tensor]
  python_args : (x | input, start_axis | start_dim, stop_axis | end_dim)
  dtypes : [any]
  infer_meta :
    func : FlattenInferMeta
  kernel :
    func : reshape
    param : [x]
  view : (x -> out)
  backward : flatten_grad

- op : squeeze
  args : (Tensor x, IntArray axis={})
  output : Tensor(out)
  description : >-
    A view without those axes in `axis` (by default, any) that have size 1.
  python : [oarlock, Tensor]
  python_args : (x | input, axis | dim)
  dtypes : [any]
  infer_meta :
    func : SqueezeInferMeta
  kernel :
    func : reshape
    param : [x]
  view : (x -> out)
  backward : squeeze_grad

- op : unsqueeze
  args : (Tensor x, IntArray axis)
  output : Tensor(out)
  description : >-
    A view with an axis of size 1 inserted at each position in `axis`, in turn.
  python : [oarlock, Tensor]
  python_args : (x | input, axis | dim)
  dtypes : [any]
  infer_meta :
    func : UnsqueezeInferMeta
  kernel :
    func : reshape
    param : [x]
  view : (x -> out)
  backward : unsqueeze_grad

- op : transpose
  args : (Tensor x, IntArray perm)
  output : Tensor(out)
  description : >-
    A view whose axis `i` is axis `perm[i]` of `x`.
  python : [oarlock, Tensor]
  python_args : (x | input, perm)
  python_overloads : [swapdims]
  dtypes : [any]
  infer_meta :
    func : TransposeInferMeta
  kernel :
    func : transpose
  view : (x -> out)
  backward : transpose_grad

- op : expand
  args : (Tensor x, IntArray shape)
  output : Tensor(out)
  description : >-
    A view of `x` broadcast to `shape`. A size of -1 keeps the size that `x` has there.
  python : [oarlock, Tensor]
  python_args : (x | input, shape | size)
  dtypes : [any]
  infer_meta :
    func : ExpandInferMeta
  kernel :
    func : expand
    param : [x]
  view : (x -> out)
  backward : expand_grad

- op : diagonal
  args : (Tensor x, int64_t offset=0, int axis1=0, int axis2=1)
  output : Tensor(out)
  description : >-
    A view of the diagonals of the planes spanned by `axis1` and `axis2`, as the last axis. A
    positive `offset` is above the main diagonal.
  python : [oarlock, Tensor]
  python_args : (x | input, offset, axis1 | dim1, axis2 | dim2)
  dtypes : [any]
  infer_meta :
    func : DiagonalInferMeta
  kernel :
    func : diagonal
  view : (x -> out)
  backward : diagonal_grad

- op : subscript
  args : (Tensor x, str key, IntArray numbers={})
  output : Tensor(out)
  description : >-
    The view `x[key]`. `key` is written as in Python, without spaces and with `#` standing for each
    of `numbers` in turn, as in `#,...,#::#,None`. Steps are positive.
  dtypes : [any]
  infer_meta :
    func : SubscriptInferMeta
  kernel :
    func : subscript
  view : (x -> out)
  backward : subscript_grad

- op : split
  args : (Tensor x, IntArray sections, int axis=0)
  output : Tensor[](out){sections.size()}
  description : >-
    Views of consecutive parts of `x` along `axis`, with the sizes in `sections`. One size may be
    -1, and takes the rest.
  python_args : (x, num_or_sections | sections, axis, name)
  dtypes : [any]
  infer_meta :
    func : SplitInferMeta
  kernel :
    func : split
    param : [x, axis]
  view : (x -> out)
  backward : split_grad

- op : chunk
  args : (Tensor x, int chunks, int axis=0)
  output : Tensor[](out){1}
  description : >-
    Views of `chunks` equal parts of `x` along `axis`, whose size must be divisible by `chunks`.
  python : [oarlock, Tensor]
  python_args : (x | input, chunks, axis | dim)
  dtypes : [any]
  infer_meta :
    func : ChunkInferMeta
  kernel :
    func : split
    param : [x, axis]
  view : (x -> out)
  backward : chunk_grad

- op : unbind
  args : (Tensor input, int axis=0)
  output : Tensor[](out){1}
  description : >-
    A view of each slice of `input` along `axis`, without that axis.
  python : [oarlock, Tensor]
  python_args : (input, axis | dim)
  dtypes : [any]
  infer_meta :
    func : UnbindInferMeta
  kernel :
    func : unbind
  view : (input -> out)
  backward : unbind_grad
