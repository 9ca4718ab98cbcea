# Formulas of single elements. cc/composite/elements.cc computes them.

- op : nan_to_num
  args : (Tensor x, Scalar nan=0.0, Scalar[] posinf={}, Scalar[] neginf={})
  output : Tensor(out)
  description : >-
    Replaces NaN and the infinities, which by default become the dtype's finite extremes.
  python : [oarlock, Tensor]
  python_args : (x | input, nan, posinf, neginf, name)
  inplace : (x -> out)
  composite : nan_to_num

- op : count_nonzero
  args : (Tensor x, IntArray axis={}, bool keepdim=false)
  output : Tensor(out)
  description : How many elements over the given axes, or over all of them, are not zero.
  python : [oarlock, Tensor]
  python_args : (x | input, axis | dim, keepdim, name)
  composite : count_nonzero
