- backward_op : flat_with_gradient_grad
  forward : flat_with_gradient (Tensor x) -> Tensor(out)
  args : (Tensor x, Tensor out_grad)
  output : Tensor(x_grad)
  invoke : reshape(out_grad, x.shape())
  no_need_buffer : x
