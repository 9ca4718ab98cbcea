# Activations that draw random numbers. cc/composite/noise.cc computes them.

- op : alpha_dropout
  args : (Tensor x, Scalar p=0.5, bool training=true)
  output : Tensor(out)
  description : >-
    Dropout for `selu`: when `training`, sets each element to its lower limit with probability `p`,
    and then restores a mean of 0 and a variance of 1.
  python : [nn.functional]
  python_args : (x, p, training, name)
  random : true
  view : (x -> out)
  dtypes : [floating]
  composite : alpha_dropout

- op : feature_alpha_dropout
  args : (Tensor x, Scalar p=0.5, bool training=true)
  output : Tensor(out)
  description : >-
    `alpha_dropout` of whole channels of [N, C, ...].
  python : [nn.functional]
  python_args : (x, p, training, name)
  random : true
  view : (x -> out)
  dtypes : [floating]
  composite : feature_alpha_dropout

- op : rrelu
  args : (Tensor x, Scalar lower=0.125, Scalar upper=0.3333333333333333, bool training=true)
  output : Tensor(out)
  description : >-
    `leaky_relu` with a slope for each element, drawn between `lower` and `upper`. Unless
    `training`, it is their mean.
  python : [nn.functional]
  python_args : (x, lower, upper, training, name)
  random : true
  dtypes : [floating]
  composite : rrelu

- op : gumbel_softmax
  args : (Tensor x, Scalar temperature=1.0, bool hard=false, int axis=-1)
  output : Tensor(out)
  description : >-
    The softmax of `(x + g) / temperature`, where g is Gumbel noise, so that the largest element is
    a sample from `softmax(x)`. With `hard` the result is one-hot, and keeps the gradient of the
    soft one.
  python : [nn.functional]
  python_args : (x, temperature, hard, axis, name)
  random : true
  dtypes : [floating]
  amp : float32
  composite : gumbel_softmax
