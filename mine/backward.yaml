# yaml-language-server: $schema=ops.schema.json

- backward_op : add_cube_grad
  forward : add_cube (Tensor x, double weight) -> Tensor(out)
  args : (Tensor x, Tensor out_grad, double weight)
  output : Tensor(x_grad)
  composite : add_cube_grad(x, out_grad, weight, x_grad)
