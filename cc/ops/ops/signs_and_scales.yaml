# Element-wise choices and rescalings. cc/composite/signs_and_scales.cc computes them.

- op : deg2rad
  args : (Tensor x)
  output : Tensor(out)
  description : >-
    Degrees as radians.
  python : [oarlock, Tensor]
  python_args : (x | input, name)
  composite : deg2rad

- op : rad2deg
  args : (Tensor x)
  output : Tensor(out)
  description : >-
    Radians as degrees.
  python : [oarlock, Tensor]
  python_args : (x | input, name)
  composite : rad2deg

- op : frac
  args : (Tensor x)
  output : Tensor(out)
  description : >-
    What is left of each element after `trunc`.
  python : [oarlock, Tensor]
  python_args : (x | input, name)
  inplace : (x -> out)
  composite : frac

- op : stanh
  args : (Tensor x, Scalar scale_a=0.67, Scalar scale_b=1.7159)
  output : Tensor(out)
  description : >-
    `scale_b * tanh(scale_a * x)`.
  python : [oarlock, Tensor]
  python_args : (x, scale_a, scale_b, name)
  composite : stanh

- op : sinc
  args : (Tensor x)
  output : Tensor(out)
  description : >-
    sin(pi * x) / (pi * x), and 1 at 0.
  python : [oarlock, Tensor]
  python_args : (x | input, name)
  inplace : (x -> out)
  composite : sinc

- op : logit
  args : (Tensor x, Scalar[] eps={})
  output : Tensor(out)
  description : >-
    log(x / (1 - x)). With `eps`, `x` is first clipped to [eps, 1 - eps].
  python : [oarlock, Tensor]
  python_args : (x | input, eps, name)
  inplace : (x -> out)
  composite : logit

- op : isposinf
  args : (Tensor x)
  output : Tensor(out)
  description : >-
    Whether each element is positive infinity.
  python : [oarlock, Tensor]
  python_args : (x | input, name)
  composite : isposinf

- op : isneginf
  args : (Tensor x)
  output : Tensor(out)
  description : >-
    Whether each element is negative infinity.
  python : [oarlock, Tensor]
  python_args : (x | input, name)
  composite : isneginf

- op : signbit
  args : (Tensor x)
  output : Tensor(out)
  description : >-
    Whether each element is negative or -0.0. It is false for NaN.
  python : [oarlock, Tensor]
  python_args : (x | input, name)
  composite : signbit

- op : copysign
  args : (Tensor x, Tensor y)
  output : Tensor(out)
  description : >-
    The size of `x` with the sign of `y`, as `signbit` sees it.
  python : [oarlock, Tensor]
  python_args : (x | input, y | other, name)
  promote : [x, y]
  inplace : (x -> out)
  composite : copysign

- op : heaviside
  args : (Tensor x, Tensor y)
  output : Tensor(out)
  description : >-
    1 where `x` is positive, `y` where it is 0, and 0 elsewhere.
  python : [oarlock, Tensor]
  python_args : (x | input, y | values, name)
  promote : [x, y]
  composite : heaviside

- op : fmax
  args : (Tensor x, Tensor y)
  output : Tensor(out)
  description : >-
    The larger of each pair. Of a number and NaN, it is the number.
  python : [oarlock, Tensor]
  python_args : (x | input, y | other, name)
  promote : [x, y]
  composite : fmax

- op : fmin
  args : (Tensor x, Tensor y)
  output : Tensor(out)
  description : >-
    The smaller of each pair. Of a number and NaN, it is the number.
  python : [oarlock, Tensor]
  python_args : (x | input, y | other, name)
  promote : [x, y]
  composite : fmin

- op : ldexp
  args : (Tensor x, Tensor y)
  output : Tensor(out)
  description : >-
    `x * 2 ** y`.
  python : [oarlock, Tensor]
  python_args : (x | input, y | other, name)
  promote : [x, y]
  numbers : division
  inplace : (x -> out)
  composite : ldexp

- op : add_scaled
  args : (Tensor x, Tensor y, Scalar alpha=1)
  output : Tensor(out)
  description : >-
    `x + alpha * y`.
  python_args : (x | input, y | other, name, *, alpha, out)
  promote : [x, y]
  numbers : arithmetic
  inplace : (x -> out)
  composite : add_scaled

- op : subtract_scaled
  args : (Tensor x, Tensor y, Scalar alpha=1)
  output : Tensor(out)
  description : >-
    `x - alpha * y`.
  python : [oarlock, Tensor]
  python_names : [sub]
  python_args : (x | input, y | other, alpha)
  promote : [x, y]
  numbers : arithmetic
  inplace : (x -> out)
  composite : subtract_scaled

- op : divide_rounded
  args : (Tensor x, Tensor y, str rounding_mode="")
  output : Tensor(out)
  description : >-
    `x / y`. A `rounding_mode` of floor or trunc rounds it, and keeps integers as integers.
  python : [oarlock, Tensor]
  python_names : [div]
  python_args : (x | input, y | other, rounding_mode)
  promote : [x, y]
  numbers : arithmetic
  inplace : (x -> out)
  composite : divide_rounded

- op : increment_
  args : (Tensor x, Scalar value=1.0)
  output : Tensor(out)
  description : >-
    Adds `value` to the one element of `x`, in place.
  python : [oarlock, Tensor]
  python_names : [increment]
  python_args : (x, value, name)
  inplace : (x -> out)
  composite : increment, increment_

- op : true_divide
  args : (Tensor input, Tensor other)
  output : Tensor(out)
  description : >-
    `divide`, under PyTorch's name.
  python : [oarlock, Tensor]
  python_args : (input, other)
  promote : [input, other]
  numbers : division
  invoke : divide(input, other)
  qualified : true

- op : negative
  args : (Tensor x)
  output : Tensor(out)
  description : >-
    `neg`, under NumPy's name.
  python : [oarlock, Tensor]
  python_args : (x, name)
  invoke : neg(x)
  qualified : true
