- backward_op : shift_grad
  forward : shift (Tensor x, double by) -> Tensor(out)
  args : (Tensor out_grad, double by)
  output : Tensor(x_grad)
  infer_meta :
    func : LikeInferMeta
    param : [out_grad]
  kernel :
    func : shift
  inplace : (out_grad -> x_grad)
  backward : shift_double_grad

- backward_op : shift_double_grad
  forward : shift_grad (Tensor grad_out, double by) -> Tensor(grad_x)
  args : (Tensor grad_x_grad, double by)
  output : Tensor(grad_out_grad)
  invoke : shift(grad_x_grad, -by)
  optional : grad_x_grad
  inplace : (grad_x_grad -> grad_out_grad)
  backward : shift_triple_grad

- backward_op : shift_triple_grad
  forward : shift_double_grad (Tensor grad_grad_x, double by) -> Tensor(grad_grad_out)
  args : (Tensor grad_grad_out_grad, double by)
  output : Tensor(grad_grad_x_grad)
  invoke : shift_grad(grad_grad_out_grad, by * 2)

- backward_op : shift_by_hand_grad
  forward : shift_by_hand (Tensor x) -> Tensor(out)
  args : (Tensor out_grad)
  output : Tensor(x_grad)
  invoke : shift_by_hand_grad_impl(out_grad, x_grad)

- backward_op : weigh_grad
  forward : weigh (Tensor[] xs, Tensor weight) -> Tensor(out)
  args : (Tensor[] xs, Tensor weight, Tensor out_grad)
  output : Tensor[](xs_grad), Tensor(weight_grad)
  infer_meta :
    func : WeighGradInferMeta
    param : [xs, weight]
  kernel :
    func : weigh_grad
  no_need_buffer : xs
