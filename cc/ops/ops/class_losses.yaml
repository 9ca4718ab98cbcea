# Losses for many classes, or for their embeddings. cc/composite/class_losses.cc computes them.

- op : multi_label_margin_loss
  args : (Tensor input, Tensor label, str reduction="mean")
  output : Tensor(out)
  description : >-
    The sum of `max(0, 1 - input[t] + input[c])` over each target t and each other class c, divided
    by the number of classes. A row of `label` lists its targets, up to its first -1.
  python : [nn.functional]
  python_args : (input, label, reduction, name)
  dtypes : [floating]
  amp : float32
  composite : multi_label_margin_loss

- op : npair_loss
  args : (Tensor anchor, Tensor positive, Tensor labels, Scalar l2_reg=0.002)
  output : Tensor(out)
  description : >-
    The cross entropy of `anchor @ positive.T` with the rows that share a label, plus `l2_reg` / 4
    times the mean squared lengths of both.
  python : [nn.functional]
  python_args : (anchor, positive, labels, l2_reg)
  dtypes : [floating]
  amp : float32
  composite : npair_loss

- op : hsigmoid_loss
  args : (Tensor input, Tensor label, int64_t num_classes, Tensor weight, Tensor bias, Tensor
      path_table, Tensor path_code, bool is_sparse=false)
  output : Tensor(out)
  description : >-
    The loss, [batch, 1], of the yes-or-no choices on the way to each label in a binary tree, which
    has a row of `weight` and `bias` for each inner node. The tree is complete, unless `path_table`
    gives each sample's nodes, up to a negative one, and `path_code` its choices. The gradient is
    dense, whatever `is_sparse` says.
  python : [nn.functional]
  python_args : (input, label, num_classes, weight, bias, path_table, path_code, is_sparse, name)
  optional : bias, path_table, path_code
  dtypes : [floating]
  amp : float32
  composite : hsigmoid_loss

- op : class_center_sample
  args : (Tensor label, int64_t num_classes, int64_t num_samples, bool group=false)
  output : Tensor(remapped_label), Tensor(sampled_class_center)
  description : >-
    Returns each label's position among the sampled classes, and those: every class in `label`, in
    order, and then others at random to make `num_samples`. There is one process, so `group` must be
    None or false.
  python : [nn.functional]
  python_args : (label, num_classes, num_samples, group)
  dtypes : [int32, int64]
  random : true
  composite : class_center_sample

- op : adaptive_log_softmax_with_loss
  args : (Tensor input, Tensor label, Tensor head_weight, Tensor[] tail_weights, IntArray cutoffs,
      Tensor head_bias)
  output : Tensor(out), Tensor(loss)
  description : >-
    Each label's log-probability, and minus their mean. The head scores the classes below
    `cutoffs[0]` and then each later cluster. Two of `tail_weights` in turn score the classes of a
    cluster, for only the samples in it.
  optional : head_bias
  dtypes : [floating]
  amp : float32
  composite : adaptive_log_softmax_with_loss
