# The steps of an LSTM along a whole sequence.

- op : lstm_steps
  args : (Tensor gates, Tensor hidden, Tensor memory, Tensor weight, Tensor running, bool
      reverse=false)
  output : Tensor(out), Tensor(last_hidden), Tensor(last_memory)
  description : >-
    Runs an LSTM from the states `hidden` and `memory` [batch, size]. `gates` [time, batch, 4 *
    size] is the input's part of the input gate, forget gate, candidate and output gate, and
    `weight` [4 * size, size] gives the state's part. Where `running` [time, batch] is false, the
    states stay as they are. With `reverse`, the last step comes first.
  optional : running
  dtypes : [floating]
  composite : lstm_steps

- op : lstm_steps_at_once
  args : (Tensor gates, Tensor hidden, Tensor memory, Tensor weight, Tensor running, bool
      reverse=false)
  output : Tensor(out), Tensor(last_hidden), Tensor(last_memory), Tensor(tape)
  description : >-
    The CPU's kernel for `lstm_steps`.
  dtypes : [float32, float64]
  optional : running
  intermediate : tape
  qualified : true
  backward : lstm_steps_at_once_grad
  infer_meta :
    func : LstmStepsInferMeta
    param : [gates, hidden, memory, weight, running]
  kernel :
    func : lstm_steps_at_once
