- op : reciprocal
  description : One divided by each element.
  args : (Tensor x)
  output : Tensor(out)
  amp : float32
  dtypes : [any]
  formula : 1 / x
  npu : Reciprocal(x, out)
  inplace : (x -> out)
  backward : reciprocal_grad
  python : [oarlock, Tensor]
  python_args : (x | input)

- op : sqrt
  description : The square root of each element.
  args : (Tensor x)
  output : Tensor(out)
  dtypes : [any]
  formula : sqrt(x)
  npu : Sqrt(x, out)
  inplace : (x -> out)
  backward : sqrt_grad
  python : [oarlock, Tensor]
  python_args : (x | input)

- op : rsqrt
  description : One divided by the square root of each element.
  args : (Tensor x)
  output : Tensor(out)
  amp : float32
  dtypes : [any]
  formula : 1 / sqrt(x)
  npu : Rsqrt(x, out)
  inplace : (x -> out)
  backward : rsqrt_grad
  python : [oarlock, Tensor]
  python_args : (x | input)

- op : exp
  description : The exponential of each element.
  args : (Tensor x)
  output : Tensor(out)
  amp : float32
  dtypes : [any]
  simd : vector_exp
  npu : Exp(x, out)
  inplace : (x -> out)
  backward : exp_grad
  python : [oarlock, Tensor]
  python_args : (x | input)

- op : expm1
  description : exp(x) - 1, accurate for x near zero.
  args : (Tensor x)
  output : Tensor(out)
  amp : float32
  dtypes : [any]
  simd : vector_expm1
  npu : Expm1(x, out)
  backward : expm1_grad
  python : [oarlock, Tensor]
  python_args : (x | input)
  inplace : (x -> out)

- op : log
  description : The natural logarithm of each element.
  args : (Tensor x)
  output : Tensor(out)
  amp : float32
  dtypes : [any]
  simd : vector_log
  npu : Log(x, out)
  inplace : (x -> out)
  backward : log_grad
  python : [oarlock, Tensor]
  python_args : (x | input)

- op : log2
  description : The base 2 logarithm of each element.
  args : (Tensor x)
  output : Tensor(out)
  amp : float32
  dtypes : [any]
  simd : vector_log2
  npu : Log2(x, out)
  backward : log2_grad
  python : [oarlock, Tensor]
  python_args : (x | input)
  inplace : (x -> out)

- op : log10
  description : The base 10 logarithm of each element.
  args : (Tensor x)
  output : Tensor(out)
  amp : float32
  dtypes : [any]
  simd : vector_log10
  npu : Log10(x, out)
  backward : log10_grad
  python : [oarlock, Tensor]
  python_args : (x | input)
  inplace : (x -> out)

- op : log1p
  description : log(1 + x), accurate for x near zero.
  args : (Tensor x)
  output : Tensor(out)
  amp : float32
  dtypes : [any]
  simd : vector_log1p
  npu : Log1p(x, out)
  backward : log1p_grad
  python : [oarlock, Tensor]
  python_args : (x | input)
  inplace : (x -> out)

- op : sin
  description : The sine of each element, in radians.
  args : (Tensor x)
  output : Tensor(out)
  dtypes : [any]
  simd : vector_sin
  npu : Sin(x, out)
  inplace : (x -> out)
  backward : sin_grad
  python : [oarlock, Tensor]
  python_args : (x | input)

- op : cos
  description : The cosine of each element, in radians.
  args : (Tensor x)
  output : Tensor(out)
  dtypes : [any]
  simd : vector_cos
  npu : Cos(x, out)
  inplace : (x -> out)
  backward : cos_grad
  python : [oarlock, Tensor]
  python_args : (x | input)

- op : tan
  description : The tangent of each element, in radians.
  args : (Tensor x)
  output : Tensor(out)
  amp : float32
  dtypes : [any]
  simd : vector_tan
  npu : Tan(x, out)
  backward : tan_grad
  python : [oarlock, Tensor]
  python_args : (x | input)
  inplace : (x -> out)

- op : asin
  description : The inverse sine of each element.
  args : (Tensor x)
  output : Tensor(out)
  amp : float32
  dtypes : [any]
  simd : vector_asin
  npu : Asin(x, out)
  backward : asin_grad
  python : [oarlock, Tensor]
  python_args : (x | input)
  inplace : (x -> out)

- op : acos
  description : The inverse cosine of each element.
  args : (Tensor x)
  output : Tensor(out)
  amp : float32
  dtypes : [any]
  simd : vector_acos
  npu : Acos(x, out)
  backward : acos_grad
  python : [oarlock, Tensor]
  python_args : (x | input)
  inplace : (x -> out)

- op : atan
  description : The inverse tangent of each element.
  args : (Tensor x)
  output : Tensor(out)
  dtypes : [any]
  simd : vector_atan
  npu : Atan(x, out)
  backward : atan_grad
  python : [oarlock, Tensor]
  python_args : (x | input)
  inplace : (x -> out)

- op : sinh
  description : The hyperbolic sine of each element.
  args : (Tensor x)
  output : Tensor(out)
  amp : float32
  dtypes : [any]
  simd : vector_sinh
  npu : Sinh(x, out)
  backward : sinh_grad
  python : [oarlock, Tensor]
  python_args : (x | input)
  inplace : (x -> out)

- op : cosh
  description : The hyperbolic cosine of each element.
  args : (Tensor x)
  output : Tensor(out)
  amp : float32
  dtypes : [any]
  simd : vector_cosh
  npu : Cosh(x, out)
  backward : cosh_grad
  python : [oarlock, Tensor]
  python_args : (x | input)
  inplace : (x -> out)

- op : tanh
  description : The hyperbolic tangent of each element.
  args : (Tensor x)
  output : Tensor(out)
  dtypes : [any]
  simd : vector_tanh
  npu : Tanh(x, out)
  inplace : (x -> out)
  backward : tanh_grad
  python : [oarlock, Tensor, nn.functional]
  python_args : (x | input)

- op : erf
  description : The error function of each element.
  args : (Tensor x)
  output : Tensor(out)
  dtypes : [any]
  simd : vector_erf
  npu : Erf(x, out)
  backward : erf_grad
  python : [oarlock, Tensor]
  python_args : (x | input)
  inplace : (x -> out)

- op : floor
  description : Each element rounded down.
  args : (Tensor x)
  output : Tensor(out)
  dtypes : [floating, integer]
  infer_meta :
    func : NumericUnaryInferMeta
  formula : floor(x)
  npu : {func : kernel, dtypes : [floats, integer]}
  inplace : (x -> out)
  backward : floor_grad
  python : [oarlock, Tensor]
  python_args : (x | input)

- op : ceil
  description : Each element rounded up.
  args : (Tensor x)
  output : Tensor(out)
  dtypes : [floating, integer]
  infer_meta :
    func : NumericUnaryInferMeta
  formula : ceil(x)
  npu : {func : kernel, dtypes : [floats, integer]}
  inplace : (x -> out)
  backward : ceil_grad
  python : [oarlock, Tensor]
  python_args : (x | input)

- op : trunc
  description : Each element rounded towards zero.
  args : (Tensor x)
  output : Tensor(out)
  dtypes : [floating, integer]
  infer_meta :
    func : NumericUnaryInferMeta
  formula : trunc(x)
  npu : {func : kernel, dtypes : [floats, integer]}
  backward : trunc_grad
  python : [oarlock, Tensor]
  python_args : (x | input)
  inplace : (x -> out)

- op : round
  description : >-
    Each element rounded to the given number of decimals. Halves go to the even neighbour.
  args : (Tensor x, int decimals = 0)
  output : Tensor(out)
  dtypes : [floating, integer]
  infer_meta :
    func : RoundInferMeta
  kernel :
    func : round
  npu : {func : kernel, dtypes : [floats, integer]}
  inplace : (x -> out)
  backward : round_grad
  python : [oarlock, Tensor]
  python_args : (x | input, decimals)
