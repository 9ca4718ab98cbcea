- op : quantized_matmul
  description : >-
    What `quantized_linear` runs on the CPU before it adds the bias. It never holds more than a
    block of the weight in the dtype of `x`.
  args : (Tensor x, Tensor weight, Tensor scale)
  output : Tensor(out)
  amp : keep
  dtypes : {x : [floating], weight : [int8, floating], scale : [floating]}
  infer_meta :
    func : QuantizedMatmulInferMeta
  kernel :
    func : quantized_matmul
  optional : scale
  backward : quantized_matmul_grad
  qualified : true
  support_dygraph_mode : true
