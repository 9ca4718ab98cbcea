- backward_op : sum_over_ranks_grad
  forward : sum_over_ranks (Tensor x, int64_t group) -> Tensor(out)
  args : (Tensor out_grad, int64_t group)
  output : Tensor(x_grad)
  invoke : sum_over_ranks(out_grad, group)
