# The gradients of ops/transcendental.yaml and ops/gamma.yaml.

- backward_op : erfinv_grad
  forward : erfinv (Tensor x) -> Tensor(out)
  args : (Tensor out, Tensor out_grad)
  output : Tensor(x_grad)
  formula : out_grad * sqrt(pi) / 2 * exp(out * out)

- backward_op : bessel_i_grad
  forward : bessel_i (Tensor x, int order, bool scaled) -> Tensor(out)
  args : (Tensor x, Tensor out_grad, int order, bool scaled)
  output : Tensor(x_grad)
  composite : bessel_i_grad(x, out_grad, order, scaled)

- backward_op : digamma_derivative_grad
  forward : digamma_derivative (Tensor x, int n) -> Tensor(out)
  args : (Tensor x, Tensor out_grad, int n)
  output : Tensor(x_grad)
  composite : digamma_derivative_grad(x, out_grad, n)

- backward_op : incomplete_gamma_grad
  forward : incomplete_gamma (Tensor x, Tensor y, bool upper) -> Tensor(out)
  args : (Tensor x, Tensor y, Tensor out_grad, bool upper)
  output : Tensor(y_grad)
  composite : incomplete_gamma_grad(x, y, out_grad, upper)

- backward_op : lgamma_grad
  forward : lgamma (Tensor x) -> Tensor(out)
  args : (Tensor x, Tensor out_grad)
  output : Tensor(x_grad)
  formula : out_grad * digamma(x)

- backward_op : digamma_grad
  forward : digamma (Tensor x) -> Tensor(out)
  args : (Tensor x, Tensor out_grad)
  output : Tensor(x_grad)
  composite : digamma_grad(x, out_grad)
