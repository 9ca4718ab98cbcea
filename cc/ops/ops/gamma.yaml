# The gamma function. cc/composite/gamma.cc computes them.

- op : lgamma
  args : (Tensor x)
  output : Tensor(out)
  description : >-
    The logarithm of the size of the gamma function.
  python : [oarlock, Tensor]
  python_names : [lgamma, gammaln]
  python_args : (x | input, name)
  inplace : (x -> out)
  composite : lgamma

- op : digamma
  args : (Tensor x)
  output : Tensor(out)
  description : >-
    The derivative of `lgamma`.
  python : [oarlock, Tensor]
  python_args : (x | input, name)
  inplace : (x -> out)
  composite : digamma
