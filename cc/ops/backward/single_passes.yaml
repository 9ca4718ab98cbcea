# The gradients of ops/single_passes.yaml.

- backward_op : replace_nonfinite_grad
  forward : replace_nonfinite (Tensor x, Scalar for_nan, Scalar for_posinf, Scalar for_neginf) -> Tensor(out)
  args : (Tensor x, Tensor out_grad)
  output : Tensor(x_grad)
  formula : out_grad if abs(x) < inf else 0
  npu : formula

- backward_op : with_sign_grad
  forward : with_sign (Tensor x, Tensor y) -> Tensor(out)
  args : (Tensor x, Tensor y, Tensor out_grad)
  output : Tensor(x_grad), Tensor(y_grad)
  formula : |
    slope = out_grad if x > 0 else (-out_grad if x < 0 else 0)
    x_grad = -slope if y < 0 or 1 / y < 0 else slope
    y_grad = 0
  npu : formula

- backward_op : plus_multiple_grad
  forward : plus_multiple (Tensor x, Tensor y, Scalar factor) -> Tensor(out)
  args : (Tensor x, Tensor y, Tensor out_grad, Scalar factor)
  output : Tensor(x_grad), Tensor(y_grad)
  formula : |
    x_grad = out_grad
    y_grad = out_grad * factor
  npu : formula

- backward_op : rectify_grad
  forward : rectify (Tensor x, Tensor slope) -> Tensor(out)
  args : (Tensor x, Tensor slope, Tensor out_grad)
  output : Tensor(x_grad), Tensor(slope_grad)
  formula : |
    x_grad = out_grad if x > 0 else out_grad * slope
    slope_grad = out_grad * (0 if x > 0 else x)
  npu : formula

- backward_op : first_larger_grad
  forward : first_larger (Tensor x, Tensor y) -> Tensor(out)
  args : (Tensor x, Tensor y, Tensor out_grad)
  output : Tensor(x_grad), Tensor(y_grad)
  formula : |
    x_grad = out_grad if x >= y or x != x else 0
    y_grad = 0 if x >= y or x != x else out_grad
  npu : formula

- backward_op : gated_grad
  forward : gated (Tensor x, Tensor gate) -> Tensor(out)
  args : (Tensor x, Tensor gate, Tensor out_grad)
  output : Tensor(x_grad), Tensor(gate_grad)
  formula : |
    share = sigmoid(gate)
    x_grad = out_grad * share
    gate_grad = out_grad * x * (share * (1 - share))
  npu : formula

- backward_op : truncated_quotient_grad
  forward : truncated_quotient (Tensor x, Tensor y) -> Tensor(out)
  args : (Tensor x, Tensor y, Tensor out_grad)
  output : Tensor(x_grad), Tensor(y_grad)
  formula : |
    x_grad = 0
    y_grad = 0
  npu : formula

- backward_op : margin_excess_grad
  forward : margin_excess (Tensor x, Tensor y, Tensor skipped) -> Tensor(out)
  args : (Tensor x, Tensor y, Tensor out, Tensor out_grad)
  output : Tensor(x_grad), Tensor(y_grad)
  formula : |
    x_grad = 0 if out <= 0 else out_grad
    y_grad = 0 if out <= 0 else -out_grad
  npu : formula

- backward_op : huber_grad
  forward : huber (Tensor x, Tensor y, double delta, double factor) -> Tensor(out)
  args : (Tensor x, Tensor y, Tensor out_grad, double delta, double factor)
  output : Tensor(x_grad), Tensor(y_grad)
  formula : |
    slope = delta if x - y > delta else (-delta if x - y < -delta else x - y)
    x_grad = out_grad * factor * slope
    y_grad = -out_grad * factor * slope
  npu : formula

- backward_op : logistic_loss_grad
  forward : logistic_loss (Tensor logit, Tensor label, Tensor pos_weight) -> Tensor(out)
  args : (Tensor logit, Tensor label, Tensor pos_weight, Tensor out_grad)
  output : Tensor(logit_grad), Tensor(label_grad), Tensor(pos_weight_grad)
  formula : |
    negative = 0 if label == 1 and logit == inf else log_sigmoid(-logit)
    positive = 0 if label * pos_weight == 0 and logit == -inf else log_sigmoid(logit)
    logit_grad = out_grad * ((1 - label) * sigmoid(logit) - label * pos_weight * sigmoid(-logit))
    label_grad = out_grad * (negative - pos_weight * positive)
    pos_weight_grad = -out_grad * label * positive
  npu : formula

- backward_op : fractional_part_grad
  forward : fractional_part (Tensor x) -> Tensor(out)
  args : (Tensor out_grad)
  output : Tensor(x_grad)
  invoke : assign(out_grad)
