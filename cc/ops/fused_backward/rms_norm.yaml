- backward_op : fused_rms_norm_grad
  forward : fused_rms_norm (Tensor x, Tensor weight, double epsilon) -> Tensor(out), Tensor(factors)
  args : (Tensor x, Tensor weight, Tensor factors, Tensor out_grad, Tensor factors_grad)
  output : Tensor(x_grad), Tensor(weight_grad)
  infer_meta :
    func : FusedRmsNormGradInferMeta
    param : [x, weight]
  kernel :
    func : fused_rms_norm_grad
  npu : {func : kernel, works_in : x}
  composite : fused_rms_norm_grad(x, weight, factors, out_grad, factors_grad)
  optional : factors_grad
  support_dygraph_mode : true
