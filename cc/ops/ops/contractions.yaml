# Sums of products. cc/composite/contractions.cc computes them.

- op : einsum
  args : (str equation, Tensor[] operands)
  output : Tensor(out)
  amp : half
  description : >-
    The sum of products that `equation` spells in Einstein notation, such as "bij,bjk->bik". `...`
    stands for axes that broadcast. With no `->`, the result has those, and then the letters that
    occur once, in alphabetical order. Operands are multiplied in pairs, from the left.
  python : [oarlock]
  python_args : (equation, *operands)
  composite : einsum

- op : tensordot
  args : (Tensor x, Tensor y, IntArray x_axes, IntArray y_axes)
  output : Tensor(out)
  amp : half
  description : >-
    The sum of products over pairs of axes. The other axes of `x` come before those of `y`.
  composite : tensordot

- op : inner
  args : (Tensor x, Tensor y)
  output : Tensor(out)
  amp : half
  description : >-
    The sum of products over the last axes. A 0-d tensor multiplies the other.
  python : [oarlock, Tensor]
  python_args : (x | input, y | other, name)
  composite : inner
