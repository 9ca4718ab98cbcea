# What depends on how numbers are stored. The kernels are in cc/kernels/cpu/forward/bits.cc.

- op : nextafter
  args : (Tensor x, Tensor y)
  output : Tensor(out)
  description : >-
    The neighbour of `x` in the direction of `y`.
  python : [oarlock, Tensor]
  python_args : (x | input, y | other, name)
  dtypes : [float32, float64]
  promote : [x, y]
  infer_meta :
    func : ArithmeticInferMeta
  kernel :
    func : nextafter
  qualified : true

- op : frexp
  args : (Tensor x)
  output : Tensor(mantissa), Tensor(exponent)
  description : >-
    A mantissa of a size in [0.5, 1) and a whole exponent, with `mantissa * 2 ** exponent == x`. For
    0, infinity and NaN they are `x` and 0. Both have the dtype of `x`.
  python : [oarlock, Tensor]
  python_args : (x | input, name)
  dtypes : [floating]
  infer_meta :
    func : FrexpInferMeta
  kernel :
    func : frexp
  qualified : true
  backward : frexp_grad

- op : bitwise_left_shift
  args : (Tensor x, Tensor y, bool is_arithmetic=true)
  output : Tensor(out)
  description : >-
    The bits of `x` moved `y` places to the left, which is the same whether or not it
    `is_arithmetic`. A negative `y` moves them all out.
  python : [oarlock, Tensor]
  python_args : (x | input, y | other, is_arithmetic, out, name)
  dtypes : [integer]
  promote : [x, y]
  infer_meta :
    func : BitwiseInferMeta
    param : [x, y]
  kernel :
    func : bitwise_left_shift
    param : [x, y]
  inplace : (x -> out)
  qualified : true

- op : bitwise_right_shift
  args : (Tensor x, Tensor y, bool is_arithmetic=true)
  output : Tensor(out)
  description : >-
    The bits of `x` moved `y` places to the right. Copies of the sign move in if it `is_arithmetic`,
    and else zeros. A negative `y` moves them all out.
  python : [oarlock, Tensor]
  python_args : (x | input, y | other, is_arithmetic, out, name)
  dtypes : [integer]
  promote : [x, y]
  infer_meta :
    func : BitwiseInferMeta
    param : [x, y]
  kernel :
    func : bitwise_right_shift
  inplace : (x -> out)
  qualified : true
