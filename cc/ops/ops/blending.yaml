# The core of interpolation and of sampling. cc/composite/blending.cc computes it.

- op : blend
  args : (Tensor x, Tensor indices, Tensor weights, int axis)
  output : Tensor(out)
  description : >-
    Slice `j` along `axis` is the sum, over the rows `t` of two matrices, of slice `indices[t, j]` of
    `x` times `weights[t, j]`.
  dtypes : {x : [float32, float64], indices : [int64]}
  composite : blend
  backward : blend_grad
