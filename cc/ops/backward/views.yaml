- backward_op : reshape_grad
  forward : reshape (Tensor x, IntArray shape) -> Tensor(out)
  args : (Tensor x, Tensor out_grad)
  output : Tensor(x_grad)
  invoke : reshape(out_grad, x.shape())
  no_need_buffer : x

- backward_op : flatten_grad
  forward : flatten (Tensor x, int start_axis, int stop_axis) -> Tensor(out)
  args : (Tensor x, Tensor out_grad)
  output : Tensor(x_grad)
  invoke : reshape(out_grad, x.shape())
  no_need_buffer : x

- backward_op : squeeze_grad
  forward : squeeze (Tensor x, IntArray axis) -> Tensor(out)
  args : (Tensor x, Tensor out_grad)
  output : Tensor(x_grad)
  invoke : reshape(out_grad, x.shape())
  no_need_buffer : x

- backward_op : unsqueeze_grad
  forward : unsqueeze (Tensor x, IntArray axis) -> Tensor(out)
  args : (Tensor x, Tensor out_grad)
  output : Tensor(x_grad)
  invoke : reshape(out_grad, x.shape())
  no_need_buffer : x

- backward_op : transpose_grad
  forward : transpose (Tensor x, IntArray perm) -> Tensor(out)
  args : (Tensor x, Tensor out_grad, IntArray perm)
  output : Tensor(x_grad)
  infer_meta :
    func : GradInferMeta
    param : [x, out_grad]
  kernel :
    func : transpose_grad
    param : [out_grad, perm]
  npu : cpu
  no_need_buffer : x
  backward : transpose_double_grad

- backward_op : transpose_double_grad
  forward : transpose_grad (Tensor x, Tensor grad_out, IntArray perm) -> Tensor(grad_x)
  args : (Tensor grad_x_grad, IntArray perm)
  output : Tensor(grad_out_grad)
  invoke : transpose(grad_x_grad, perm)

- backward_op : expand_grad
  forward : expand (Tensor x, IntArray shape) -> Tensor(out)
  args : (Tensor x, Tensor out_grad)
  output : Tensor(x_grad)
  infer_meta :
    func : GradInferMeta
    param : [x, out_grad]
  kernel :
    func : expand_grad
    param : [out_grad]
  npu : kernel
  no_need_buffer : x
  backward : expand_double_grad

- backward_op : expand_double_grad
  forward : expand_grad (Tensor x, Tensor grad_out) -> Tensor(grad_x)
  args : (Tensor grad_out, Tensor grad_x_grad)
  output : Tensor(grad_out_grad)
  invoke : expand(grad_x_grad, grad_out.shape())
  no_need_buffer : grad_out

- backward_op : diagonal_grad
  forward : diagonal (Tensor x, int64_t offset, int axis1, int axis2) -> Tensor(out)
  args : (Tensor x, Tensor out_grad, int64_t offset, int axis1, int axis2)
  output : Tensor(x_grad)
  infer_meta :
    func : GradInferMeta
    param : [x, out_grad]
  kernel :
    func : diagonal_grad
    param : [out_grad, offset, axis1, axis2]
  npu : cpu
  no_need_buffer : x
  backward : diagonal_double_grad

- backward_op : diagonal_double_grad
  forward : diagonal_grad (Tensor x, Tensor grad_out, int64_t offset, int axis1, int axis2) ->
      Tensor(grad_x)
  args : (Tensor grad_x_grad, int64_t offset, int axis1, int axis2)
  output : Tensor(grad_out_grad)
  invoke : diagonal(grad_x_grad, offset, axis1, axis2)

- backward_op : subscript_grad
  forward : subscript (Tensor x, str key, IntArray numbers) -> Tensor(out)
  args : (Tensor x, Tensor out_grad, str key, IntArray numbers)
  output : Tensor(x_grad)
  infer_meta :
    func : GradInferMeta
    param : [x, out_grad]
  kernel :
    func : subscript_grad
    param : [out_grad, key, numbers]
  npu : cpu
  no_need_buffer : x
  backward : subscript_double_grad

- backward_op : subscript_double_grad
  forward : subscript_grad (Tensor x, Tensor grad_out, str key, IntArray numbers) -> Tensor(grad_x)
  args : (Tensor grad_x_grad, str key, IntArray numbers)
  output : Tensor(grad_out_grad)
  invoke : subscript(grad_x_grad, key, numbers)

- backward_op : split_grad
  forward : split (Tensor x, IntArray sections, int axis) -> Tensor[](out)
  args : (Tensor[] out_grad, int axis)
  output : Tensor(x_grad)
  invoke : concat(out_grad, axis)

- backward_op : chunk_grad
  forward : chunk (Tensor x, int chunks, int axis) -> Tensor[](out)
  args : (Tensor[] out_grad, int axis)
  output : Tensor(x_grad)
  invoke : concat(out_grad, axis)

- backward_op : unbind_grad
  forward : unbind (Tensor input, int axis) -> Tensor[](out)
  args : (Tensor[] out_grad, int axis)
  output : Tensor(input_grad)
  invoke : stack(out_grad, axis)
