- backward_op : assign_grad
  forward : assign (Tensor x) -> Tensor(out)
  args : (Tensor out_grad)
  output : Tensor(x_grad)
  invoke : assign(out_grad)

- backward_op : as_contiguous_grad
  forward : as_contiguous (Tensor x) -> Tensor(out)
  args : (Tensor out_grad)
  output : Tensor(x_grad)
  invoke : as_contiguous(out_grad)

- backward_op : cast_grad
  forward : cast (Tensor x, DataType dtype) -> Tensor(out)
  args : (Tensor x, Tensor out_grad)
  output : Tensor(x_grad)
  invoke : cast(out_grad, x.dtype())
  no_need_buffer : x

- backward_op : copy_to_grad
  forward : copy_to (Tensor x, Place place) -> Tensor(out)
  args : (Tensor x, Tensor out_grad)
  output : Tensor(x_grad)
  invoke : copy_to(out_grad, x.device())
  no_need_buffer : x

- backward_op : copy_grad
  forward : copy_ (Tensor x, Tensor src) -> Tensor(out)
  args : (Tensor x, Tensor src, Tensor out_grad)
  output : Tensor(x_grad), Tensor(src_grad)
  infer_meta :
    func : BinaryGradInferMeta
    param : [x, src, out_grad]
  kernel :
    func : copy_grad
    param : [out_grad]
  npu : kernel
  no_need_buffer : x, src
  backward : copy_double_grad

- backward_op : copy_double_grad
  forward : copy_grad (Tensor x, Tensor src, Tensor grad_out) -> Tensor(grad_x), Tensor(grad_src)
  args : (Tensor grad_x_grad, Tensor grad_src_grad)
  output : Tensor(grad_out_grad)
  invoke : expand(grad_src_grad, grad_x_grad.shape())

- backward_op : fill_grad
  forward : fill_ (Tensor x, Scalar value) -> Tensor(out)
  args : (Tensor out_grad)
  output : Tensor(x_grad)
  invoke : full_like(out_grad, 0)
