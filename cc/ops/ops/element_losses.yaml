# Losses of single elements. cc/composite/element_losses.cc computes them.

- op : mse_loss
  args : (Tensor input, Tensor label, str reduction="mean")
  output : Tensor(out)
  amp : float32
  description : The squared error. `reduction` is "mean", "sum" or "none", as for every loss.
  python : [nn.functional]
  python_args : (input, label, reduction, name)
  composite : mse_loss
  promote : [input, label]
  numbers : arithmetic

- op : l1_loss
  args : (Tensor input, Tensor label, str reduction="mean")
  output : Tensor(out)
  amp : float32
  description : The absolute error.
  python : [nn.functional]
  python_args : (input, label, reduction, name)
  composite : l1_loss
  promote : [input, label]
  numbers : arithmetic

- op : smooth_l1_loss
  args : (Tensor input, Tensor label, str reduction="mean", Scalar delta=1.0, bool
      is_huber=true)
  output : Tensor(out)
  amp : float32
  description : >-
    The Huber loss: half the squared error up to `delta`, and of slope `delta` beyond. Without
    `is_huber` it is divided by `delta`, which is PyTorch's loss of this name.
  python : [nn.functional]
  python_args : (input, label, reduction, delta, name, *, is_huber)
  composite : smooth_l1_loss
  promote : [input, label]
  numbers : arithmetic

- op : binary_cross_entropy
  args : (Tensor input, Tensor label, Tensor weight, str reduction="mean")
  output : Tensor(out)
  amp : float32
  description : The cross entropy of probabilities, with logarithms limited to -100.
  python : [nn.functional]
  python_args : (input, label, weight, reduction, name)
  composite : binary_cross_entropy
  optional : weight
  promote : [input, weight]
  numbers : arithmetic

- op : binary_cross_entropy_with_logits
  args : (Tensor logit, Tensor label, Tensor weight, str reduction="mean", Tensor pos_weight)
  output : Tensor(out)
  amp : float32
  description : >-
    `binary_cross_entropy` of `sigmoid(logit)`, exact for large and infinite logits. `pos_weight`
    multiplies the term of the positive class.
  python : [nn.functional]
  python_args : (logit, label, weight, reduction, pos_weight, name)
  composite : binary_cross_entropy_with_logits
  optional : weight, pos_weight
  promote : [logit, weight, pos_weight]
  numbers : arithmetic

- op : kl_div
  args : (Tensor input, Tensor label, str reduction="mean", bool log_target=false)
  output : Tensor(out)
  amp : float32
  description : >-
    `label * (log(label) - input)` for log probabilities `input`; 0 where `label` is 0. With
    `log_target`, `label` holds logarithms too. The reduction "batchmean" divides the sum by the
    size of the first axis.
  python : [nn.functional]
  python_args : (input, label, reduction, log_target, name)
  composite : kl_div
  promote : [input, label]
  numbers : arithmetic
