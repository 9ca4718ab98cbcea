- backward_op : blend_grad
  forward : blend (Tensor x, Tensor indices, Tensor weights, int axis) -> Tensor(out)
  args : (Tensor x, Tensor indices, Tensor weights, Tensor out_grad, int axis)
  output : Tensor(x_grad), Tensor(weights_grad)
  composite : blend_grad(x, indices, weights, out_grad, axis, x_grad, weights_grad)
  read_for : (x -> weights_grad)
