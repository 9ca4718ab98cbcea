- backward_op : add_product_grad
  forward : add_product (Tensor x, Tensor a, Tensor b, double weight) -> Tensor(out)
  args : (Tensor x, Tensor a, Tensor b, Tensor out_grad, double weight)
  output : Tensor(x_grad), Tensor(a_grad), Tensor(b_grad)
  formula : |
    x_grad = out_grad
    a_grad = out_grad * weight * b
    b_grad = out_grad * weight * a
  npu : formula
