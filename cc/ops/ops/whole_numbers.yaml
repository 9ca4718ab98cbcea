# Divisors. cc/composite/whole_numbers.cc computes them.

- op : gcd
  args : (Tensor x, Tensor y)
  output : Tensor(out)
  description : >-
    The greatest common divisor, which is 0 for two zeros.
  python : [oarlock, Tensor]
  python_args : (x | input, y | other, name)
  dtypes : [integer]
  inplace : (x -> out)
  promote : [x, y]
  composite : gcd

- op : lcm
  args : (Tensor x, Tensor y)
  output : Tensor(out)
  description : >-
    The least common multiple, which is 0 if either is.
  python : [oarlock, Tensor]
  python_args : (x | input, y | other, name)
  dtypes : [integer]
  inplace : (x -> out)
  promote : [x, y]
  composite : lcm
