# Paths through sequences. cc/composite/alignments.cc computes them.

- op : ctc_loss
  args : (Tensor log_probs, Tensor labels, Tensor input_lengths, Tensor label_lengths, int64_t
      blank=0, str reduction="mean", bool norm_by_times=false, bool zero_infinity=false)
  output : Tensor(out)
  description : >-
    Connectionist temporal classification: minus the log of the chance that the frames of
    `log_probs` [time, batch, classes] spell `labels` [batch, length], once repeats and then `blank`
    are removed. It takes the softmax itself. The mean first divides each loss by its label's
    length. `norm_by_times` divides only the gradient, by the input's length. Labels that cannot be
    spelt give infinity, or 0 with `zero_infinity`, and no gradient.
  python : [nn.functional]
  python_args : (log_probs, labels, input_lengths, label_lengths, blank, reduction, norm_by_times,
      zero_infinity)
  dtypes : [floating]
  amp : float32
  composite : ctc_loss

- op : rnnt_loss
  args : (Tensor input, Tensor label, Tensor input_lengths, Tensor label_lengths, int64_t blank=0,
      Scalar fastemit_lambda=0.001, str reduction="mean")
  output : Tensor(out)
  description : >-
    The transducer's loss for log-probabilities `input` [batch, time, length + 1, classes] and
    `label` [batch, length]. `fastemit_lambda` changes only the gradient: that of emitting a label
    is `1 + fastemit_lambda` times as large.
  python : [nn.functional]
  python_args : (input, label, input_lengths, label_lengths, blank, fastemit_lambda, reduction,
      name)
  dtypes : [floating]
  amp : float32
  composite : rnnt_loss

- op : gather_tree
  args : (Tensor ids, Tensor parents)
  output : Tensor(out)
  description : >-
    The whole sequences of a beam search, traced back from its last step. Both inputs are [time,
    batch, beams]: the id that each beam chose, and the beam that it continued.
  python : [nn.functional]
  python_args : (ids, parents)
  dtypes : [int32, int64]
  composite : gather_tree
