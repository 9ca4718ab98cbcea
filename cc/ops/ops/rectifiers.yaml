# Rarer activations. cc/composite/rectifiers.cc computes those with no formula.

- op : selu
  args : (Tensor x, double scale=1.0507009873554805, double alpha=1.6732632423543772)
  output : Tensor(out)
  description : >-
    `scale * elu(x, alpha)`. The defaults keep a mean of 0 and a variance of 1.
  python : [nn.functional]
  python_args : (x, scale, alpha, name)
  dtypes : [floating]
  formula : scale * (x if x > 0 else alpha * expm1(x))
  npu : formula
  backward : selu_grad
  qualified : true

- op : celu
  args : (Tensor x, double alpha=1.0)
  output : Tensor(out)
  description : >-
    x where it is positive, and alpha * (exp(x / alpha) - 1) elsewhere.
  python : [nn.functional]
  python_args : (x, alpha, name)
  dtypes : [floating]
  formula : x if x > 0 else alpha * expm1(x / alpha)
  npu : formula
  backward : celu_grad
  infer_meta :
    func : CeluInferMeta
  qualified : true

- op : softsign
  args : (Tensor x)
  output : Tensor(out)
  description : >-
    x / (1 + abs(x)).
  python : [nn.functional]
  python_args : (x, name)
  dtypes : [floating]
  formula : x / (1 + abs(x))
  npu : formula
  backward : softsign_grad
  qualified : true

- op : softshrink
  args : (Tensor x, double threshold=0.5)
  output : Tensor(out)
  description : >-
    Moves each element towards zero by `threshold`, and stops at zero.
  python : [nn.functional]
  python_args : (x | input, threshold | lambd, name)
  dtypes : [floating]
  formula : 0 if abs(x) <= threshold else (x - threshold if x > 0 else x + threshold)
  npu : formula
  backward : softshrink_grad
  infer_meta :
    func : SoftshrinkInferMeta
  qualified : true

- op : hardshrink
  args : (Tensor x, double threshold=0.5)
  output : Tensor(out)
  description : >-
    0 where abs(x) is at most `threshold`, and x elsewhere.
  python : [nn.functional]
  python_args : (x | input, threshold | lambd, name)
  dtypes : [floating]
  formula : 0 if abs(x) <= threshold else x
  npu : formula
  backward : hardshrink_grad
  qualified : true

- op : tanhshrink
  args : (Tensor x)
  output : Tensor(out)
  amp : float32
  description : >-
    x - tanh(x).
  python : [nn.functional]
  python_args : (x, name)
  dtypes : [floating]
  formula : x - tanh(x)
  npu : formula
  backward : tanhshrink_grad
  qualified : true

- op : thresholded_relu
  args : (Tensor x, double threshold=1.0, double value=0.0)
  output : Tensor(out)
  description : >-
    `value` where x is at most `threshold`, and x elsewhere.
  python : [nn.functional]
  python_args : (x, threshold, value, name)
  dtypes : [floating]
  formula : value if x <= threshold else x
  npu : formula
  backward : thresholded_relu_grad
  inplace : (x -> out)
  qualified : true

- op : swish
  args : (Tensor x)
  output : Tensor(out)
  description : >-
    The same as `silu`.
  python : [nn.functional]
  python_args : (x, name)
  invoke : silu(x)
  qualified : true

- op : prelu
  args : (Tensor x, Tensor weight, str data_format="NCHW")
  output : Tensor(out)
  description : >-
    `leaky_relu` with the slope `weight`, which has one element, or one for each channel.
  python : [nn.functional]
  python_args : (x, weight, data_format, name)
  dtypes : [floating]
  composite : prelu

- op : glu
  args : (Tensor x, int axis=-1)
  output : Tensor(out)
  description : >-
    The first half of `x` along `axis`, times the sigmoid of the second.
  python : [nn.functional]
  python_args : (x | input, axis | dim, name)
  dtypes : [floating]
  composite : glu

- op : maxout
  args : (Tensor x, int groups, int axis=1)
  output : Tensor(out)
  description : >-
    The largest of each run of `groups` elements along `axis`. The first of a tie gets the gradient.
  python : [nn.functional]
  python_args : (x, groups, axis, name)
  dtypes : [floating]
  composite : maxout

- op : gelu_by_word
  args : (Tensor x, str approximate)
  output : Tensor(out)
  description : >-
    `gelu`, where `approximate` is "tanh" or "none".
  python_args : (x | input, approximate, name)
  composite : gelu_by_word
