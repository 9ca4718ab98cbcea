- op : snake
  description : The periodic activation x + sin(frequency * x) ** 2 / frequency.
  args : (Tensor x, double frequency = 1.0)
  output : Tensor(out)
  infer_meta :
    func : UnchangedInferMeta
    param : [x]
  kernel :
    func : snake
  inplace : (x -> out)
  backward : snake_grad
