- op : softmax
  description : >-
    exp(x) divided by its sum along axis. Safe for large values. x is first converted to dtype, if
    that is given.
  args : (Tensor x, int axis = -1, DataType dtype = DataType::UNDEFINED)
  output : Tensor(out)
  amp : float32
  dtypes : {dtype : [floating]}
  infer_meta :
    func : SoftmaxInferMeta
  kernel :
    func : softmax
    param : [x, axis]
  npu : Softmax(x, axis, out)
  inplace : (x -> out)
  backward : softmax_grad
  python : [nn.functional]
  python_args : (x | input, axis | dim, dtype, name, *, out)

- op : log_softmax
  description : >-
    The logarithm of softmax, computed without overflow or underflow. x is first converted to dtype,
    if that is given.
  args : (Tensor x, int axis = -1, DataType dtype = DataType::UNDEFINED)
  output : Tensor(out)
  amp : float32
  dtypes : {dtype : [floating]}
  infer_meta :
    func : SoftmaxInferMeta
  kernel :
    func : log_softmax
    param : [x, axis]
  npu : LogSoftmax(x, axis, out)
  backward : log_softmax_grad
  python : [nn.functional]

- op : layer_norm
  description : >-
    Normalises the trailing dimensions, of shape normalized_shape, to zero mean and unit variance,
    then multiplies by weight and adds bias.
  args : (Tensor x, IntArray normalized_shape, Tensor weight, Tensor bias, double epsilon = 1e-5)
  output : Tensor(out)
  amp : float32
  amp_wide : weight, bias
  dtypes : [floating]
  infer_meta :
    func : LayerNormInferMeta
  kernel :
    func : layer_norm
  npu : kernel
  optional : weight, bias
  backward : layer_norm_grad
  python : [oarlock, nn.functional]
  python_args : (x | input, normalized_shape, weight, bias, epsilon | eps, name)
