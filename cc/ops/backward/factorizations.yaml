# The gradients of ops/factorizations.yaml. cc/autograd/composite/factorizations.cc computes them.

- backward_op : cholesky_grad
  forward : cholesky (Tensor x, bool upper) -> Tensor(out)
  args : (Tensor out, Tensor out_grad, bool upper)
  output : Tensor(x_grad)
  composite : cholesky_grad(out, out_grad, upper)

- backward_op : lu_grad
  forward : lu (Tensor x) -> Tensor(out), Tensor(pivots), Tensor(infos)
  args : (Tensor out, Tensor pivots, Tensor out_grad)
  output : Tensor(x_grad)
  composite : lu_grad(out, pivots, out_grad)

- backward_op : qr_grad
  forward : qr (Tensor x, bool complete) -> Tensor(q), Tensor(r)
  args : (Tensor q, Tensor r, Tensor q_grad, Tensor r_grad)
  output : Tensor(x_grad)
  composite : qr_grad(q, r, q_grad, r_grad)

- backward_op : svd_grad
  forward : svd (Tensor x, bool full_matrices) -> Tensor(u), Tensor(s), Tensor(vh)
  args : (Tensor u, Tensor s, Tensor vh, Tensor u_grad, Tensor s_grad, Tensor vh_grad)
  output : Tensor(x_grad)
  optional : u_grad, vh_grad
  composite : svd_grad(u, s, vh, u_grad, s_grad, vh_grad)

- backward_op : svdvals_grad
  forward : svdvals (Tensor x) -> Tensor(out)
  args : (Tensor x, Tensor out_grad)
  output : Tensor(x_grad)
  composite : svdvals_grad(x, out_grad)

- backward_op : eigh_grad
  forward : eigh (Tensor x, str uplo) -> Tensor(values), Tensor(vectors)
  args : (Tensor values, Tensor vectors, Tensor values_grad, Tensor vectors_grad)
  output : Tensor(x_grad)
  optional : vectors_grad
  composite : eigh_grad(values, vectors, values_grad, vectors_grad)

- backward_op : eigvalsh_grad
  forward : eigvalsh (Tensor x, str uplo) -> Tensor(out)
  args : (Tensor x, Tensor out_grad, str uplo)
  output : Tensor(x_grad)
  composite : eigvalsh_grad(x, out_grad, uplo)

- backward_op : triangular_solve_grad
  forward : triangular_solve (Tensor x, Tensor y, bool upper, bool transpose, bool unitriangular) ->
      Tensor(out)
  args : (Tensor x, Tensor y, Tensor out, Tensor out_grad, bool upper, bool transpose,
      bool unitriangular)
  output : Tensor(x_grad), Tensor(y_grad)
  no_need_buffer : y
  composite : triangular_solve_grad(x, y, out, out_grad, upper, transpose, unitriangular)
