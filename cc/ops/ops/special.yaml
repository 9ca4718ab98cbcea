# Inverse hyperbolic functions, and others whose plain formulas overflow or cancel.

- op : asinh
  args : (Tensor x)
  output : Tensor(out)
  description : >-
    The inverse hyperbolic sine of each element.
  python : [oarlock, Tensor]
  python_args : (x | input, name)
  dtypes : [any]
  inplace : (x -> out)
  formula : |
    a = abs(x)
    size = log(a) + ln2 if a > 1e8 else log1p(a + a * a / (1 + sqrt(1 + a * a)))
    size if x > 0 else -size if x < 0 else x
  npu : formula
  qualified : true
  backward : asinh_grad

- op : acosh
  args : (Tensor x)
  output : Tensor(out)
  description : >-
    The inverse hyperbolic cosine of each element.
  python : [oarlock, Tensor]
  python_args : (x | input, name)
  dtypes : [any]
  inplace : (x -> out)
  formula : log(x) + ln2 if x > 1e8 else log1p(x - 1 + sqrt(x - 1) * sqrt(x + 1))
  npu : formula
  qualified : true
  backward : acosh_grad

- op : atanh
  args : (Tensor x)
  output : Tensor(out)
  amp : float32
  description : >-
    The inverse hyperbolic tangent of each element.
  python : [oarlock, Tensor]
  python_args : (x | input, name)
  dtypes : [any]
  inplace : (x -> out)
  formula : |
    size = 0.5 * log1p(2 * abs(x) / (1 - abs(x)))
    size if x > 0 else -size if x < 0 else x
  npu : formula
  qualified : true
  backward : atanh_grad

- op : logaddexp
  args : (Tensor x, Tensor y)
  output : Tensor(out)
  description : >-
    log(exp(x) + exp(y)), without overflow.
  python : [oarlock, Tensor]
  python_args : (x | input, y | other, name)
  dtypes : [any]
  promote : [x, y]
  numbers : division
  formula : x + ln2 if x == y else maximum(x, y) + log1p(exp(-abs(x - y)))
  npu : formula
  qualified : true
  backward : logaddexp_grad

- op : hypot
  args : (Tensor x, Tensor y)
  output : Tensor(out)
  description : >-
    sqrt(x ** 2 + y ** 2), without overflow.
  python : [oarlock, Tensor]
  python_args : (x | input, y | other, name)
  dtypes : [any]
  promote : [x, y]
  numbers : division
  inplace : (x -> out)
  formula : |
    larger = maximum(abs(x), abs(y))
    ratio = minimum(abs(x), abs(y)) / (1 if larger == 0 else larger)
    inf if abs(x) == inf or abs(y) == inf else larger * sqrt(1 + ratio * ratio)
  npu : formula
  qualified : true
  backward : hypot_grad
