# Windows and samples of images. cc/composite has patches.cc and sampling_grids.cc for them.

- op : unfold_patches
  args : (Tensor x, IntArray kernel_sizes, IntArray strides={1}, IntArray paddings={0},
      IntArray dilations={1})
  output : Tensor(out)
  description : >-
    The windows of `x` [N, C, H, W] as the columns of [N, C * kH * kW, L]. Four `paddings` are top,
    left, bottom and right.
  python : [nn.functional]
  python_names : [unfold]
  python_args : (x, kernel_sizes, strides, paddings, dilations, name)
  composite : unfold_patches

- op : fold
  args : (Tensor x, IntArray output_sizes, IntArray kernel_sizes, IntArray strides={1},
      IntArray paddings={0}, IntArray dilations={1})
  output : Tensor(out)
  description : >-
    Adds each column of `x` to the window of an image of `output_sizes` that `unfold` takes it from.
  python : [nn.functional]
  python_args : (x | input, output_sizes | output_size, kernel_sizes | kernel_size,
      strides | stride, paddings | padding, dilations | dilation, name)
  dtypes : [floating]
  composite : fold

- op : conv3d
  args : (Tensor x, Tensor weight, Tensor bias, IntArray stride={1}, IntArray padding={0},
      IntArray dilation={1}, int groups=1, bool same=false)
  output : Tensor(out)
  amp : half
  description : >-
    `conv2d` for `x` [N, C, D, H, W] and `weight` [M, C / groups, kD, kH, kW]. `padding` is one,
    three or six numbers.
  dtypes : [floating]
  optional : bias
  composite : conv3d

- op : affine_grid
  args : (Tensor theta, IntArray out_shape, bool align_corners=true)
  output : Tensor(out)
  description : >-
    The grid for `grid_sample` that the matrices `theta`, [N, 2, 3] or [N, 3, 4], make of the
    positions in a result of `out_shape`.
  python : [nn.functional]
  python_args : (theta, out_shape, align_corners, name)
  dtypes : [floating]
  composite : affine_grid

- op : grid_sample
  args : (Tensor x, Tensor grid, str mode="bilinear", str padding_mode="zeros",
      bool align_corners=true)
  output : Tensor(out)
  description : >-
    Reads images or volumes at the positions in `grid`, [N, H, W, 2] or [N, D, H, W, 3]. A position
    lists the last axis first, and runs from -1 to 1: between the outer centres with
    `align_corners`, else between the outer edges. `mode` is bilinear or nearest, and `padding_mode`
    is zeros, border or reflection.
  python : [nn.functional]
  python_args : (x | input, grid, mode, padding_mode, align_corners, name)
  dtypes : {x : [floating], grid : [floating]}
  composite : grid_sample
