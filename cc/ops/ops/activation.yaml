- op : relu
  description : The rectifier max(x, 0).
  args : (Tensor x)
  output : Tensor(out)
  infer_meta :
    func : NumericUnaryInferMeta
  kernel :
    func : relu
  inplace : (x -> out)
  backward : relu_grad
  python : [nn.functional]

- op : relu6
  description : The rectifier with a ceiling, min(max(x, 0), 6).
  args : (Tensor x)
  output : Tensor(out)
  infer_meta :
    func : FloatUnaryInferMeta
  kernel :
    func : relu6
  backward : relu6_grad
  python : [nn.functional]

- op : leaky_relu
  description : x where it is positive, and negative_slope * x elsewhere.
  args : (Tensor x, double negative_slope = 0.01)
  output : Tensor(out)
  infer_meta :
    func : FloatUnaryInferMeta
    param : [x]
  kernel :
    func : leaky_relu
  inplace : (x -> out)
  backward : leaky_relu_grad
  python : [nn.functional]

- op : elu
  description : x where it is positive, and alpha * (exp(x) - 1) elsewhere.
  args : (Tensor x, double alpha = 1.0)
  output : Tensor(out)
  infer_meta :
    func : FloatUnaryInferMeta
    param : [x]
  kernel :
    func : elu
  inplace : (x -> out)
  backward : elu_grad
  python : [nn.functional]

- op : gelu
  description : >-
    x times the standard normal distribution function of x, or the usual tanh approximation of it.
  args : (Tensor x, bool approximate = false)
  output : Tensor(out)
  infer_meta :
    func : FloatUnaryInferMeta
    param : [x]
  kernel :
    func : gelu
  backward : gelu_grad
  python : [nn.functional]

- op : sigmoid
  description : The logistic function 1 / (1 + exp(-x)).
  args : (Tensor x)
  output : Tensor(out)
  infer_meta :
    func : FloatUnaryInferMeta
  kernel :
    func : sigmoid
  inplace : (x -> out)
  backward : sigmoid_grad
  python : [oarlock, Tensor, nn.functional]

- op : log_sigmoid
  description : log(sigmoid(x)), which stays finite for large negative x.
  args : (Tensor x)
  output : Tensor(out)
  infer_meta :
    func : FloatUnaryInferMeta
  kernel :
    func : log_sigmoid
  backward : log_sigmoid_grad
  python : [nn.functional]

- op : silu
  description : x * sigmoid(x), also known as swish.
  args : (Tensor x)
  output : Tensor(out)
  infer_meta :
    func : FloatUnaryInferMeta
  kernel :
    func : silu
  backward : silu_grad
  python : [nn.functional]

- op : mish
  description : x * tanh(softplus(x)).
  args : (Tensor x)
  output : Tensor(out)
  infer_meta :
    func : FloatUnaryInferMeta
  kernel :
    func : mish
  backward : mish_grad
  python : [nn.functional]

- op : softplus
  description : log(1 + exp(beta * x)) / beta, or x itself where beta * x exceeds threshold.
  args : (Tensor x, double beta = 1.0, double threshold = 20.0)
  output : Tensor(out)
  infer_meta :
    func : FloatUnaryInferMeta
    param : [x]
  kernel :
    func : softplus
  backward : softplus_grad
  python : [nn.functional]

- op : hardtanh
  description : x limited to the range from min to max, with no gradient at either end.
  args : (Tensor x, double min = -1.0, double max = 1.0)
  output : Tensor(out)
  infer_meta :
    func : FloatUnaryInferMeta
    param : [x]
  kernel :
    func : hardtanh
  backward : hardtanh_grad
  python : [nn.functional]

- op : hardsigmoid
  description : slope * x + offset, limited to the range from 0 to 1.
  args : (Tensor x, double slope = 0.16666666666666666, double offset = 0.5)
  output : Tensor(out)
  infer_meta :
    func : FloatUnaryInferMeta
    param : [x]
  kernel :
    func : hardsigmoid
  backward : hardsigmoid_grad
  python : [nn.functional]

- op : hardswish
  description : x * relu6(x + 3) / 6.
  args : (Tensor x)
  output : Tensor(out)
  infer_meta :
    func : FloatUnaryInferMeta
  kernel :
    func : hardswish
  backward : hardswish_grad
  python : [nn.functional]
