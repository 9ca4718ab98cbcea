# Losses of distances and margins. cc/composite/margin_losses.cc computes them.

- op : pairwise_distance
  args : (Tensor x, Tensor y, Scalar p=2.0, Scalar epsilon=1e-6, bool keepdim=false)
  output : Tensor(out)
  amp : float32
  description : >-
    The `p`-norm of `x - y + epsilon` along the last axis.
  python : [nn.functional]
  python_args : (x | x1, y | x2, p, epsilon | eps, keepdim, name)
  dtypes : [floating]
  composite : pairwise_distance

- op : margin_ranking_loss
  args : (Tensor input, Tensor other, Tensor label, Scalar margin=0.0, str reduction="mean")
  output : Tensor(out)
  amp : float32
  description : >-
    `max(0, margin - label * (input - other))`, for labels of 1 and -1.
  python : [nn.functional]
  python_args : (input, other, label, margin, reduction, name)
  dtypes : [floating]
  composite : margin_ranking_loss

- op : hinge_embedding_loss
  args : (Tensor input, Tensor label, Scalar margin=1.0, str reduction="mean")
  output : Tensor(out)
  amp : float32
  description : >-
    `input` where `label` is 1, `max(0, margin - input)` where it is -1, and 0 elsewhere.
  python : [nn.functional]
  python_args : (input, label, margin, reduction, name)
  dtypes : [floating]
  composite : hinge_embedding_loss

- op : cosine_embedding_loss
  args : (Tensor input1, Tensor input2, Tensor label, Scalar margin=0.0, str reduction="mean")
  output : Tensor(out)
  amp : float32
  description : >-
    For the cosine c of each pair of rows, `1 - c` where `label` is 1, `max(0, c - margin)` where it
    is -1, and 0 elsewhere.
  python : [nn.functional]
  python_args : (input1, input2, label, margin, reduction, name)
  dtypes : [floating]
  composite : cosine_embedding_loss

- op : triplet_margin_loss
  args : (Tensor input, Tensor positive, Tensor negative, Scalar margin=1.0, Scalar p=2.0, Scalar
      epsilon=1e-6, bool swap=false, str reduction="mean")
  output : Tensor(out)
  amp : float32
  description : >-
    `max(0, d(input, positive) - d(input, negative) + margin)`, where d is `pairwise_distance`. With
    `swap`, `d(positive, negative)` replaces the second distance where it is smaller.
  python : [nn.functional]
  python_args : (input, positive, negative, margin, p, epsilon, swap, reduction, name)
  dtypes : [floating]
  composite : triplet_margin_loss

- op : soft_margin_loss
  args : (Tensor input, Tensor label, str reduction="mean")
  output : Tensor(out)
  amp : float32
  description : >-
    `log(1 + exp(-label * input))`, for labels of 1 and -1.
  python : [nn.functional]
  python_args : (input, label, reduction, name)
  dtypes : [floating]
  composite : soft_margin_loss

- op : multi_label_soft_margin_loss
  args : (Tensor input, Tensor label, Tensor weight, str reduction="mean")
  output : Tensor(out)
  amp : float32
  description : >-
    The mean of `binary_cross_entropy_with_logits` over the last axis.
  python : [nn.functional]
  python_args : (input, label, weight, reduction, name)
  dtypes : [floating]
  optional : weight
  composite : multi_label_soft_margin_loss

- op : multi_margin_loss
  args : (Tensor input, Tensor label, Scalar p=1, Scalar margin=1.0, Tensor weight, str
      reduction="mean")
  output : Tensor(out)
  amp : float32
  description : >-
    For each row of `input` [N, C], the sum of `max(0, margin - row[label] + row[i]) ** p` over the
    other classes i, times `weight[label] / C`.
  python : [nn.functional]
  python_args : (input, label, p, margin, weight, reduction, name)
  dtypes : [floating]
  optional : weight
  composite : multi_margin_loss
