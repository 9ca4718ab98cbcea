- backward_op : rebind_grad
  forward : rebind_ (Tensor x, Tensor value) -> Tensor(out)
  args : (Tensor out_grad)
  output : Tensor(value_grad)
  invoke : as_contiguous(out_grad)
