# The element-wise cores of composites, which would otherwise take several passes over memory.

- op : replace_nonfinite
  args : (Tensor x, Scalar for_nan, Scalar for_posinf, Scalar for_neginf)
  output : Tensor(out)
  description : >-
    `nan_to_num` of floats, with all three values given.
  dtypes : [floating]
  formula : for_nan if x != x else (for_posinf if x == inf else (for_neginf if x == -inf else x))
  npu : formula
  backward : replace_nonfinite_grad
  qualified : true

- op : with_sign
  args : (Tensor x, Tensor y)
  output : Tensor(out)
  description : >-
    `copysign` of floats.
  dtypes : [floating]
  formula : -abs(x) if y < 0 or 1 / y < 0 else abs(x)
  npu : formula
  backward : with_sign_grad
  qualified : true

- op : plus_multiple
  args : (Tensor x, Tensor y, Scalar factor)
  output : Tensor(out)
  description : >-
    `x + y * factor`.
  dtypes : [floating]
  formula : x + y * factor
  npu : formula
  backward : plus_multiple_grad
  qualified : true

- op : rectify
  args : (Tensor x, Tensor slope)
  output : Tensor(out)
  description : >-
    x where it is positive, and `x * slope` elsewhere.
  dtypes : [floating]
  formula : x if x > 0 else x * slope
  npu : formula
  backward : rectify_grad
  qualified : true

- op : first_larger
  args : (Tensor x, Tensor y)
  output : Tensor(out)
  description : >-
    `maximum`, but x gets all of the gradient of a tie.
  dtypes : [floating]
  formula : x if x >= y or x != x else y
  npu : formula
  backward : first_larger_grad
  qualified : true

- op : gated
  args : (Tensor x, Tensor gate)
  output : Tensor(out)
  description : >-
    `x * sigmoid(gate)`.
  dtypes : [floating]
  formula : x * sigmoid(gate)
  npu : formula
  backward : gated_grad
  qualified : true

- op : truncated_quotient
  args : (Tensor x, Tensor y)
  output : Tensor(out)
  description : >-
    `trunc(x / y)` of floats.
  dtypes : [floating]
  formula : trunc(x / y)
  npu : formula
  backward : truncated_quotient_grad
  qualified : true

- op : margin_excess
  args : (Tensor x, Tensor y, Tensor skipped)
  output : Tensor(out)
  description : >-
    `relu(x - y + 1)`, or 0 where `skipped` is not 0.
  dtypes : [floating]
  formula : 0 if skipped != 0 else maximum(x - y + 1, 0)
  npu : formula
  backward : margin_excess_grad
  qualified : true

- op : huber
  args : (Tensor x, Tensor y, double delta, double factor)
  output : Tensor(out)
  description : >-
    The Huber loss of each element, times `factor`.
  dtypes : [floating]
  formula : |
    slope = minimum(maximum(x - y, -delta), delta)
    slope * (x - y - slope * 0.5) * factor
  npu : formula
  backward : huber_grad
  qualified : true

- op : logistic_loss
  args : (Tensor logit, Tensor label, Tensor pos_weight)
  output : Tensor(out)
  description : >-
    `binary_cross_entropy_with_logits` of each element.
  dtypes : [floating]
  formula : |
    # What log_sigmoid(logit) and log_sigmoid(-logit) share.
    shared = log1p(exp_of_nonpositive(-abs(logit)))
    # A class that has no share in the label adds nothing, even if the logit rules it out.
    negative = 0 if label == 1 and logit == inf else minimum(-logit, 0) - shared
    positive = 0 if label * pos_weight == 0 and logit == -inf else minimum(logit, 0) - shared
    (label - 1) * negative - label * pos_weight * positive
  npu : formula
  backward : logistic_loss_grad
  qualified : true

- op : fractional_part
  args : (Tensor x)
  output : Tensor(out)
  description : >-
    `frac` of floats.
  dtypes : [floating]
  formula : x - trunc(x)
  npu : formula
  backward : fractional_part_grad
  qualified : true
