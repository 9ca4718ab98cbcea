# What amp.GradScaler does to gradients.

- op : check_finite_and_unscale_
  description : >-
    Divides each tensor of `x` by `scale`, a 0-d float32 tensor. `found_infinite` is a 0-d bool that
    says whether any result is NaN or infinite.
  args : (Tensor[] x, Tensor scale)
  output : Tensor[](out){x.size()}, Tensor(found_infinite)
  dtypes : {x : [floating], scale : [float32]}
  infer_meta :
    func : CheckFiniteAndUnscaleInferMeta
  kernel :
    func : check_finite_and_unscale
  npu : kernel
  inplace : (x -> out)
  qualified : true
