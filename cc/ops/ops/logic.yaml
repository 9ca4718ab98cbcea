- op : equal
  description : Whether x == y, element by element.
  args : (Tensor x, Tensor y)
  output : Tensor(out)
  dtypes : [any]
  infer_meta :
    func : CompareInferMeta
  kernel :
    func : equal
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
  python : [oarlock, Tensor]
