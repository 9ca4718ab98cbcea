- op : soft_threshold
  description : Moves each element towards zero by `threshold`, and stops at zero.
  args : (Tensor x, double threshold = 0.5)
  output : Tensor(out)
  infer_meta :
    func : SoftThresholdInferMeta
  kernel :
    func : soft_threshold
  inplace : (x -> out)
  backward : soft_threshold_grad
