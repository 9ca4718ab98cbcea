# Tensors made from sizes and numbers.

- op : full
  args : (IntArray shape, Scalar fill_value, DataType dtype=DataType::UNDEFINED, Place device={})
  output : Tensor(out)
  description : >-
    A tensor of `shape` filled with `fill_value`. The default dtype is bool for a bool, and float32
    for any other number.
  python : [oarlock]
  python_args : (shape | size, fill_value, dtype, device)
  dtypes : [any]
  infer_meta :
    func : FullInferMeta
    param : [shape, fill_value, dtype]
  kernel :
    func : full
    param : [fill_value]
    backend : device
  npu : cpu

- op : full_like
  args : (Tensor x, Scalar fill_value, DataType dtype=DataType::UNDEFINED)
  output : Tensor(out)
  description : >-
    A tensor filled with `fill_value`, with the shape, device and, by default, dtype of `x`.
  python : [oarlock]
  python_args : (x | input, fill_value, dtype, name, *, device)
  dtypes : [any]
  infer_meta :
    func : FullLikeInferMeta
    param : [x, dtype]
  kernel :
    func : full
    param : [fill_value]

- op : arange
  args : (Scalar start, Scalar end, Scalar step=1, DataType dtype=DataType::UNDEFINED, Place
      device={})
  output : Tensor(out)
  description : >-
    The numbers from `start` up to but not including `end`, `step` apart. The default dtype is int64
    if all three are integers, else float32.
  dtypes : [integer, floating]
  infer_meta :
    func : ArangeInferMeta
    param : [start, end, step, dtype]
  kernel :
    func : arange
    param : [start, step]
    backend : device
  npu : {func : kernel, dtypes : [floats, integer]}

- op : linspace
  args : (Scalar start, Scalar stop, Scalar num, DataType dtype=DataType::UNDEFINED, Place
      device={})
  output : Tensor(out)
  description : >-
    `num` evenly spaced numbers from `start` to `stop`, both included. The default dtype is float32.
  python : [oarlock]
  python_args : (start, stop | end, num | steps, dtype, device)
  dtypes : [integer, floating]
  infer_meta :
    func : LinspaceInferMeta
    param : [num, dtype]
  kernel :
    func : linspace
    param : [start, stop]
    backend : device
  npu : kernel

- op : eye
  args : (Scalar num_rows, IntArray num_columns={}, DataType dtype=DataType::UNDEFINED, Place
      device={})
  output : Tensor(out)
  description : >-
    A matrix with ones on the diagonal and zeros elsewhere, square and float32 by default.
  python : [oarlock]
  python_args : (num_rows | n, num_columns | m, dtype, device)
  dtypes : [any]
  infer_meta :
    func : EyeInferMeta
    param : [num_rows, num_columns, dtype]
  kernel :
    func : eye
    param : [num_rows]
    backend : device
  npu : cpu

- op : one_hot
  args : (Tensor x, Scalar num_classes=-1)
  output : Tensor(out)
  description : >-
    Adds a last axis of size `num_classes` that is 1 at each index in `x` and 0 elsewhere, as
    float32. -1 stands for one more than the largest index.
  python : [nn.functional]
  dtypes : [int8, int16, int32, int64]
  infer_meta :
    func : OneHotInferMeta
  kernel :
    func : one_hot
    param : [x]
  npu : {func : kernel, works_in : x, dtypes : [integer]}
  python_args : (x | input, num_classes, name)

- op : shape
  args : (Tensor input)
  output : Tensor(out)
  amp : keep
  description : >-
    The sizes of `input` as a 1-d int64 tensor.
  python : [oarlock]
  dtypes : [any]
  infer_meta :
    func : ShapeInferMeta
  kernel :
    func : shape
  npu : {func : kernel, dtypes : [any]}
