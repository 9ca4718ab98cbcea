- backward_op : bell_grad
  forward : bell (Tensor x, double width) -> Tensor(out)
  args : (Tensor x, Tensor out, Tensor out_grad, double width)
  output : Tensor(x_grad)
  formula : -out_grad * out * x / (width * width)
  npu : formula
