- backward_op : mix_grad
  forward : mix (Tensor x, Tensor y, Tensor weight, bool squared, bool negated) -> Tensor(out)
  args : (Tensor x, Tensor y, Tensor weight, Tensor out_grad, bool squared, bool negated)
  output : Tensor(x_grad), Tensor(y_grad), Tensor(weight_grad)
  formula : |
    signed = -out_grad if negated else out_grad
    y_grad = signed * (weight ** 2 if squared else weight)
    x_grad = signed - y_grad
    weight_grad = signed * (y - x) * (2 * weight if squared else 1)

- backward_op : cube_grad
  forward : cube (Tensor x) -> Tensor(out)
  args : (Tensor x, Tensor out_grad)
  output : Tensor(x_grad)
  formula : 3 * x * x * out_grad

- backward_op : offset_cube_grad
  forward : offset_cube (Tensor x, float lambda) -> Tensor(out)
  args : (Tensor x, Tensor out_grad)
  output : Tensor(x_grad)
  formula : 3 * cube(x) / x * out_grad

- backward_op : stair_grad
  forward : stair (Tensor x) -> Tensor(out)
  args : (Tensor x, Tensor out_grad)
  output : Tensor(x_grad)
  formula : 0
