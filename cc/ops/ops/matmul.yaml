- op : matmul
  description : >-
    The matrix product of the last two dimensions, with the others broadcast. A vector is a row on
    the left and a column on the right.
  args : (Tensor x, Tensor y, bool transpose_x = false, bool transpose_y = false)
  output : Tensor(out)
  amp : half
  dtypes : [integer, floating]
  infer_meta :
    func : MatmulInferMeta
  kernel :
    func : matmul
  npu : kernel
  backward : matmul_grad
  python : [oarlock, Tensor]
  python_args : (x | input, y | other, transpose_x, transpose_y)

- op : linear
  description : x @ weight + bias, with weight of shape [in, out] and bias of shape [out].
  args : (Tensor x, Tensor weight, Tensor bias)
  output : Tensor(out)
  amp : half
  dtypes : [integer, floating]
  infer_meta :
    func : LinearInferMeta
  kernel :
    func : linear
  npu : kernel
  optional : bias
  backward : linear_grad
  python : [nn.functional]
