- op : cross_entropy
  description : >-
    The cross entropy between logits (or probabilities, if use_softmax is false) along axis and
    class indices (or distributions, if soft_label is true). weight holds one factor for each class.
    reduction is "mean", "sum" or "none".
  args : (Tensor input, Tensor label, Tensor weight, int64_t ignore_index = -100,
    str reduction = "mean", bool soft_label = false, int axis = -1, bool use_softmax = true,
    double label_smoothing = 0.0)
  output : Tensor(out)
  amp : float32
  dtypes : {input : [floating], weight : [floating]}
  infer_meta :
    func : CrossEntropyInferMeta
  kernel :
    func : cross_entropy
  npu : kernel
  optional : weight
  backward : cross_entropy_grad
  python : [nn.functional]
  python_args : (input, label | target, weight, ignore_index, reduction, soft_label, axis,
      use_softmax, label_smoothing, name)

- op : nll_loss
  description : The negative log likelihood of class indices, given log probabilities along axis 1.
  args : (Tensor input, Tensor label, Tensor weight, int64_t ignore_index = -100,
    str reduction = "mean")
  output : Tensor(out)
  amp : float32
  dtypes : {input : [floating], label : [int8, int16, int32, int64], weight : [floating]}
  infer_meta :
    func : NllLossInferMeta
  kernel :
    func : nll_loss
  npu : kernel
  optional : weight
  backward : nll_loss_grad
  python : [nn.functional]

- op : bce_loss
  description : >-
    The binary cross entropy of each probability in input, with logarithms limited to -100. A value
    outside the range from 0 to 1 is an error.
  args : (Tensor input, Tensor label)
  output : Tensor(out)
  amp : float32
  dtypes : [floating]
  infer_meta :
    func : BceLossInferMeta
  kernel :
    func : bce_loss
  npu : kernel
  backward : bce_loss_grad
