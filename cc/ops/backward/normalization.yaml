- backward_op : softmax_grad
  forward : softmax (Tensor x, int axis, DataType dtype) -> Tensor(out)
  args : (Tensor out, Tensor out_grad, int axis)
  output : Tensor(x_grad)
  infer_meta :
    func : UnchangedInferMeta
    param : [out_grad]
  kernel :
    func : softmax_grad
  npu : SoftmaxBackward(out_grad, out, axis, x_grad)
  composite : softmax_grad(out, out_grad, axis, x_grad)

- backward_op : log_softmax_grad
  forward : log_softmax (Tensor x, int axis, DataType dtype) -> Tensor(out)
  args : (Tensor out, Tensor out_grad, int axis)
  output : Tensor(x_grad)
  infer_meta :
    func : UnchangedInferMeta
    param : [out_grad]
  kernel :
    func : log_softmax_grad
  npu : LogSoftmaxBackward(out_grad, out, axis, x_grad)
  composite : log_softmax_grad(out, out_grad, axis, x_grad)

- backward_op : normalize_groups_grad
  forward : normalize_groups (Tensor x, Tensor weight, Tensor bias, double epsilon) -> Tensor(out)
  args : (Tensor x, Tensor weight, Tensor out_grad, double epsilon)
  output : Tensor(x_grad), Tensor(weight_grad), Tensor(bias_grad)
  infer_meta :
    func : TernaryGradInferMeta
    param : [x, weight, weight, out_grad]
  kernel :
    func : normalize_groups_grad
  composite : normalize_groups_grad(x, weight, out_grad, epsilon)

- backward_op : layer_norm_grad
  forward : layer_norm (Tensor x, IntArray normalized_shape, Tensor weight, Tensor bias,
    double epsilon) -> Tensor(out)
  args : (Tensor x, Tensor weight, Tensor bias, Tensor out_grad, IntArray normalized_shape,
    double epsilon)
  output : Tensor(x_grad), Tensor(weight_grad), Tensor(bias_grad)
  infer_meta :
    func : AffineGradInferMeta
    param : [x, weight, bias]
  kernel :
    func : layer_norm_grad
  npu : kernel
  composite : layer_norm_grad(x, weight, bias, out_grad, normalized_shape, epsilon)
  optional : weight, bias
  no_need_buffer : bias
  read_for : (x -> x_grad, weight_grad), (weight -> x_grad)
