- op : sum
  description : The sum over the given axes, or over all of them. Integers and booleans give int64.
  args : (Tensor x, IntArray axis = {}, DataType dtype = DataType::UNDEFINED, bool keepdim = false)
  output : Tensor(out)
  amp : float32
  dtypes : [bool, integer, floating]
  infer_meta :
    func : SumInferMeta
  kernel :
    func : sum
  npu : {func : kernel, dtypes : [floats, integer, bool]}
  backward : sum_grad
  python : [oarlock, Tensor]
  python_args : (x | input, axis | dim, dtype, keepdim)

- op : mean
  description : The average over the given axes, or over all of them. Integers give float32.
  args : (Tensor x, IntArray axis = {}, bool keepdim = false)
  output : Tensor(out)
  amp : float32
  dtypes : [bool, integer, floating]
  infer_meta :
    func : FloatReduceInferMeta
  kernel :
    func : mean
  npu : kernel
  backward : mean_grad
  python : [oarlock, Tensor]
  python_args : (x | input, axis | dim, keepdim)
  python_overloads : [mean_as]

- op : prod
  description : >-
    The product over the given axes, or over all of them. Integers and booleans give int64.
  args : (Tensor x, IntArray axis = {}, bool keepdim = false, DataType dtype = DataType::UNDEFINED)
  output : Tensor(out)
  amp : float32
  dtypes : [bool, integer, floating]
  infer_meta :
    func : ProdInferMeta
  kernel :
    func : prod
  npu : {func : kernel, dtypes : [floats, integer]}
  backward : prod_grad
  python : [oarlock, Tensor]
  python_args : (x | input, axis | dim, keepdim, dtype, out, name)

- op : max
  description : >-
    The largest value over the given axes, or NaN if there is one. Ties share the gradient evenly.
  args : (Tensor x, IntArray axis = {}, bool keepdim = false)
  output : Tensor(out)
  dtypes : [bool, integer, floating]
  infer_meta :
    func : ExtremumInferMeta
  kernel :
    func : max
  npu : {func : kernel, dtypes : [floats, integer, bool]}
  backward : max_grad
  python : [oarlock, Tensor]

- op : amax
  description : The same as max.
  args : (Tensor x, IntArray axis = {}, bool keepdim = false)
  output : Tensor(out)
  dtypes : [bool, integer, floating]
  infer_meta :
    func : ExtremumInferMeta
  kernel :
    func : max
  backward : amax_grad
  python : [oarlock, Tensor]
  python_args : (x | input, axis | dim, keepdim)

- op : argmax
  description : >-
    The index of the first largest value along one axis, or in the flattened tensor. NaN counts as
    the largest.
  args : (Tensor x, IntArray axis = {}, bool keepdim = false, DataType dtype = DataType::INT64)
  output : Tensor(out)
  dtypes : {x : [bool, integer, floating], dtype : [int8, int16, int32, int64]}
  infer_meta :
    func : ArgExtremumInferMeta
  kernel :
    func : argmax
  npu : {func : kernel, works_in : x, dtypes : [floats, integer, bool]}
  python : [oarlock, Tensor]
  python_args : (x | input, axis | dim, keepdim, dtype)

- op : min
  description : >-
    The smallest value over the given axes, or NaN if there is one. Ties share the gradient evenly.
  args : (Tensor x, IntArray axis = {}, bool keepdim = false)
  output : Tensor(out)
  dtypes : [bool, integer, floating]
  infer_meta :
    func : ExtremumInferMeta
  kernel :
    func : min
  npu : {func : kernel, dtypes : [floats, integer, bool]}
  backward : min_grad
  python : [oarlock, Tensor]

- op : amin
  description : The same as min.
  args : (Tensor x, IntArray axis = {}, bool keepdim = false)
  output : Tensor(out)
  dtypes : [bool, integer, floating]
  infer_meta :
    func : ExtremumInferMeta
  kernel :
    func : min
  backward : amin_grad
  python : [oarlock, Tensor]
  python_args : (x | input, axis | dim, keepdim)

- op : argmin
  description : >-
    The index of the first smallest value along one axis, or in the flattened tensor. NaN counts as
    the smallest.
  args : (Tensor x, IntArray axis = {}, bool keepdim = false, DataType dtype = DataType::INT64)
  output : Tensor(out)
  dtypes : {x : [bool, integer, floating], dtype : [int8, int16, int32, int64]}
  infer_meta :
    func : ArgExtremumInferMeta
  kernel :
    func : argmin
  npu : {func : kernel, works_in : x, dtypes : [floats, integer, bool]}
  python : [oarlock, Tensor]
  python_args : (x | input, axis | dim, keepdim, dtype)

- op : all
  description : Whether every element over the given axes is non-zero.
  args : (Tensor x, IntArray axis = {}, bool keepdim = false)
  output : Tensor(out)
  dtypes : [bool, integer, floating]
  infer_meta :
    func : LogicalReduceInferMeta
  kernel :
    func : all
  npu : {func : kernel, works_in : x, dtypes : [floats, integer, bool]}
  python : [oarlock, Tensor]
  python_args : (x | input, axis | dim, keepdim)

- op : any
  description : Whether some element over the given axes is non-zero.
  args : (Tensor x, IntArray axis = {}, bool keepdim = false)
  output : Tensor(out)
  dtypes : [bool, integer, floating]
  infer_meta :
    func : LogicalReduceInferMeta
  kernel :
    func : any
  npu : {func : kernel, works_in : x, dtypes : [floats, integer, bool]}
  python : [oarlock, Tensor]
  python_args : (x | input, axis | dim, keepdim)

- op : logsumexp
  description : log(sum(exp(x))) over the given axes, computed without overflow.
  args : (Tensor x, IntArray axis = {}, bool keepdim = false)
  output : Tensor(out)
  amp : float32
  dtypes : [bool, integer, floating]
  infer_meta :
    func : FloatReduceInferMeta
  kernel :
    func : logsumexp
  npu : kernel
  backward : logsumexp_grad
  python : [oarlock, Tensor]
  python_args : (x | input, axis | dim, keepdim)

- op : var
  description : The variance over the given axes, dividing by n - 1 if unbiased and by n otherwise.
  args : (Tensor x, IntArray axis = {}, bool unbiased = true, bool keepdim = false)
  output : Tensor(out)
  amp : float32
  dtypes : [bool, integer, floating]
  infer_meta :
    func : FloatReduceInferMeta
    param : [x, axis, keepdim]
  kernel :
    func : var
  npu : kernel
  backward : var_grad
  python : [oarlock, Tensor]
  python_args : (x | input, axis | dim, unbiased, keepdim)
  python_overloads : [var_corrected]
