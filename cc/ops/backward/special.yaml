# The gradients of ops/special.yaml.

- backward_op : asinh_grad
  forward : asinh (Tensor x) -> Tensor(out)
  args : (Tensor out, Tensor out_grad)
  output : Tensor(x_grad)
  formula : out_grad / cosh(out)
  npu : formula

- backward_op : acosh_grad
  forward : acosh (Tensor x) -> Tensor(out)
  args : (Tensor x, Tensor out_grad)
  output : Tensor(x_grad)
  formula : out_grad / (sqrt(x - 1) * sqrt(x + 1))
  npu : formula

- backward_op : atanh_grad
  forward : atanh (Tensor x) -> Tensor(out)
  args : (Tensor x, Tensor out_grad)
  output : Tensor(x_grad)
  formula : out_grad / ((1 - x) * (1 + x))
  npu : formula

- backward_op : logaddexp_grad
  forward : logaddexp (Tensor x, Tensor y) -> Tensor(out)
  args : (Tensor x, Tensor y, Tensor out_grad)
  output : Tensor(x_grad), Tensor(y_grad)
  formula : |
    lead = 0 if x == y and abs(x) == inf else x - y
    x_grad = out_grad * sigmoid(lead)
    y_grad = out_grad * sigmoid(-lead)
  npu : formula

- backward_op : hypot_grad
  forward : hypot (Tensor x, Tensor y) -> Tensor(out)
  args : (Tensor x, Tensor y, Tensor out, Tensor out_grad)
  output : Tensor(x_grad), Tensor(y_grad)
  formula : |
    length = 1 if out == 0 else out
    x_grad = out_grad * (x / length)
    y_grad = out_grad * (y / length)
  npu : formula
