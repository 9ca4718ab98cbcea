# A user's library of composite ops, and of ops with traits.

- op : scaled_cube
  args : (Tensor x, Tensor factor, bool flat = false)
  output : Tensor(out)
  composite : scaled_cube
  inplace : (x -> out)
  promote : [x, factor]
  dtypes : [floating]
  python_names : [scaled_cube, cubed]
  python_args : (input | x, factor | by, name, *, flat)

- op : cube
  args : (Tensor x)
  output : Tensor(out)
  infer_meta :
    func : UnchangedInferMeta
  kernel :
    func : cube
  dtypes : [float64]
  backward : cube_grad

- op : halves
  args : (Tensor x)
  output : Tensor(first), Tensor(second)
  composite : halves
  view : (x -> first), (x -> second)

- op : undeclared_view
  args : (Tensor x)
  output : Tensor(out)
  composite : undeclared_view

- op : jitter
  args : (Tensor x)
  output : Tensor(out)
  composite : jitter
  random : true

- op : undeclared_jitter
  args : (Tensor x)
  output : Tensor(out)
  composite : jitter

- op : around_the_api
  args : (Tensor x)
  output : Tensor(out)
  composite : around_the_api

- op : straight_through
  args : (Tensor x)
  output : Tensor(out)
  composite : rounded
  backward : straight_through_grad

- op : tick
  args : (Tensor x)
  output : Tensor(out)
  infer_meta :
    func : UnchangedInferMeta
  kernel :
    func : tick
  side_effects : true

# oarlock has a composite of this name, which must not stand in a library's way.
- op : mse_loss
  args : (Tensor x)
  output : Tensor(out)
  invoke : scale(x, 7.0)
