- backward_op : dropout_grad
  forward : dropout (Tensor x, double p, IntArray axis, bool upscale) -> Tensor(out), Tensor(mask)
  args : (Tensor mask, Tensor out_grad, double p, bool upscale)
  output : Tensor(x_grad)
  infer_meta :
    func : UnchangedInferMeta
    param : [out_grad]
  kernel :
    func : dropout_grad
  npu : kernel
  backward : dropout_double_grad

- backward_op : dropout_double_grad
  forward : dropout_grad (Tensor mask, Tensor grad_out, double p, bool upscale) -> Tensor(grad_x)
  args : (Tensor mask, Tensor grad_x_grad, double p, bool upscale)
  output : Tensor(grad_out_grad)
  invoke : dropout_grad(mask, grad_x_grad, p, upscale, grad_out_grad)
