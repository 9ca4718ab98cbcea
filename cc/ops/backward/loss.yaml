- backward_op : cross_entropy_grad
  forward : cross_entropy (Tensor input, Tensor label, Tensor weight, int64_t ignore_index,
    str reduction, bool soft_label, int axis, bool use_softmax,
    double label_smoothing) -> Tensor(out)
  args : (Tensor input, Tensor label, Tensor weight, Tensor out_grad, int64_t ignore_index,
    str reduction, bool soft_label, int axis, bool use_softmax, double label_smoothing)
  output : Tensor(input_grad), Tensor(label_grad)
  infer_meta :
    func : CrossEntropyGradInferMeta
    param : [input, label]
  kernel :
    func : cross_entropy_grad
  npu : kernel
  composite : cross_entropy_grad(input, label, weight, out_grad, ignore_index, reduction, axis,
    use_softmax, label_smoothing)
  optional : weight

- backward_op : nll_loss_grad
  forward : nll_loss (Tensor input, Tensor label, Tensor weight, int64_t ignore_index,
    str reduction) -> Tensor(out)
  args : (Tensor input, Tensor label, Tensor weight, Tensor out_grad, int64_t ignore_index,
    str reduction)
  output : Tensor(input_grad)
  infer_meta :
    func : UnchangedInferMeta
    param : [input]
  kernel :
    func : nll_loss_grad
  npu : kernel
  composite : nll_loss_grad(input, label, weight, out_grad, ignore_index, reduction)
  optional : weight
  no_need_buffer : input

- backward_op : bce_loss_grad
  forward : bce_loss (Tensor input, Tensor label) -> Tensor(out)
  args : (Tensor input, Tensor label, Tensor out_grad)
  output : Tensor(input_grad), Tensor(label_grad)
  formula : |
    input_grad = out_grad * (input - label) / maximum((1 - input) * input, 1e-12)
    label_grad = out_grad * (maximum(log1p(-input), -100) - maximum(log(input), -100))
  npu : formula
