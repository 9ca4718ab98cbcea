- backward_op : scale_gradient_grad
  forward : scale_gradient (Tensor x, Tensor factor) -> Tensor(out)
  args : (Tensor factor, Tensor out_grad)
  output : Tensor(x_grad)
  invoke : multiply(out_grad, factor)
