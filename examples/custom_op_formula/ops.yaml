- op : bell
  description : The bell curve exp(-x ** 2 / (2 * width ** 2)).
  args : (Tensor x, double width = 1.0)
  output : Tensor(out)
  formula : |
    scaled = x / width
    exp(-0.5 * scaled * scaled)
  npu : formula
  backward : bell_grad
