# Running totals.

- op : cumsum
  args : (Tensor x, IntArray axis={}, DataType dtype=DataType::UNDEFINED)
  output : Tensor(out)
  amp : float32
  description : >-
    Running sums along `axis`, or over the flattened tensor. By default, bool and integer inputs
    give int64.
  python : [oarlock, Tensor]
  python_args : (x | input, axis | dim, dtype)
  inplace : (x -> out)
  dtypes : {x : [bool, integer, floating], dtype : [integer, floating]}
  infer_meta :
    func : ScanInferMeta
  kernel :
    func : cumsum
    param : [x, axis]
  npu : {func : kernel, dtypes : [floats, integer, bool]}
  backward : cumsum_grad

- op : cumprod
  args : (Tensor x, IntArray dim={}, DataType dtype=DataType::UNDEFINED)
  output : Tensor(out)
  amp : float32
  description : >-
    Running products along `dim`, or over the flattened tensor. By default, bool and integer inputs
    give int64.
  python : [oarlock, Tensor]
  python_args : (x | input, dim, dtype)
  inplace : (x -> out)
  dtypes : {x : [bool, integer, floating], dtype : [integer, floating]}
  infer_meta :
    func : ScanInferMeta
  kernel :
    func : cumprod
    param : [x, dim]
  backward : cumprod_grad
