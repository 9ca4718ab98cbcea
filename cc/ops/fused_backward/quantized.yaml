- backward_op : quantized_matmul_grad
  forward : quantized_matmul (Tensor x, Tensor weight, Tensor scale) -> Tensor(out)
  args : (Tensor weight, Tensor scale, Tensor out_grad)
  output : Tensor(x_grad)
  composite : quantized_matmul_grad(weight, scale, out_grad, x_grad)
  optional : scale
  support_dygraph_mode : true
