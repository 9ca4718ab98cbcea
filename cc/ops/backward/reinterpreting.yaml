- backward_op : as_strided_grad
  forward : as_strided (Tensor x, IntArray shape, IntArray stride, int64_t offset) -> Tensor(out)
  args : (Tensor x, Tensor out_grad, IntArray shape, IntArray stride, int64_t offset)
  output : Tensor(x_grad)
  no_need_buffer : x
  composite : as_strided_grad(x, out_grad, shape, stride, offset)
