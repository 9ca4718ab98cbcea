- backward_op : snake_grad
  forward : snake (Tensor x, double frequency) -> Tensor(out)
  args : (Tensor x, Tensor out_grad, double frequency)
  output : Tensor(x_grad)
  infer_meta :
    func : UnchangedInferMeta
    param : [x]
  kernel :
    func : snake_grad
  composite : snake_grad(x, out_grad, frequency, x_grad)
