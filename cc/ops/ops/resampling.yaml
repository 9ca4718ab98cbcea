# Changes of resolution. cc/composite has interpolate.cc and transposed_convolution.cc for them.

- op : interpolate
  args : (Tensor x, IntArray size={}, Scalar[] scale_factor={}, str mode="nearest", bool
      align_corners=false, int align_mode=0, str data_format="", bool recompute_scale_factor=false,
      bool antialias=false)
  output : Tensor(out)
  description : >-
    Resizes the one to three spatial axes to `size`, or by `scale_factor`. `mode` is nearest, area,
    linear, bilinear, trilinear or bicubic. `align_corners` keeps the centres of the first and last
    elements in place. Without it the outer edges stay, or for a linear mode with `align_mode` 1,
    the first centre. `recompute_scale_factor` takes the scale from the rounded size, and
    `antialias` widens the filter when shrinking.
  python : [nn.functional]
  python_args : (x | input, size, scale_factor, mode, align_corners, align_mode, data_format,
      recompute_scale_factor, antialias, name)
  python_overloads : [interpolate_like_pytorch]
  composite : interpolate

- op : upsample
  args : (Tensor x, IntArray size={}, Scalar[] scale_factor={}, str mode="nearest", bool
      align_corners=false, int align_mode=0, str data_format="")
  output : Tensor(out)
  description : >-
    `interpolate`, without its last options.
  python : [nn.functional]
  python_args : (x, size, scale_factor, mode, align_corners, align_mode, data_format, name)
  composite : upsample

- op : conv2d_transpose
  args : (Tensor x, Tensor weight, Tensor bias, IntArray stride={1}, IntArray padding={0}, IntArray
      output_padding={0}, IntArray dilation={1}, int groups=1, IntArray output_size={}, bool
      same=false)
  output : Tensor(out)
  amp : half
  description : >-
    The gradient of `conv2d` for its input, given `x` [N, C, H, W] for its output and `weight` [C, M
    / groups, kH, kW]. `output_padding` or `output_size` chooses among the sizes that the input
    could have. `same` takes the padding that `conv2d` would give to `x`.
  dtypes : [floating]
  optional : bias
  composite : conv2d_transpose

- op : conv2d_transpose_at_once
  args : (Tensor x, Tensor weight, Tensor bias, IntArray stride, IntArray padding, IntArray
      dilation, int groups, IntArray size)
  output : Tensor(out)
  description : >-
    The CPU's kernel for `conv2d_transpose`. `size` is the height and width of the result, which
    `conv2d` must take to those of `x`.
  dtypes : [floating]
  optional : bias
  qualified : true
  backward : conv2d_transpose_at_once_grad
  infer_meta :
    func : Conv2dTransposeInferMeta
  kernel :
    func : conv2d_transpose_at_once

- op : conv3d_transpose
  args : (Tensor x, Tensor weight, Tensor bias, IntArray stride={1}, IntArray padding={0}, IntArray
      output_padding={0}, IntArray dilation={1}, int groups=1, IntArray output_size={}, bool
      same=false)
  output : Tensor(out)
  description : >-
    `conv2d_transpose` for `x` [N, C, D, H, W] and `weight` [C, M / groups, kD, kH, kW].
  optional : bias
  dtypes : [floating]
  amp : half
  composite : conv3d_transpose

- op : interpolate_like_pytorch
  args : (Tensor x, IntArray size={}, Scalar[] scale_factor={}, str mode="nearest", bool
      align_corners=false, bool recompute_scale_factor=false, bool antialias=false)
  output : Tensor(out)
  description : >-
    `interpolate` with PyTorch's order of arguments.
  invoke : interpolate(x, size, scale_factor, mode, align_corners, 0, "", recompute_scale_factor,
      antialias)
  qualified : true
