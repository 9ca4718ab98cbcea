- op : equal
  description : Whether x == y, element by element.
  args : (Tensor x, Tensor y)
  output : Tensor(out)
  dtypes : [any]
  infer_meta :
    func : CompareInferMeta
  kernel :
    func : equal
  npu :
    func : EqTensor(x, y, out)
    if_number :
      y : EqScalar(x, y, out)
      x : EqScalar(y, x, out)
    works_in : x, y
    dtypes : [floats, int32, int64, bool]
  promote : [x, y]
  numbers : comparison
  python : [oarlock, Tensor]
  python_names : [equal, eq]
  python_args : (x | input, y | other)

- op : not_equal
  description : Whether x != y, element by element.
  args : (Tensor x, Tensor y)
  output : Tensor(out)
  dtypes : [any]
  infer_meta :
    func : CompareInferMeta
  kernel :
    func : not_equal
  npu :
    func : NeTensor(x, y, out)
    if_number :
      y : NeScalar(x, y, out)
      x : NeScalar(y, x, out)
    works_in : x, y
    dtypes : [floats, int32, int64, bool]
  promote : [x, y]
  numbers : comparison
  python : [oarlock, Tensor]
  python_names : [not_equal, ne]
  python_args : (x | input, y | other)

- op : less_than
  description : Whether x < y, element by element.
  args : (Tensor x, Tensor y)
  output : Tensor(out)
  dtypes : [any]
  infer_meta :
    func : CompareInferMeta
  kernel :
    func : less_than
  npu :
    func : LtTensor(x, y, out)
    if_number :
      y : LtScalar(x, y, out)
      x : GtScalar(y, x, out)
    works_in : x, y
    dtypes : [floats, int32, int64, bool]
  promote : [x, y]
  numbers : comparison
  python : [oarlock, Tensor]
  python_names : [less_than, lt, less]
  python_args : (x | input, y | other)

- op : less_equal
  description : Whether x <= y, element by element.
  args : (Tensor x, Tensor y)
  output : Tensor(out)
  dtypes : [any]
  infer_meta :
    func : CompareInferMeta
  kernel :
    func : less_equal
  npu :
    func : LeTensor(x, y, out)
    if_number :
      y : LeScalar(x, y, out)
      x : GeScalar(y, x, out)
    works_in : x, y
    dtypes : [floats, int32, int64, bool]
  promote : [x, y]
  numbers : comparison
  python : [oarlock, Tensor]
  python_names : [less_equal, le]
  python_args : (x | input, y | other)

- op : greater_than
  description : Whether x > y, element by element.
  args : (Tensor x, Tensor y)
  output : Tensor(out)
  dtypes : [any]
  infer_meta :
    func : CompareInferMeta
  kernel :
    func : greater_than
  npu :
    func : GtTensor(x, y, out)
    if_number :
      y : GtScalar(x, y, out)
      x : LtScalar(y, x, out)
    works_in : x, y
    dtypes : [floats, int32, int64, bool]
  promote : [x, y]
  numbers : comparison
  python : [oarlock, Tensor]
  python_names : [greater_than, gt, greater]
  python_args : (x | input, y | other)

- op : greater_equal
  description : Whether x >= y, element by element.
  args : (Tensor x, Tensor y)
  output : Tensor(out)
  dtypes : [any]
  infer_meta :
    func : CompareInferMeta
  kernel :
    func : greater_equal
  npu :
    func : GeTensor(x, y, out)
    if_number :
      y : GeScalar(x, y, out)
      x : LeScalar(y, x, out)
    works_in : x, y
    dtypes : [floats, int32, int64, bool]
  promote : [x, y]
  numbers : comparison
  python : [oarlock, Tensor]
  python_names : [greater_equal, ge]
  python_args : (x | input, y | other)

- op : logical_and
  description : Whether both x and y are non-zero, element by element.
  args : (Tensor x, Tensor y)
  output : Tensor(out)
  dtypes : [any]
  infer_meta :
    func : CompareInferMeta
  kernel :
    func : logical_and
  npu :
    func : LogicalAnd(x, y, out)
    dtypes : [bool]
  promote : [x, y]
  numbers : division  # Its float32 holds a small or large number that a narrow dtype cannot.
  python : [oarlock, Tensor]
  python_args : (x | input, y | other)
  inplace : (x -> out)

- op : logical_or
  description : Whether either x or y is non-zero, element by element.
  args : (Tensor x, Tensor y)
  output : Tensor(out)
  dtypes : [any]
  infer_meta :
    func : CompareInferMeta
  kernel :
    func : logical_or
  npu :
    func : LogicalOr(x, y, out)
    dtypes : [bool]
  promote : [x, y]
  numbers : division
  python : [oarlock, Tensor]
  python_args : (x | input, y | other)
  inplace : (x -> out)

- op : logical_xor
  description : Whether exactly one of x and y is non-zero, element by element.
  args : (Tensor x, Tensor y)
  output : Tensor(out)
  dtypes : [any]
  infer_meta :
    func : CompareInferMeta
  kernel :
    func : logical_xor
  npu :
    func : LogicalXor(x, y, out)
    dtypes : [bool]
  promote : [x, y]
  numbers : division
  python : [oarlock, Tensor]
  python_args : (x | input, y | other)
  inplace : (x -> out)

- op : logical_not
  description : Whether each element is zero.
  args : (Tensor x)
  output : Tensor(out)
  dtypes : [any]
  infer_meta :
    func : PredicateInferMeta
  kernel :
    func : logical_not
  npu :
    func : LogicalNot(x, out)
    dtypes : [bool]
  python : [oarlock, Tensor]
  python_args : (x | input)
  inplace : (x -> out)

- op : bitwise_and
  description : The bitwise AND of integers or booleans.
  args : (Tensor x, Tensor y)
  output : Tensor(out)
  dtypes : [integer, bool]
  infer_meta :
    func : BitwiseInferMeta
  kernel :
    func : bitwise_and
  npu :
    func : BitwiseAndTensor(x, y, out)
    dtypes : [int32, int64, bool]
  inplace : (x -> out)
  promote : [x, y]
  python : [oarlock, Tensor]
  python_args : (x | input, y | other, out, name)

- op : bitwise_or
  description : The bitwise OR of integers or booleans.
  args : (Tensor x, Tensor y)
  output : Tensor(out)
  dtypes : [integer, bool]
  infer_meta :
    func : BitwiseInferMeta
  kernel :
    func : bitwise_or
  npu :
    func : BitwiseOrTensor(x, y, out)
    dtypes : [int32, int64, bool]
  inplace : (x -> out)
  promote : [x, y]
  python : [oarlock, Tensor]
  python_args : (x | input, y | other, out, name)

- op : bitwise_xor
  description : The bitwise XOR of integers or booleans.
  args : (Tensor x, Tensor y)
  output : Tensor(out)
  dtypes : [integer, bool]
  infer_meta :
    func : BitwiseInferMeta
  kernel :
    func : bitwise_xor
  npu :
    func : BitwiseXorTensor(x, y, out)
    dtypes : [int32, int64, bool]
  inplace : (x -> out)
  promote : [x, y]
  python : [oarlock, Tensor]
  python_args : (x | input, y | other, out, name)

- op : bitwise_not
  description : The bitwise complement of integers, or the negation of booleans.
  args : (Tensor x)
  output : Tensor(out)
  dtypes : [integer, bool]
  infer_meta :
    func : BitwiseNotInferMeta
  kernel :
    func : bitwise_not
  npu :
    func : BitwiseNot(x, out)
    dtypes : [int32, int64, bool]
  python : [oarlock, Tensor]
  python_names : [bitwise_not, bitwise_invert]
  python_args : (x | input, out, name)
  inplace : (x -> out)

- op : isnan
  description : Whether each element is NaN.
  args : (Tensor x)
  output : Tensor(out)
  amp : keep
  dtypes : [any]
  infer_meta :
    func : PredicateInferMeta
  kernel :
    func : isnan
  npu :
    func : NeTensor(x, x, out)
    works_in : x
    dtypes : [floats, int32, int64, bool]
  python : [oarlock, Tensor]
  python_args : (x | input)

- op : isinf
  description : Whether each element is infinite, of either sign.
  args : (Tensor x)
  output : Tensor(out)
  amp : keep
  dtypes : [any]
  infer_meta :
    func : PredicateInferMeta
  kernel :
    func : isinf
  npu : {func : kernel, works_in : x, dtypes : [floats, integer, bool]}
  python : [oarlock, Tensor]
  python_args : (x | input)

- op : isfinite
  description : Whether each element is neither infinite nor NaN.
  args : (Tensor x)
  output : Tensor(out)
  amp : keep
  dtypes : [any]
  infer_meta :
    func : PredicateInferMeta
  kernel :
    func : isfinite
  npu : {func : kernel, works_in : x, dtypes : [floats, integer, bool]}
  python : [oarlock, Tensor]
  python_args : (x | input)

- op : isclose
  description : Whether abs(x - y) <= atol + rtol * abs(y), element by element.
  args : (Tensor x, Tensor y, double rtol = 1e-5, double atol = 1e-8, bool equal_nan = false)
  output : Tensor(out)
  dtypes : [any]
  infer_meta :
    func : CompareInferMeta
    param : [x, y]
  kernel :
    func : isclose
  npu :
    func : kernel
    works_in : x, y
  python : [oarlock, Tensor]
  python_args : (x | input, y | other, rtol, atol, equal_nan)

- op : allclose
  description : Whether isclose holds for every element, as a tensor with no dimensions.
  args : (Tensor x, Tensor y, double rtol = 1e-5, double atol = 1e-8, bool equal_nan = false)
  output : Tensor(out)
  dtypes : [any]
  infer_meta :
    func : AllcloseInferMeta
    param : [x, y]
  kernel :
    func : allclose
  npu :
    func : kernel
    works_in : x, y
  python : [oarlock, Tensor]
  python_args : (x | input, y | other, rtol, atol, equal_nan)

- op : equal_all
  description : Whether x and y have the same shape and values, as a tensor with no dimensions.
  args : (Tensor x, Tensor y)
  output : Tensor(out)
  dtypes : [any]
  infer_meta :
    func : EqualAllInferMeta
  kernel :
    func : equal_all
  npu : {func : kernel, works_in : x, dtypes : [floats, integer, bool]}
  python : [oarlock, Tensor]
