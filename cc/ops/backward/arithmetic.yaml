- backward_op : add_grad
  forward : add (Tensor x, Tensor y) -> Tensor(out)
  args : (Tensor x, Tensor y, Tensor out_grad)
  output : Tensor(x_grad), Tensor(y_grad)
  formula : |
    x_grad = out_grad
    y_grad = out_grad
  npu : formula

- backward_op : subtract_grad
  forward : subtract (Tensor x, Tensor y) -> Tensor(out)
  args : (Tensor x, Tensor y, Tensor out_grad)
  output : Tensor(x_grad), Tensor(y_grad)
  formula : |
    x_grad = out_grad
    y_grad = -out_grad
  npu : formula

- backward_op : multiply_grad
  forward : multiply (Tensor x, Tensor y) -> Tensor(out)
  args : (Tensor x, Tensor y, Tensor out_grad)
  output : Tensor(x_grad), Tensor(y_grad)
  formula : |
    x_grad = out_grad * y
    y_grad = out_grad * x
  npu : formula

- backward_op : divide_grad
  forward : divide (Tensor x, Tensor y) -> Tensor(out)
  args : (Tensor x, Tensor y, Tensor out_grad)
  output : Tensor(x_grad), Tensor(y_grad)
  formula : |
    x_grad = out_grad / y
    y_grad = -out_grad * (x / y / y)
  npu : formula

- backward_op : remainder_grad
  forward : remainder (Tensor x, Tensor y) -> Tensor(out)
  args : (Tensor x, Tensor y, Tensor out_grad)
  output : Tensor(x_grad), Tensor(y_grad)
  formula : |
    x_grad = out_grad
    y_grad = -out_grad * (x // y)
  npu : formula

- backward_op : pow_grad
  forward : pow (Tensor x, Tensor y) -> Tensor(out)
  args : (Tensor x, Tensor y, Tensor out_grad)
  output : Tensor(x_grad), Tensor(y_grad)
  formula : |
    # Where a gradient is 0 by definition, a base of 1 gives that, and its powers do not overflow.
    slope = out_grad * (y * (1 if y == 0 and abs(x) < 1e-18 else x) ** (y - 1))
    # A slope of 0 is kept for its own derivative. Any other there is NaN.
    x_grad = 0 if y == 0 and slope != 0 else slope
    base = 1 if x == 0 and y >= 0 else x
    y_grad = out_grad * (base ** y * log(base))
  npu : formula

- backward_op : maximum_grad
  forward : maximum (Tensor x, Tensor y) -> Tensor(out)
  args : (Tensor x, Tensor y, Tensor out_grad)
  output : Tensor(x_grad), Tensor(y_grad)
  formula : |
    share = out_grad * 0.5 if x == y else out_grad
    x_grad = 0 if x < y else share
    y_grad = 0 if y < x else share
  npu : formula

- backward_op : minimum_grad
  forward : minimum (Tensor x, Tensor y) -> Tensor(out)
  args : (Tensor x, Tensor y, Tensor out_grad)
  output : Tensor(x_grad), Tensor(y_grad)
  formula : |
    share = out_grad * 0.5 if x == y else out_grad
    x_grad = 0 if y < x else share
    y_grad = 0 if x < y else share
  npu : formula

- backward_op : atan2_grad
  forward : atan2 (Tensor x, Tensor y) -> Tensor(out)
  args : (Tensor x, Tensor y, Tensor out_grad)
  output : Tensor(x_grad), Tensor(y_grad)
  formula : |
    squares = x * x + y * y
    divisor = 1 if squares == 0 else squares
    x_grad = 0 if squares == 0 else out_grad * y / divisor
    y_grad = 0 if squares == 0 else -out_grad * x / divisor
  npu : formula

- backward_op : neg_grad
  forward : neg (Tensor x) -> Tensor(out)
  args : (Tensor out_grad)
  output : Tensor(x_grad)
  invoke : neg(out_grad)

- backward_op : abs_grad
  forward : abs (Tensor x) -> Tensor(out)
  args : (Tensor x, Tensor out_grad)
  output : Tensor(x_grad)
  formula : out_grad if x > 0 else -out_grad if x < 0 else 0
  npu : formula

- backward_op : sign_grad
  forward : sign (Tensor x) -> Tensor(out)
  args : (Tensor out_grad)
  output : Tensor(x_grad)
  infer_meta :
    func : UnchangedInferMeta
    param : [out_grad]
  kernel :
    func : step_grad
  npu : cpu
  composite : step_grad(out_grad, x_grad)

- backward_op : square_grad
  forward : square (Tensor x) -> Tensor(out)
  args : (Tensor x, Tensor out_grad)
  output : Tensor(x_grad)
  formula : out_grad * (x + x)
  npu : formula

- backward_op : scale_grad
  forward : scale (Tensor x, Scalar scale, Scalar bias, bool bias_after_scale) -> Tensor(out)
  args : (Tensor out_grad, Scalar scale, Scalar bias, bool bias_after_scale)
  output : Tensor(x_grad)
  invoke : scale(out_grad, scale, 0.0, true)

- backward_op : clip_grad
  forward : clip (Tensor x, Scalar min, Scalar max) -> Tensor(out)
  args : (Tensor x, Tensor out_grad, Scalar min, Scalar max)
  output : Tensor(x_grad)
  formula : out_grad if min <= x <= max else 0
  npu : formula

- backward_op : lerp_grad
  forward : lerp (Tensor x, Tensor y, Tensor weight) -> Tensor(out)
  args : (Tensor x, Tensor y, Tensor weight, Tensor out_grad)
  output : Tensor(x_grad), Tensor(y_grad), Tensor(weight_grad)
  formula : |
    x_grad = out_grad * (1 - weight)
    y_grad = out_grad * weight
    weight_grad = out_grad * (y - x)
  npu : formula
