- backward_op : selu_grad
  forward : selu (Tensor x, double scale, double alpha) -> Tensor(out)
  args : (Tensor x, Tensor out_grad, double scale, double alpha)
  output : Tensor(x_grad)
  formula : out_grad * scale * (1 if x > 0 else alpha * exp_of_nonpositive(0 if x > 0 else x))
  npu : formula

- backward_op : celu_grad
  forward : celu (Tensor x, double alpha) -> Tensor(out)
  args : (Tensor x, Tensor out_grad, double alpha)
  output : Tensor(x_grad)
  formula : out_grad * exp((0 if x > 0 else x) / alpha)
  npu : formula

- backward_op : softsign_grad
  forward : softsign (Tensor x) -> Tensor(out)
  args : (Tensor x, Tensor out_grad)
  output : Tensor(x_grad)
  formula : out_grad / (1 + abs(x)) / (1 + abs(x))
  npu : formula

- backward_op : softshrink_grad
  forward : softshrink (Tensor x, double threshold) -> Tensor(out)
  args : (Tensor x, Tensor out_grad, double threshold)
  output : Tensor(x_grad)
  formula : 0 if abs(x) <= threshold else out_grad
  npu : formula

- backward_op : hardshrink_grad
  forward : hardshrink (Tensor x, double threshold) -> Tensor(out)
  args : (Tensor x, Tensor out_grad, double threshold)
  output : Tensor(x_grad)
  formula : 0 if abs(x) <= threshold else out_grad
  npu : formula

- backward_op : tanhshrink_grad
  forward : tanhshrink (Tensor x) -> Tensor(out)
  args : (Tensor x, Tensor out_grad)
  output : Tensor(x_grad)
  formula : out_grad * tanh(x) * tanh(x)
  npu : formula

- backward_op : thresholded_relu_grad
  forward : thresholded_relu (Tensor x, double threshold, double value) -> Tensor(out)
  args : (Tensor x, Tensor out_grad, double threshold, double value)
  output : Tensor(x_grad)
  formula : 0 if x <= threshold else out_grad
  npu : formula
