- backward_op : sort_grad
  forward : sort (Tensor x, int axis, bool descending, bool stable) -> Tensor(out), Tensor(indices)
  args : (Tensor x, Tensor indices, Tensor out_grad, int axis)
  output : Tensor(x_grad)
  infer_meta :
    func : GradInferMeta
    param : [x, out_grad]
  kernel :
    func : sort_grad
    param : [indices, out_grad, axis]
  npu : kernel
  no_need_buffer : x
  backward : sort_double_grad

- backward_op : sort_double_grad
  forward : sort_grad (Tensor x, Tensor indices, Tensor grad_out, int axis) -> Tensor(grad_x)
  args : (Tensor indices, Tensor grad_x_grad, int axis)
  output : Tensor(grad_out_grad)
  invoke : take_along_axis(grad_x_grad, indices, axis, false)

- backward_op : topk_grad
  forward : topk (Tensor x, Scalar k, int axis, bool largest, bool sorted) -> Tensor(out),
      Tensor(indices)
  args : (Tensor x, Tensor indices, Tensor out_grad, int axis)
  output : Tensor(x_grad)
  infer_meta :
    func : GradInferMeta
    param : [x, out_grad]
  kernel :
    func : sort_grad
    param : [indices, out_grad, axis]
  no_need_buffer : x
  backward : topk_double_grad

- backward_op : topk_double_grad
  forward : topk_grad (Tensor x, Tensor indices, Tensor grad_out, int axis) -> Tensor(grad_x)
  args : (Tensor indices, Tensor grad_x_grad, int axis)
  output : Tensor(grad_out_grad)
  invoke : take_along_axis(grad_x_grad, indices, axis, false)
