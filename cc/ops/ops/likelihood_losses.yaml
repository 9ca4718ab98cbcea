# Losses of predicted distributions, and labels. cc/composite/likelihood_losses.cc computes them.

- op : square_error_cost
  args : (Tensor input, Tensor label)
  output : Tensor(out)
  amp : float32
  description : >-
    `mse_loss` with no reduction.
  python : [nn.functional]
  python_args : (input, label)
  dtypes : [floating]
  composite : square_error_cost

- op : log_loss
  args : (Tensor input, Tensor label, Scalar epsilon=1e-4)
  output : Tensor(out)
  amp : float32
  description : >-
    `-label * log(input + epsilon) - (1 - label) * log(1 - input + epsilon)`.
  python : [nn.functional]
  python_args : (input, label, epsilon, name)
  dtypes : [floating]
  composite : log_loss

- op : poisson_nll_loss
  args : (Tensor input, Tensor label, bool log_input=true, bool full=false, Scalar epsilon=1e-8, str
      reduction="mean")
  output : Tensor(out)
  amp : float32
  description : >-
    The negative log likelihood of the counts `label`, given the rate `input` or its logarithm.
    `full` adds Stirling's approximation of `log(label!)`.
  python : [nn.functional]
  python_args : (input, label, log_input, full, epsilon, reduction, name)
  dtypes : [floating]
  composite : poisson_nll_loss

- op : gaussian_nll_loss
  args : (Tensor input, Tensor label, Tensor variance, bool full=false, Scalar epsilon=1e-6, str
      reduction="mean")
  output : Tensor(out)
  amp : float32
  description : >-
    The negative log likelihood of `label`, given the mean `input`. `variance` may lack the last
    axis. It counts as at least `epsilon`, and gives NaN if negative. `full` adds the constant term.
  python : [nn.functional]
  python_args : (input, label, variance, full, epsilon, reduction, name)
  dtypes : [floating]
  composite : gaussian_nll_loss

- op : sigmoid_focal_loss
  args : (Tensor logit, Tensor label, Tensor normalizer, Scalar alpha=0.25, Scalar gamma=2.0, str
      reduction="sum")
  output : Tensor(out)
  amp : float32
  description : >-
    `binary_cross_entropy_with_logits`, times the chance of the wrong class to the power `gamma`,
    over `normalizer`. Positives weigh `alpha`, and negatives `1 - alpha`.
  python : [nn.functional]
  python_args : (logit, label, normalizer, alpha, gamma, reduction, name)
  dtypes : [floating]
  optional : normalizer
  composite : sigmoid_focal_loss

- op : dice_loss
  args : (Tensor input, Tensor label, Scalar epsilon=1e-5)
  output : Tensor(out)
  amp : float32
  description : >-
    One minus the Dice coefficient of the probabilities `input` [N, ..., C] and the class indices
    `label` [N, ..., 1], averaged over the batch.
  python : [nn.functional]
  python_args : (input, label, epsilon, name)
  dtypes : [floating]
  composite : dice_loss

- op : label_smooth
  args : (Tensor label, Tensor prior_dist, Scalar epsilon=0.1)
  output : Tensor(out)
  description : >-
    `(1 - epsilon) * label + epsilon * prior_dist`. The prior is over the last axis, and is uniform
    by default.
  python : [nn.functional]
  python_args : (label, prior_dist, epsilon, name)
  dtypes : [floating]
  optional : prior_dist
  composite : label_smooth

- op : sequence_mask
  args : (Tensor x, Scalar maxlen=-1, DataType dtype=DataType::INT64)
  output : Tensor(out)
  description : >-
    Adds a last axis of size `maxlen` that starts with as many ones as `x` says, and ends with
    zeros. By default it fits the longest.
  python : [nn.functional]
  python_args : (x, maxlen, dtype, name)
  dtypes : {x : [integer]}
  composite : sequence_mask
