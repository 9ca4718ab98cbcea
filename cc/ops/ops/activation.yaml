- op : relu
  description : The rectifier max(x, 0).
  args : (Tensor x)
  output : Tensor(out)
  dtypes : [floating, integer]
  infer_meta :
    func : NumericUnaryInferMeta
  formula : maximum(x, 0)
  npu :
    func : Relu(x, out)
    dtypes : [floats, int32, int64]
  inplace : (x -> out)
  backward : relu_grad
  python : [nn.functional]

- op : relu6
  description : The rectifier with a ceiling, min(max(x, 0), 6).
  args : (Tensor x)
  output : Tensor(out)
  dtypes : [any]
  formula : minimum(maximum(x, 0), 6)
  npu : formula
  backward : relu6_grad
  python : [nn.functional]

- op : leaky_relu
  description : x where it is positive, and negative_slope * x elsewhere.
  args : (Tensor x, double negative_slope = 0.01)
  output : Tensor(out)
  dtypes : [any]
  formula : x if x > 0 else x * negative_slope
  npu : formula
  inplace : (x -> out)
  backward : leaky_relu_grad
  python : [nn.functional]

- op : elu
  description : x where it is positive, and alpha * (exp(x) - 1) elsewhere.
  args : (Tensor x, double alpha = 1.0)
  output : Tensor(out)
  dtypes : [any]
  formula : x if x > 0 else alpha * expm1(x)
  npu : formula
  inplace : (x -> out)
  backward : elu_grad
  python : [nn.functional]

- op : gelu
  description : >-
    x times the standard normal distribution function of x, or the usual tanh approximation of it.
  args : (Tensor x, bool approximate = false)
  output : Tensor(out)
  dtypes : [any]
  formula : |
    linear = sqrt(8 / pi)
    gate = sigmoid(x * fma(x * x, 0.044715 * linear, linear))
    x * (gate if approximate else normal_cdf(x))
  npu : 'GeluV2(x, approximate ? 1 : 0, out)'
  backward : gelu_grad
  python_overloads : [gelu_by_word]
  python : [nn.functional]

- op : sigmoid
  description : The logistic function 1 / (1 + exp(-x)).
  args : (Tensor x)
  output : Tensor(out)
  dtypes : [any]
  simd : vector_sigmoid
  npu : Sigmoid(x, out)
  inplace : (x -> out)
  backward : sigmoid_grad
  python : [oarlock, Tensor, nn.functional]
  python_args : (x | input)

- op : log_sigmoid
  description : log(sigmoid(x)), which stays finite for large negative x.
  args : (Tensor x)
  output : Tensor(out)
  dtypes : [any]
  formula : minimum(x, 0) - log1p(exp_of_nonpositive(-abs(x)))
  npu : formula
  backward : log_sigmoid_grad
  python : [nn.functional]
  python_names : [log_sigmoid, logsigmoid]
  python_args : (x | input, name)

- op : silu
  description : x * sigmoid(x), also known as swish.
  args : (Tensor x)
  output : Tensor(out)
  dtypes : [any]
  formula : x * sigmoid(x)
  npu : Silu(x, out)
  inplace : (x -> out)
  backward : silu_grad

- op : mish
  description : x * tanh(softplus(x)).
  args : (Tensor x)
  output : Tensor(out)
  dtypes : [any]
  formula : |
    # tanh(log(1 + grown)) is numerator / (numerator + 2).
    grown = exp(minimum(x, 20))
    numerator = grown * (grown + 2)
    x * (numerator / (numerator + 2))
  npu : formula
  backward : mish_grad
  python : [nn.functional]

- op : softplus
  description : log(1 + exp(beta * x)) / beta, or x itself where beta * x exceeds threshold.
  args : (Tensor x, double beta = 1.0, double threshold = 20.0)
  output : Tensor(out)
  amp : float32
  dtypes : [any]
  formula : |
    scaled = x * beta
    smooth = maximum(scaled, 0) + log1p(exp_of_nonpositive(-abs(scaled)))
    x if scaled > threshold else smooth / beta
  npu : formula
  backward : softplus_grad
  python : [nn.functional]

- op : hardtanh
  description : x limited to the range from min to max, with no gradient at either end.
  args : (Tensor x, double min = -1.0, double max = 1.0)
  output : Tensor(out)
  dtypes : [any]
  formula : minimum(maximum(x, min), max)
  npu : formula
  inplace : (x -> out)
  backward : hardtanh_grad
  python : [nn.functional]

- op : hardsigmoid
  description : slope * x + offset, limited to the range from 0 to 1.
  args : (Tensor x, double slope = 0.16666666666666666, double offset = 0.5)
  output : Tensor(out)
  dtypes : [any]
  formula : minimum(maximum(x * slope + offset, 0), 1)
  npu : formula
  backward : hardsigmoid_grad
  python : [nn.functional]

- op : hardswish
  description : x * relu6(x + 3) / 6.
  args : (Tensor x)
  output : Tensor(out)
  dtypes : [any]
  formula : x * (relu6(x + 3) / 6)
  npu : formula
  backward : hardswish_grad
  python : [nn.functional]
