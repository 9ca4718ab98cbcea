- op : fused_rms_norm
  description : >-
    What `rms_norm` runs on an NPU, in one kernel. It normalises over the last axes of `x`, which
    have the shape of `weight`. `factors` is a vector of the reciprocals of the root mean squares,
    in float32 for a half.
  args : (Tensor x, Tensor weight, double epsilon = 1e-5)
  output : Tensor(out), Tensor(factors)
  dtypes : {x : [floating], weight : [floating]}
  infer_meta :
    func : FusedRmsNormInferMeta
    param : [x, weight]
  kernel :
    func : fused_rms_norm
  npu : {func : kernel, works_in : x}
  backward : fused_rms_norm_grad
  qualified : true
  support_dygraph_mode : true
