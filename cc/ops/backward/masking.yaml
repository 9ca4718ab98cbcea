- backward_op : where_grad
  forward : where (Tensor condition, Tensor x, Tensor y) -> Tensor(out)
  args : (Tensor condition, Tensor x, Tensor y, Tensor out_grad)
  output : Tensor(x_grad), Tensor(y_grad)
  infer_meta :
    func : BinaryGradInferMeta
    param : [x, y, out_grad]
  kernel :
    func : where_grad
    param : [condition, out_grad]
  npu : kernel
  no_need_buffer : x, y
  backward : where_double_grad

- backward_op : where_double_grad
  forward : where_grad (Tensor condition, Tensor x, Tensor y, Tensor grad_out) -> Tensor(grad_x),
      Tensor(grad_y)
  args : (Tensor condition, Tensor grad_x_grad, Tensor grad_y_grad)
  output : Tensor(grad_out_grad)
  invoke : where(condition, grad_x_grad, grad_y_grad)

- backward_op : masked_fill_grad
  forward : masked_fill (Tensor x, Tensor mask, Tensor value) -> Tensor(out)
  args : (Tensor x, Tensor mask, Tensor value, Tensor out_grad)
  output : Tensor(x_grad), Tensor(value_grad)
  infer_meta :
    func : BinaryGradInferMeta
    param : [x, value, out_grad]
  kernel :
    func : masked_fill_grad
    param : [mask, out_grad]
  npu : kernel
  no_need_buffer : x, value
  backward : masked_fill_double_grad

- backward_op : masked_fill_double_grad
  forward : masked_fill_grad (Tensor x, Tensor mask, Tensor value, Tensor grad_out) ->
      Tensor(grad_x), Tensor(grad_value)
  args : (Tensor mask, Tensor grad_x_grad, Tensor grad_value_grad)
  output : Tensor(grad_out_grad)
  invoke : masked_fill(grad_x_grad, mask, grad_value_grad)

- backward_op : masked_select_grad
  forward : masked_select (Tensor x, Tensor mask) -> Tensor(out)
  args : (Tensor x, Tensor mask, Tensor out_grad)
  output : Tensor(x_grad)
  infer_meta :
    func : GradInferMeta
    param : [x, out_grad]
  kernel :
    func : masked_select_grad
    param : [mask, out_grad]
  npu : kernel
  no_need_buffer : x
  backward : masked_select_double_grad

- backward_op : masked_select_double_grad
  forward : masked_select_grad (Tensor x, Tensor mask, Tensor grad_out) -> Tensor(grad_x)
  args : (Tensor mask, Tensor grad_x_grad)
  output : Tensor(grad_out_grad)
  invoke : masked_select(grad_x_grad, mask)
