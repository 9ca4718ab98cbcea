# The gradients of ops/distributions.yaml.

- backward_op : poisson_grad
  forward : poisson (Tensor x) -> Tensor(out)
  args : (Tensor out_grad)
  output : Tensor(x_grad)
  invoke : full_like(out_grad, 0)
