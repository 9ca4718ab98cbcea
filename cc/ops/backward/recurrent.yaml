- backward_op : lstm_steps_at_once_grad
  forward : lstm_steps_at_once (Tensor gates, Tensor hidden, Tensor memory, Tensor weight, Tensor
      running, bool reverse) -> Tensor(out), Tensor(last_hidden), Tensor(last_memory), Tensor(tape)
  args : (Tensor gates, Tensor hidden, Tensor memory, Tensor weight, Tensor running, Tensor tape,
      Tensor out_grad, Tensor last_hidden_grad, Tensor last_memory_grad, bool reverse)
  output : Tensor(gates_grad), Tensor(hidden_grad), Tensor(memory_grad), Tensor(weight_grad)
  infer_meta :
    func : LstmStepsGradInferMeta
    param : [gates, hidden, weight]
  kernel :
    func : lstm_steps_at_once_grad
    param : [weight, running, tape, out_grad, last_hidden_grad, last_memory_grad, reverse]
  composite : lstm_steps_at_once_grad(gates, hidden, memory, weight, running, out_grad,
      last_hidden_grad, last_memory_grad, reverse)
  optional : running, out_grad, last_hidden_grad, last_memory_grad
