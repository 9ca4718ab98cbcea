# Bessel functions, relatives of the gamma function, and the inverse of erf. The kernels are in
# cc/kernels/cpu/forward/transcendental.cc, and work in float64.

- op : erfinv
  args : (Tensor x)
  output : Tensor(out)
  description : >-
    The inverse of `erf`.
  python : [oarlock, Tensor]
  python_args : (x | input, name)
  dtypes : [any]
  infer_meta :
    func : FloatUnaryInferMeta
  kernel :
    func : erfinv
  inplace : (x -> out)
  qualified : true
  backward : erfinv_grad
  amp : float32

- op : bessel_i
  args : (Tensor x, int order, bool scaled)
  output : Tensor(out)
  description : >-
    The modified Bessel function of the first kind, of an order from 0 to 8. If `scaled`, it is
    divided by `exp(abs(x))`.
  dtypes : [any]
  infer_meta :
    func : BesselInferMeta
    param : [x, order]
  kernel :
    func : bessel_i
  qualified : true
  backward : bessel_i_grad

- op : i0
  args : (Tensor x)
  output : Tensor(out)
  description : >-
    The modified Bessel function of the first kind and order 0.
  python : [oarlock, Tensor]
  python_args : (x | input, name)
  inplace : (x -> out)
  composite : i0
  amp : float32

- op : i0e
  args : (Tensor x)
  output : Tensor(out)
  description : >-
    `i0(x) / exp(abs(x))`, without overflow.
  python : [oarlock, Tensor]
  python_args : (x | input, name)
  invoke : bessel_i(x, 0, true)
  qualified : true
  amp : float32

- op : i1
  args : (Tensor x)
  output : Tensor(out)
  description : >-
    The modified Bessel function of the first kind and order 1.
  python : [oarlock, Tensor]
  python_args : (x | input, name)
  invoke : bessel_i(x, 1, false)
  qualified : true
  amp : float32

- op : i1e
  args : (Tensor x)
  output : Tensor(out)
  description : >-
    `i1(x) / exp(abs(x))`, without overflow.
  python : [oarlock, Tensor]
  python_args : (x | input, name)
  invoke : bessel_i(x, 1, true)
  qualified : true
  amp : float32

- op : digamma_derivative
  args : (Tensor x, int n)
  output : Tensor(out)
  description : >-
    `polygamma` for an `n` of at least 1.
  dtypes : [any]
  infer_meta :
    func : DigammaDerivativeInferMeta
  kernel :
    func : digamma_derivative
  qualified : true
  backward : digamma_derivative_grad

- op : polygamma
  args : (Tensor x, int n)
  output : Tensor(out)
  description : >-
    The `n`th derivative of `digamma`, for `n` from 0 to 170.
  python : [oarlock, Tensor]
  python_args : (x | input, n, name)
  inplace : (x -> out)
  composite : polygamma
  amp : float32

- op : multigammaln
  args : (Tensor x, int p)
  output : Tensor(out)
  description : >-
    The logarithm of the multivariate gamma function of dimension `p`.
  python : [oarlock, Tensor]
  python_args : (x | input, p, name)
  inplace : (x -> out)
  composite : multigammaln
  amp : float32

- op : incomplete_gamma
  args : (Tensor x, Tensor y, bool upper)
  output : Tensor(out)
  description : >-
    `gammainc`, or with `upper` `gammaincc`.
  dtypes : {x : [any], y : [any]}
  infer_meta :
    func : FloatBinaryInferMeta
    param : [x, y]
  kernel :
    func : incomplete_gamma
  qualified : true
  backward : incomplete_gamma_grad

- op : gammainc
  args : (Tensor x, Tensor y)
  output : Tensor(out)
  description : >-
    The regularized lower incomplete gamma function: the chance that a gamma variable of the shape
    `x` is below `y`. Neither may be negative, and only `y` has a gradient.
  python : [oarlock, Tensor]
  python_args : (x | input, y | other, name)
  promote : [x, y]
  numbers : division
  inplace : (x -> out)
  composite : gammainc
  amp : float32

- op : gammaincc
  args : (Tensor x, Tensor y)
  output : Tensor(out)
  description : >-
    `1 - gammainc(x, y)`, which stays accurate where it is small.
  python : [oarlock, Tensor]
  python_args : (x | input, y | other, name)
  promote : [x, y]
  numbers : division
  inplace : (x -> out)
  composite : gammaincc
  amp : float32
