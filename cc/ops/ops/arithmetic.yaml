- op : add
  description : The sum x + y, element by element, with broadcasting and type promotion.
  args : (Tensor x, Tensor y)
  output : Tensor(out)
  dtypes : [any]
  infer_meta :
    func : ArithmeticInferMeta
  formula : x + y
  npu :
    func : Add(x, y, 1, out)
    if_number :
      y : Adds(x, y, 1, out)
      x : Adds(y, x, 1, out)
    dtypes : [floats, int32, int64]
  inplace : (x -> out)
  promote : [x, y]
  numbers : arithmetic
  backward : add_grad
  python : [oarlock, Tensor]
  python_args : (x | input, y | other)
  python_overloads : [add_scaled]

- op : subtract
  description : The difference x - y, element by element.
  args : (Tensor x, Tensor y)
  output : Tensor(out)
  dtypes : [any]
  infer_meta :
    func : NumericInferMeta
  formula : x - y
  npu :
    func : Sub(x, y, 1, out)
    if_number :
      y : Subs(x, y, 1, out)
      x : Rsubs(y, x, 1, out)
    dtypes : [floats, int32, int64]
  inplace : (x -> out)
  promote : [x, y]
  numbers : arithmetic
  backward : subtract_grad
  python : [oarlock, Tensor]
  python_args : (x | input, y | other)
  python_overloads : [subtract_scaled]

- op : multiply
  description : The product x * y, element by element.
  args : (Tensor x, Tensor y)
  output : Tensor(out)
  dtypes : [any]
  infer_meta :
    func : ArithmeticInferMeta
  formula : x * y
  npu :
    func : Mul(x, y, out)
    if_number :
      y : Muls(x, y, out)
      x : Muls(y, x, out)
    dtypes : [floats, int32, int64]
  inplace : (x -> out)
  promote : [x, y]
  numbers : arithmetic
  backward : multiply_grad
  python : [oarlock, Tensor]
  python_names : [multiply, mul]
  python_args : (x | input, y | other)

- op : divide
  description : The true quotient x / y, element by element. Integers give float32.
  args : (Tensor x, Tensor y)
  output : Tensor(out)
  dtypes : [any]
  formula : x / y
  npu :
    func : Div(x, y, out)
    if_number :
      y : Divs(x, y, out)
  inplace : (x -> out)
  promote : [x, y]
  numbers : division
  backward : divide_grad
  python : [oarlock, Tensor]
  python_args : (x | input, y | other)
  python_overloads : [divide_rounded]

- op : floor_divide
  description : The quotient x / y rounded down. An integer divisor of zero is an error.
  args : (Tensor x, Tensor y)
  output : Tensor(out)
  dtypes : [any]
  infer_meta :
    func : NumericInferMeta
  kernel :
    func : floor_divide
  simd : vector_floor_divide
  npu : {func : kernel, dtypes : [floats, integer]}
  inplace : (x -> out)
  promote : [x, y]
  numbers : arithmetic
  python : [oarlock, Tensor]
  python_args : (x | input, y | other)

- op : remainder
  description : >-
    The remainder x % y, which has the sign of y. An integer divisor of zero is an error.
  args : (Tensor x, Tensor y)
  output : Tensor(out)
  dtypes : [any]
  infer_meta :
    func : NumericInferMeta
  kernel :
    func : remainder
  simd : vector_remainder
  npu : {func : kernel, dtypes : [floats, integer]}
  inplace : (x -> out)
  promote : [x, y]
  numbers : arithmetic
  backward : remainder_grad
  python : [oarlock, Tensor]
  python_names : [remainder, mod, floor_mod]
  python_args : (x | input, y | other)

- op : pow
  description : x raised to the power y. With integers, a negative power is truncated towards zero.
  args : (Tensor x, Tensor y)
  output : Tensor(out)
  amp : float32
  dtypes : [any]
  infer_meta :
    func : NumericInferMeta
  simd : vector_pow
  npu :
    func : PowTensorTensor(x, y, out)
    if_number :
      y : PowTensorScalar(x, y, out)
    dtypes : [floats, int32, int64]
  inplace : (x -> out)
  promote : [x, y]
  numbers : arithmetic
  backward : pow_grad
  python : [oarlock, Tensor]
  python_args : (x | input, y | exponent)

- op : maximum
  description : The larger of x and y, or NaN if either is. A tie splits the gradient evenly.
  args : (Tensor x, Tensor y)
  output : Tensor(out)
  dtypes : [any]
  infer_meta :
    func : ArithmeticInferMeta
  formula : maximum(x, y)
  npu :
    func : Maximum(x, y, out)
    dtypes : [floats, int32, int64]
  promote : [x, y]
  numbers : arithmetic
  backward : maximum_grad
  python : [oarlock, Tensor]
  python_args : (x | input, y | other)

- op : minimum
  description : The smaller of x and y, or NaN if either is. A tie splits the gradient evenly.
  args : (Tensor x, Tensor y)
  output : Tensor(out)
  dtypes : [any]
  infer_meta :
    func : ArithmeticInferMeta
  formula : minimum(x, y)
  npu :
    func : Minimum(x, y, out)
    dtypes : [floats, int32, int64]
  promote : [x, y]
  numbers : arithmetic
  backward : minimum_grad
  python : [oarlock, Tensor]
  python_args : (x | input, y | other)

- op : atan2
  description : The angle whose tangent is x / y, in the quadrant given by their signs.
  args : (Tensor x, Tensor y)
  output : Tensor(out)
  dtypes : [any]
  simd : vector_atan2
  npu : Atan2(x, y, out)
  promote : [x, y]
  numbers : division
  backward : atan2_grad
  python : [oarlock, Tensor]
  python_args : (x | input, y | other)

- op : neg
  description : The negative of each element.
  args : (Tensor x)
  output : Tensor(out)
  dtypes : [floating, integer]
  infer_meta :
    func : NumericUnaryInferMeta
  formula : -x
  npu :
    func : Neg(x, out)
    dtypes : [floats, int32, int64]
  inplace : (x -> out)
  backward : neg_grad
  python : [oarlock, Tensor]
  python_args : (x | input)

- op : abs
  description : The absolute value of each element.
  args : (Tensor x)
  output : Tensor(out)
  dtypes : [floating, integer]
  infer_meta :
    func : NumericUnaryInferMeta
  formula : abs(x)
  npu :
    func : Abs(x, out)
    dtypes : [floats, int32, int64]
  inplace : (x -> out)
  backward : abs_grad
  python : [oarlock, Tensor]
  python_args : (x | input)

- op : sign
  description : The sign of each element as -1, 0 or 1. NaN gives 0.
  args : (Tensor x)
  output : Tensor(out)
  dtypes : [floating, integer]
  infer_meta :
    func : NumericUnaryInferMeta
  formula : 1 if x > 0 else -1 if x < 0 else 0
  npu : {func : kernel, dtypes : [floats, integer]}
  backward : sign_grad
  python : [oarlock, Tensor]
  python_names : [sign, sgn]
  python_args : (x | input)

- op : square
  description : The square of each element.
  args : (Tensor x)
  output : Tensor(out)
  amp : float32
  dtypes : [floating, integer]
  infer_meta :
    func : NumericUnaryInferMeta
  formula : x * x
  npu :
    func : Mul(x, x, out)
    dtypes : [floats, int32, int64]
  inplace : (x -> out)
  backward : square_grad
  python : [oarlock, Tensor]
  python_args : (x | input)

- op : scale
  description : >-
    scale * x + bias, or scale * (x + bias) if bias_after_scale is false, in the dtype of x.
  args : (Tensor x, Scalar scale = 1.0, Scalar bias = 0.0, bool bias_after_scale = true)
  output : Tensor(out)
  dtypes : [floating, integer]
  infer_meta :
    func : NumericUnaryInferMeta
    param : [x]
  kernel :
    func : scale
  formula : x * scale + bias if bias_after_scale else (x + bias) * scale
  npu : {func : kernel, dtypes : [floats, integer]}
  inplace : (x -> out)
  backward : scale_grad
  python : [oarlock, Tensor]
  python_overloads : [scale_activated]

- op : clip
  description : >-
    Each element limited to the range from min to max. Integers with a floating-point bound give
    float32.
  args : (Tensor x, Scalar min = -INFINITY, Scalar max = INFINITY)
  output : Tensor(out)
  dtypes : [floating, integer]
  infer_meta :
    func : ClipInferMeta
  kernel :
    func : clip
  formula : minimum(maximum(x, min), max)
  npu : {func : kernel, dtypes : [floats, integer]}
  inplace : (x -> out)
  backward : clip_grad
  python : [oarlock, Tensor]
  python_names : [clip, clamp]
  python_args : (x | input, min, max)

# Measuring from the nearer end makes both ends exact.
- op : lerp
  description : x + weight * (y - x), which is exactly x at 0 and y at 1.
  args : (Tensor x, Tensor y, Tensor weight)
  output : Tensor(out)
  infer_meta :
    func : NumericTernaryInferMeta
  formula : |
    near_x = 2 * weight < 1
    (x if near_x else y) + (weight if near_x else weight - 1) * (y - x)
  npu : {func : formula, dtypes : [floats, int32, int64]}
  promote : [x, y, weight]
  numbers : arithmetic
  backward : lerp_grad
  qualified : true
  python : [oarlock, Tensor]
  python_args : (x | input, y | end, weight, name)
  inplace : (x -> out)
