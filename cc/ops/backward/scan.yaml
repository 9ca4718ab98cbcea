- backward_op : cumsum_grad
  forward : cumsum (Tensor x, IntArray axis, DataType dtype) -> Tensor(out)
  args : (Tensor x, Tensor out_grad, IntArray axis)
  output : Tensor(x_grad)
  infer_meta :
    func : GradInferMeta
    param : [x, out_grad]
  kernel :
    func : cumsum_grad
    param : [out_grad, axis]
  npu : kernel
  no_need_buffer : x
  backward : cumsum_double_grad

- backward_op : cumsum_double_grad
  forward : cumsum_grad (Tensor x, Tensor grad_out, IntArray axis) -> Tensor(grad_x)
  args : (Tensor grad_x_grad, IntArray axis)
  output : Tensor(grad_out_grad)
  invoke : cumsum(grad_x_grad, axis)

- backward_op : cumprod_grad
  forward : cumprod (Tensor x, IntArray dim, DataType dtype) -> Tensor(out)
  args : (Tensor x, Tensor out_grad, IntArray dim)
  output : Tensor(x_grad)
  infer_meta :
    func : GradInferMeta
    param : [x, out_grad]
  kernel :
    func : cumprod_grad
  composite : cumprod_grad(x, out_grad, dim)
