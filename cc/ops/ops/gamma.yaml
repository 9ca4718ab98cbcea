# The logarithm of the gamma function, and its derivative.

- op : lgamma
  args : (Tensor x)
  output : Tensor(out)
  description : >-
    The logarithm of the size of the gamma function.
  python : [oarlock, Tensor]
  python_names : [lgamma, gammaln]
  python_args : (x | input, name)
  inplace : (x -> out)
  dtypes : [any]
  simd : vector_lgamma
  backward : lgamma_grad

- op : digamma
  args : (Tensor x)
  output : Tensor(out)
  description : >-
    The derivative of `lgamma`.
  python : [oarlock, Tensor]
  python_args : (x | input, name)
  inplace : (x -> out)
  dtypes : [any]
  simd : vector_digamma
  backward : digamma_grad
