- backward_op : relu_grad
  forward : relu (Tensor x) -> Tensor(out)
  args : (Tensor out, Tensor out_grad)
  output : Tensor(x_grad)
  formula : 0 if out <= 0 else out_grad
  npu : ThresholdBackward(out_grad, out, 0, x_grad)
  inplace : (out_grad -> x_grad)

- backward_op : relu6_grad
  forward : relu6 (Tensor x) -> Tensor(out)
  args : (Tensor out, Tensor out_grad)
  output : Tensor(x_grad)
  formula : 0 if out <= 0 or out >= 6 else out_grad
  npu : formula

- backward_op : leaky_relu_grad
  forward : leaky_relu (Tensor x, double negative_slope) -> Tensor(out)
  args : (Tensor x, Tensor out_grad, double negative_slope)
  output : Tensor(x_grad)
  formula : out_grad if x > 0 else out_grad * negative_slope
  npu : formula

- backward_op : elu_grad
  forward : elu (Tensor x, double alpha) -> Tensor(out)
  args : (Tensor x, Tensor out_grad, double alpha)
  output : Tensor(x_grad)
  formula : out_grad if x > 0 else out_grad * alpha * exp_of_nonpositive(0 if x > 0 else x)
  npu : formula

- backward_op : gelu_grad
  forward : gelu (Tensor x, bool approximate) -> Tensor(out)
  args : (Tensor x, Tensor out_grad, bool approximate)
  output : Tensor(x_grad)
  formula : |
    linear = sqrt(8 / pi)
    cubic = 0.044715 * linear
    gate = sigmoid(x * fma(x * x, cubic, linear))
    approximation = fma(x * (gate * (1 - gate)), fma(x * x, 3 * cubic, linear), gate)
    density = 1 / sqrt(2 * pi) * exp_of_nonpositive(x * x * -0.5)
    out_grad * (approximation if approximate else fma(x, density, normal_cdf(x)))
  npu : 'GeluBackwardV2(out_grad, x, approximate ? "tanh" : "none", x_grad)'

- backward_op : sigmoid_grad
  forward : sigmoid (Tensor x) -> Tensor(out)
  args : (Tensor out, Tensor out_grad)
  output : Tensor(x_grad)
  formula : out_grad * (out * (1 - out))
  npu : SigmoidBackward(out_grad, out, x_grad)
  inplace : (out_grad -> x_grad)

- backward_op : log_sigmoid_grad
  forward : log_sigmoid (Tensor x) -> Tensor(out)
  args : (Tensor x, Tensor out_grad)
  output : Tensor(x_grad)
  formula : out_grad * sigmoid(-x)
  npu : formula

- backward_op : silu_grad
  forward : silu (Tensor x) -> Tensor(out)
  args : (Tensor x, Tensor out_grad)
  output : Tensor(x_grad)
  formula : |
    gate = sigmoid(x)
    out_grad * gate * fma(x, 1 - gate, 1)
  npu : kernel

- backward_op : mish_grad
  forward : mish (Tensor x) -> Tensor(out)
  args : (Tensor x, Tensor out_grad)
  output : Tensor(x_grad)
  formula : |
    grown = exp(minimum(x, 20))
    numerator = grown * (grown + 2)
    gate = numerator / (numerator + 2)
    out_grad * fma(x * sigmoid(x), 1 - gate * gate, gate)
  npu : formula

- backward_op : softplus_grad
  forward : softplus (Tensor x, double beta, double threshold) -> Tensor(out)
  args : (Tensor x, Tensor out_grad, double beta, double threshold)
  output : Tensor(x_grad)
  formula : out_grad if x * beta > threshold else out_grad * sigmoid(x * beta)
  npu : formula

- backward_op : hardtanh_grad
  forward : hardtanh (Tensor x, double min, double max) -> Tensor(out)
  args : (Tensor x, Tensor out_grad, double min, double max)
  output : Tensor(x_grad)
  formula : 0 if x <= min or x >= max else out_grad
  npu : formula

- backward_op : hardsigmoid_grad
  forward : hardsigmoid (Tensor x, double slope, double offset) -> Tensor(out)
  args : (Tensor out, Tensor out_grad, double slope, double offset)
  output : Tensor(x_grad)
  formula : out_grad * slope if 0 < out < 1 else 0
  npu : formula

- backward_op : hardswish_grad
  forward : hardswish (Tensor x) -> Tensor(out)
  args : (Tensor x, Tensor out_grad)
  output : Tensor(x_grad)
  formula : 0 if x <= -3 else out_grad if x >= 3 else out_grad * (x / 3 + 0.5)
  npu : formula
