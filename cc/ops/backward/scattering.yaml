- backward_op : reduce_at_grad
  forward : reduce_at (Tensor x, Tensor places, Tensor values, str reduce) -> Tensor(out)
  args : (Tensor x, Tensor places, Tensor values, Tensor out, Tensor out_grad, str reduce)
  output : Tensor(x_grad), Tensor(values_grad)
  composite : reduce_at_grad(x, places, values, out, out_grad, reduce)
