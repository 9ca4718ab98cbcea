# The gradients of ops/solvers.yaml. Those of the parts would cost more, and fail where singular
# values repeat or a pivot is 0. cc/autograd/composite/solvers.cc computes them.

- backward_op : solve_matrices_grad
  forward : solve_matrices (Tensor x, Tensor y) -> Tensor(out)
  args : (Tensor x, Tensor y, Tensor out, Tensor out_grad)
  output : Tensor(x_grad), Tensor(y_grad)
  no_need_buffer : y
  composite : solve_matrices_grad(x, y, out, out_grad)

- backward_op : inverse_grad
  forward : inverse (Tensor x) -> Tensor(out)
  args : (Tensor out, Tensor out_grad)
  output : Tensor(x_grad)
  composite : inverse_grad(out, out_grad)

- backward_op : det_grad
  forward : det (Tensor x) -> Tensor(out)
  args : (Tensor x, Tensor out, Tensor out_grad)
  output : Tensor(x_grad)
  composite : det_grad(x, out, out_grad)

- backward_op : pinv_grad
  forward : pinv (Tensor x, Scalar rcond, bool hermitian) -> Tensor(out)
  args : (Tensor x, Tensor out, Tensor out_grad, bool hermitian)
  output : Tensor(x_grad)
  composite : pinv_grad(x, out, out_grad, hermitian)

- backward_op : least_squares_grad
  forward : least_squares (Tensor x, Tensor y, Scalar rcond) -> Tensor(out), Tensor(rank),
      Tensor(singular_values)
  args : (Tensor x, Tensor y, Tensor out, Tensor out_grad, Tensor singular_values_grad, Scalar rcond)
  output : Tensor(x_grad), Tensor(y_grad)
  optional : singular_values_grad
  composite : least_squares_grad(x, y, out, out_grad, singular_values_grad, rcond)
