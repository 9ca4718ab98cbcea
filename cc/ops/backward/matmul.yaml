- backward_op : matmul_grad
  forward : matmul (Tensor x, Tensor y, bool transpose_x, bool transpose_y) -> Tensor(out)
  args : (Tensor x, Tensor y, Tensor out_grad, bool transpose_x, bool transpose_y)
  output : Tensor(x_grad), Tensor(y_grad)
  composite : matmul_grad(x, y, out_grad, transpose_x, transpose_y, x_grad, y_grad)
  read_for : (x -> y_grad), (y -> x_grad)

- backward_op : linear_grad
  forward : linear (Tensor x, Tensor weight, Tensor bias) -> Tensor(out)
  args : (Tensor x, Tensor weight, Tensor bias, Tensor out_grad)
  output : Tensor(x_grad), Tensor(weight_grad), Tensor(bias_grad)
  infer_meta :
    func : LinearGradInferMeta
    param : [x, weight, bias]
  kernel :
    func : linear_grad
  npu : kernel
  composite : linear_grad(x, weight, bias, out_grad, x_grad, weight_grad, bias_grad)
  optional : bias
  no_need_buffer : bias
  read_for : (x -> weight_grad), (weight -> x_grad)
