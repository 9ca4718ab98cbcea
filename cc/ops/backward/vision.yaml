- backward_op : conv2d_grad
  forward : conv2d (Tensor x, Tensor weight, Tensor bias, IntArray stride, IntArray padding,
      IntArray dilation, int groups, bool same) -> Tensor(out)
  args : (Tensor x, Tensor weight, Tensor bias, Tensor out_grad, IntArray stride, IntArray padding,
      IntArray dilation, int groups, bool same)
  output : Tensor(x_grad), Tensor(weight_grad), Tensor(bias_grad)
  infer_meta :
    func : Conv2dGradInferMeta
    param : [x, weight]
  kernel :
    func : conv2d_grad
    param : [x, weight, out_grad, stride, padding, dilation, groups, same]
  npu : kernel
  optional : bias
  no_need_buffer : bias
  read_for : (x -> weight_grad), (weight -> x_grad)
  backward : conv2d_double_grad

- backward_op : conv2d_double_grad
  forward : conv2d_grad (Tensor x, Tensor weight, Tensor bias, Tensor grad_out, IntArray stride,
      IntArray padding, IntArray dilation, int groups, bool same) -> Tensor(grad_x),
      Tensor(grad_weight), Tensor(grad_bias)
  args : (Tensor x, Tensor weight, Tensor grad_out, Tensor grad_x_grad, Tensor grad_weight_grad,
      Tensor grad_bias_grad, IntArray stride, IntArray padding, IntArray dilation, int groups, bool
      same)
  output : Tensor(x_grad), Tensor(weight_grad), Tensor(grad_out_grad)
  composite : conv2d_double_grad(x, weight, grad_out, grad_x_grad, grad_weight_grad, grad_bias_grad,
      stride, padding, dilation, groups, same)
  optional : grad_x_grad, grad_weight_grad, grad_bias_grad
  read_for : (x, weight -> grad_out_grad), (grad_out -> x_grad, weight_grad)

- backward_op : conv2d_transpose_at_once_grad
  forward : conv2d_transpose_at_once (Tensor x, Tensor weight, Tensor bias, IntArray stride,
      IntArray padding, IntArray dilation, int groups, IntArray size) -> Tensor(out)
  args : (Tensor x, Tensor weight, Tensor out_grad, IntArray stride, IntArray padding, IntArray
      dilation, int groups)
  output : Tensor(x_grad), Tensor(weight_grad), Tensor(bias_grad)
  composite : conv2d_transpose_at_once_grad(x, weight, out_grad, stride, padding, dilation, groups)
  read_for : (x -> weight_grad)

- backward_op : max_pool2d_grad
  forward : max_pool2d (Tensor x, IntArray kernel_size, IntArray stride, IntArray padding, bool
      ceil_mode, bool same) -> Tensor(out), Tensor(mask)
  args : (Tensor x, Tensor mask, Tensor out_grad)
  output : Tensor(x_grad)
  infer_meta :
    func : GradInferMeta
    param : [x, out_grad]
  kernel :
    func : max_pool2d_grad
    param : [mask, out_grad]
  npu : kernel
  no_need_buffer : x
  backward : max_pool2d_double_grad

- backward_op : max_pool2d_double_grad
  forward : max_pool2d_grad (Tensor x, Tensor mask, Tensor grad_out) -> Tensor(grad_x)
  args : (Tensor mask, Tensor grad_x_grad)
  output : Tensor(grad_out_grad)
  composite : max_pool2d_double_grad(mask, grad_x_grad)

- backward_op : avg_pool2d_grad
  forward : avg_pool2d (Tensor x, IntArray kernel_size, IntArray stride, IntArray padding, bool
      ceil_mode, bool same, bool exclusive, int divisor) -> Tensor(out)
  args : (Tensor x, Tensor out_grad, IntArray kernel_size, IntArray stride, IntArray padding, bool
      ceil_mode, bool same, bool exclusive, int divisor)
  output : Tensor(x_grad)
  infer_meta :
    func : GradInferMeta
    param : [x, out_grad]
  kernel :
    func : avg_pool2d_grad
    param : [out_grad, kernel_size, stride, padding, ceil_mode, same, exclusive, divisor]
  npu : kernel
  no_need_buffer : x
  backward : avg_pool2d_double_grad

- backward_op : avg_pool2d_double_grad
  forward : avg_pool2d_grad (Tensor x, Tensor grad_out, IntArray kernel_size, IntArray stride,
      IntArray padding, bool ceil_mode, bool same, bool exclusive, int divisor) -> Tensor(grad_x)
  args : (Tensor grad_x_grad, IntArray kernel_size, IntArray stride, IntArray padding, bool
      ceil_mode, bool same, bool exclusive, int divisor)
  output : Tensor(grad_out_grad)
  invoke : avg_pool2d(grad_x_grad, kernel_size, stride, padding, ceil_mode, same, exclusive,
      divisor)

- backward_op : adaptive_max_pool2d_grad
  forward : adaptive_max_pool2d (Tensor x, IntArray output_size) -> Tensor(out), Tensor(mask)
  args : (Tensor x, Tensor mask, Tensor out_grad)
  output : Tensor(x_grad)
  infer_meta :
    func : GradInferMeta
    param : [x, out_grad]
  kernel :
    func : max_pool2d_grad
    param : [mask, out_grad]
  no_need_buffer : x
  backward : adaptive_max_pool2d_double_grad

- backward_op : adaptive_max_pool2d_double_grad
  forward : adaptive_max_pool2d_grad (Tensor x, Tensor mask, Tensor grad_out) -> Tensor(grad_x)
  args : (Tensor mask, Tensor grad_x_grad)
  output : Tensor(grad_out_grad)
  composite : max_pool2d_double_grad(mask, grad_x_grad)

- backward_op : adaptive_avg_pool2d_grad
  forward : adaptive_avg_pool2d (Tensor x, IntArray output_size) -> Tensor(out)
  args : (Tensor x, Tensor out_grad)
  output : Tensor(x_grad)
  infer_meta :
    func : GradInferMeta
    param : [x, out_grad]
  kernel :
    func : adaptive_avg_pool2d_grad
    param : [out_grad]
  npu : kernel
  no_need_buffer : x
  backward : adaptive_avg_pool2d_double_grad

- backward_op : adaptive_avg_pool2d_double_grad
  forward : adaptive_avg_pool2d_grad (Tensor x, Tensor grad_out) -> Tensor(grad_x)
  args : (Tensor grad_out, Tensor grad_x_grad)
  output : Tensor(grad_out_grad)
  composite : adaptive_avg_pool2d_double_grad(grad_out, grad_x_grad)
  no_need_buffer : grad_out

- backward_op : batch_norm_grad
  forward : batch_norm (Tensor x, Tensor running_mean, Tensor running_var, Tensor weight, Tensor
      bias, bool training, double momentum, double epsilon) -> Tensor(out), Tensor(next_mean),
      Tensor(next_var), Tensor(mean), Tensor(inv_std)
  args : (Tensor x, Tensor weight, Tensor bias, Tensor mean, Tensor inv_std, Tensor out_grad, bool
      training)
  output : Tensor(x_grad), Tensor(weight_grad), Tensor(bias_grad)
  infer_meta :
    func : BatchNormGradInferMeta
    param : [x, mean]
  kernel :
    func : batch_norm_grad
    param : [x, weight, mean, inv_std, out_grad, training]
  npu : kernel
  composite : batch_norm_grad(x, weight, mean, inv_std, out_grad, training)
  optional : weight, bias
  no_need_buffer : bias
  read_for : (x -> weight_grad), (x -> x_grad if training), (weight -> x_grad)
