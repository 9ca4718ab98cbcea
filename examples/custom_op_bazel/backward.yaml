- backward_op : soft_threshold_grad
  forward : soft_threshold (Tensor x, double threshold) -> Tensor(out)
  args : (Tensor out, Tensor out_grad)
  output : Tensor(x_grad)
  infer_meta :
    func : UnchangedInferMeta
    param : [out]
  kernel :
    func : soft_threshold_grad
