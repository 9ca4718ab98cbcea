# The gradients of composites that the CPU sums in one pass. cc/autograd/composite/reduction.cc
# computes them.

- backward_op : nansum_grad
  forward : nansum (Tensor x, IntArray axis, DataType dtype, bool keepdim) -> Tensor(out)
  args : (Tensor x, Tensor out_grad, IntArray axis)
  output : Tensor(x_grad)
  composite : nansum_grad(x, out_grad, axis)

- backward_op : sum_of_squares_grad
  forward : sum_of_squares (Tensor x, IntArray axis, bool keepdim) -> Tensor(out)
  args : (Tensor x, Tensor out_grad, IntArray axis)
  output : Tensor(x_grad)
  composite : sum_of_squares_grad(x, out_grad, axis)

- backward_op : difference_sums_grad
  forward : difference_sums (Tensor x, Tensor y, bool squares) -> Tensor(out)
  args : (Tensor x, Tensor y, Tensor out_grad, bool squares)
  output : Tensor(x_grad), Tensor(y_grad)
  composite : difference_sums_grad(x, y, out_grad, squares)
