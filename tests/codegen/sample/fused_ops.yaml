- op : shift_twice
  args : (Tensor x)
  output : Tensor(out)
  invoke : shift(x, 0.5)
  support_dygraph_mode : true
