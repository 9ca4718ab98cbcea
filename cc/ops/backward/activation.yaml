- backward_op : relu_grad
  forward : relu (Tensor x) -> Tensor(out)
  args : (Tensor out, Tensor out_grad)
  output : Tensor(x_grad)
  infer_meta :
    func : UnchangedInferMeta
    param : [out_grad]
  kernel :
    func : relu_grad
  composite : relu_grad(out, out_grad, x_grad)
  inplace : (out_grad -> x_grad)

- backward_op : relu6_grad
  forward : relu6 (Tensor x) -> Tensor(out)
  args : (Tensor out, Tensor out_grad)
  output : Tensor(x_grad)
  infer_meta :
    func : UnchangedInferMeta
    param : [out_grad]
  kernel :
    func : relu6_grad
  composite : relu6_grad(out, out_grad, x_grad)

- backward_op : leaky_relu_grad
  forward : leaky_relu (Tensor x, double negative_slope) -> Tensor(out)
  args : (Tensor x, Tensor out_grad, double negative_slope)
  output : Tensor(x_grad)
  infer_meta :
    func : UnchangedInferMeta
    param : [out_grad]
  kernel :
    func : leaky_relu_grad
  composite : leaky_relu_grad(x, out_grad, negative_slope, x_grad)

- backward_op : elu_grad
  forward : elu (Tensor x, double alpha) -> Tensor(out)
  args : (Tensor x, Tensor out_grad, double alpha)
  output : Tensor(x_grad)
  infer_meta :
    func : UnchangedInferMeta
    param : [out_grad]
  kernel :
    func : elu_grad
  composite : elu_grad(x, out_grad, alpha, x_grad)

- backward_op : gelu_grad
  forward : gelu (Tensor x, bool approximate) -> Tensor(out)
  args : (Tensor x, Tensor out_grad, bool approximate)
  output : Tensor(x_grad)
  infer_meta :
    func : UnchangedInferMeta
    param : [out_grad]
  kernel :
    func : gelu_grad
  composite : gelu_grad(x, out_grad, approximate, x_grad)

- backward_op : sigmoid_grad
  forward : sigmoid (Tensor x) -> Tensor(out)
  args : (Tensor out, Tensor out_grad)
  output : Tensor(x_grad)
  infer_meta :
    func : UnchangedInferMeta
    param : [out_grad]
  kernel :
    func : sigmoid_grad
  composite : sigmoid_grad(out, out_grad, x_grad)
  inplace : (out_grad -> x_grad)

- backward_op : log_sigmoid_grad
  forward : log_sigmoid (Tensor x) -> Tensor(out)
  args : (Tensor x, Tensor out_grad)
  output : Tensor(x_grad)
  infer_meta :
    func : UnchangedInferMeta
    param : [out_grad]
  kernel :
    func : log_sigmoid_grad
  composite : log_sigmoid_grad(x, out_grad, x_grad)

- backward_op : silu_grad
  forward : silu (Tensor x) -> Tensor(out)
  args : (Tensor x, Tensor out_grad)
  output : Tensor(x_grad)
  infer_meta :
    func : UnchangedInferMeta
    param : [out_grad]
  kernel :
    func : silu_grad
  composite : silu_grad(x, out_grad, x_grad)

- backward_op : mish_grad
  forward : mish (Tensor x) -> Tensor(out)
  args : (Tensor x, Tensor out_grad)
  output : Tensor(x_grad)
  infer_meta :
    func : UnchangedInferMeta
    param : [out_grad]
  kernel :
    func : mish_grad
  composite : mish_grad(x, out_grad, x_grad)

- backward_op : softplus_grad
  forward : softplus (Tensor x, double beta, double threshold) -> Tensor(out)
  args : (Tensor x, Tensor out_grad, double beta, double threshold)
  output : Tensor(x_grad)
  infer_meta :
    func : UnchangedInferMeta
    param : [out_grad]
  kernel :
    func : softplus_grad
  composite : softplus_grad(x, out_grad, beta, threshold, x_grad)

- backward_op : hardtanh_grad
  forward : hardtanh (Tensor x, double min, double max) -> Tensor(out)
  args : (Tensor x, Tensor out_grad, double min, double max)
  output : Tensor(x_grad)
  infer_meta :
    func : UnchangedInferMeta
    param : [out_grad]
  kernel :
    func : hardtanh_grad
  composite : hardtanh_grad(x, out_grad, min, max, x_grad)

- backward_op : hardsigmoid_grad
  forward : hardsigmoid (Tensor x, double slope, double offset) -> Tensor(out)
  args : (Tensor out, Tensor out_grad, double slope, double offset)
  output : Tensor(x_grad)
  infer_meta :
    func : UnchangedInferMeta
    param : [out_grad]
  kernel :
    func : hardsigmoid_grad
  composite : hardsigmoid_grad(out, out_grad, slope, offset, x_grad)

- backward_op : hardswish_grad
  forward : hardswish (Tensor x) -> Tensor(out)
  args : (Tensor x, Tensor out_grad)
  output : Tensor(x_grad)
  infer_meta :
    func : UnchangedInferMeta
    param : [out_grad]
  kernel :
    func : hardswish_grad
  composite : hardswish_grad(x, out_grad, x_grad)
