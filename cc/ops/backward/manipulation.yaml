- backward_op : concat_grad
  forward : concat (Tensor[] x, int axis) -> Tensor(out)
  args : (Tensor[] x, Tensor out_grad, int axis)
  output : Tensor[](x_grad){x.size()}
  infer_meta :
    func : UnchangedMultiInferMeta
    param : [x]
  kernel :
    func : concat_grad
  npu : cpu
  no_need_buffer : x
  backward : concat_double_grad

- backward_op : concat_double_grad
  forward : concat_grad (Tensor[] x, Tensor grad_out, int axis) -> Tensor[](grad_x)
  args : (Tensor[] grad_x_grad, int axis)
  output : Tensor(grad_out_grad)
  invoke : concat(grad_x_grad, axis)

- backward_op : stack_grad
  forward : stack (Tensor[] x, int axis) -> Tensor(out)
  args : (Tensor[] x, Tensor out_grad, int axis)
  output : Tensor[](x_grad){x.size()}
  infer_meta :
    func : UnchangedMultiInferMeta
    param : [x]
  kernel :
    func : stack_grad
    param : [out_grad, axis]
  npu : cpu
  no_need_buffer : x
  backward : stack_double_grad

- backward_op : stack_double_grad
  forward : stack_grad (Tensor[] x, Tensor grad_out, int axis) -> Tensor[](grad_x)
  args : (Tensor[] grad_x_grad, int axis)
  output : Tensor(grad_out_grad)
  invoke : stack(grad_x_grad, axis)

- backward_op : tile_grad
  forward : tile (Tensor x, IntArray repeat_times) -> Tensor(out)
  args : (Tensor x, Tensor out_grad, IntArray repeat_times)
  output : Tensor(x_grad)
  infer_meta :
    func : GradInferMeta
    param : [x, out_grad]
  kernel :
    func : tile_grad
    param : [out_grad]
  npu : kernel
  no_need_buffer : x
  backward : tile_double_grad

- backward_op : tile_double_grad
  forward : tile_grad (Tensor x, Tensor grad_out, IntArray repeat_times) -> Tensor(grad_x)
  args : (Tensor grad_x_grad, IntArray repeat_times)
  output : Tensor(grad_out_grad)
  invoke : tile(grad_x_grad, repeat_times)

- backward_op : flip_grad
  forward : flip (Tensor x, IntArray axis) -> Tensor(out)
  args : (Tensor out_grad, IntArray axis)
  output : Tensor(x_grad)
  invoke : flip(out_grad, axis)

- backward_op : roll_grad
  forward : roll (Tensor x, IntArray shifts, IntArray axis) -> Tensor(out)
  args : (Tensor x, Tensor out_grad, IntArray shifts, IntArray axis)
  output : Tensor(x_grad)
  infer_meta :
    func : GradInferMeta
    param : [x, out_grad]
  kernel :
    func : roll_grad
    param : [out_grad, shifts, axis]
  npu : {func : kernel, dtypes : [any]}
  no_need_buffer : x
  backward : roll_double_grad

- backward_op : roll_double_grad
  forward : roll_grad (Tensor x, Tensor grad_out, IntArray shifts, IntArray axis) -> Tensor(grad_x)
  args : (Tensor grad_x_grad, IntArray shifts, IntArray axis)
  output : Tensor(grad_out_grad)
  invoke : roll(grad_x_grad, shifts, axis)

- backward_op : pad_grad
  forward : pad (Tensor x, IntArray paddings, str mode, Scalar value) -> Tensor(out)
  args : (Tensor x, Tensor out_grad, IntArray paddings, str mode)
  output : Tensor(x_grad)
  infer_meta :
    func : GradInferMeta
    param : [x, out_grad]
  kernel :
    func : pad_grad
    param : [out_grad, paddings, mode]
  npu : kernel
  no_need_buffer : x
  backward : pad_double_grad

- backward_op : pad_double_grad
  forward : pad_grad (Tensor x, Tensor grad_out, IntArray paddings, str mode) -> Tensor(grad_x)
  args : (Tensor grad_x_grad, IntArray paddings, str mode)
  output : Tensor(grad_out_grad)
  invoke : pad(grad_x_grad, paddings, mode, 0)

- backward_op : tril_grad
  forward : tril (Tensor x, int64_t diagonal) -> Tensor(out)
  args : (Tensor out_grad, int64_t diagonal)
  output : Tensor(x_grad)
  invoke : tril(out_grad, diagonal)

- backward_op : triu_grad
  forward : triu (Tensor x, int64_t diagonal) -> Tensor(out)
  args : (Tensor out_grad, int64_t diagonal)
  output : Tensor(x_grad)
  invoke : triu(out_grad, diagonal)
