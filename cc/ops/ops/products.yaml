# Products of vectors and matrices. cc/composite/products.cc computes them.

- op : mm
  args : (Tensor input, Tensor mat2)
  output : Tensor(out)
  amp : half
  description : The matrix product, as `matmul` computes it.
  python : [oarlock, Tensor]
  python_args : (input, mat2, name)
  invoke : matmul(input, mat2)
  qualified : true

- op : bmm
  args : (Tensor x, Tensor y)
  output : Tensor(out)
  amp : half
  description : The products of two stacks of as many matrices.
  python : [oarlock, Tensor]
  python_args : (x | input, y | mat2, name)
  composite : bmm

- op : mv
  args : (Tensor x, Tensor vec)
  output : Tensor(out)
  amp : half
  description : The product of a matrix and a vector.
  python : [oarlock, Tensor]
  python_args : (x | input, vec, name)
  composite : mv

- op : dot
  args : (Tensor x, Tensor y)
  output : Tensor(out)
  description : >-
    The inner product of two vectors, or of each pair of rows of two matrices of one shape.
  python : [oarlock, Tensor]
  python_args : (x | input, y | tensor, name)
  composite : dot

- op : outer
  args : (Tensor x, Tensor y)
  output : Tensor(out)
  description : The matrix of products of the elements of `x` and `y`, each flattened.
  python : [oarlock, Tensor]
  python_names : [outer, ger]
  python_args : (x | input, y | vec2, name)
  composite : outer

- op : addmm
  args : (Tensor input, Tensor x, Tensor y, Scalar beta=1.0, Scalar alpha=1.0)
  output : Tensor(out)
  amp : half
  description : >-
    `beta * input + alpha * (x @ y)`, where `input` is broadcast to the product. A factor of 0
    leaves its term out, even where that is NaN or infinite.
  python : [oarlock, Tensor]
  python_args : (input, x, y, beta, alpha, name)
  composite : addmm
  inplace : (input -> out)
