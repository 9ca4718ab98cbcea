# The gradients of ops/bits.yaml.

- backward_op : frexp_grad
  forward : frexp (Tensor x) -> Tensor(mantissa), Tensor(exponent)
  args : (Tensor exponent, Tensor mantissa_grad)
  output : Tensor(x_grad)
  composite : frexp_grad(exponent, mantissa_grad)
