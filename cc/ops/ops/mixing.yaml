# Features combined with, or moved among, others. cc/composite/mixing.cc computes them.

- op : bilinear
  args : (Tensor x1, Tensor x2, Tensor weight, Tensor bias)
  output : Tensor(out)
  description : >-
    Column k is `x1 @ weight[k] @ x2 + bias[0, k]`, for each row of `x1` and of `x2`.
  python : [nn.functional]
  python_args : (x1, x2, weight, bias, name)
  optional : bias
  dtypes : [floating]
  amp : half
  composite : bilinear

- op : swiglu
  args : (Tensor x, Tensor y)
  output : Tensor(out)
  description : >-
    `silu(x) * y`. Without `y`, the two are the halves of the last axis of `x`.
  python : [nn.functional]
  python_args : (x, y, name)
  optional : y
  dtypes : [floating]
  composite : swiglu

- op : temporal_shift
  args : (Tensor x, int seg_num, Scalar shift_ratio=0.25, str data_format="NCHW")
  output : Tensor(out)
  description : >-
    For a batch of clips of `seg_num` frames each: the first `shift_ratio` of the channels come from
    the frame before, and as many more from the frame after. Zeros lie beyond a clip.
  python : [nn.functional]
  python_args : (x, seg_num, shift_ratio, name, data_format)
  dtypes : [floating]
  composite : temporal_shift

- op : zeropad2d
  args : (Tensor x, IntArray padding, str data_format="NCHW")
  output : Tensor(out)
  description : >-
    Adds zeros to the left, right, top and bottom of images.
  python : [nn.functional]
  python_args : (x, padding, data_format, name)
  composite : zeropad2d

- op : softmax_by_rank
  args : (Tensor input, IntArray dim={}, DataType dtype=DataType::UNDEFINED)
  output : Tensor(out)
  description : >-
    `nn.functional.softmax` with PyTorch's arguments. Without `dim` the axis is 0 for 0, 1 or 3
    axes, and 1 otherwise.
  python : [oarlock, Tensor]
  python_args : (input, dim, dtype)
  python_names : [softmax]
  amp : float32
  composite : softmax_by_rank

- op : scale_gradient
  args : (Tensor x, Tensor factor)
  output : Tensor(out)
  description : >-
    A copy of `x`, whose gradient is multiplied by `factor`. That broadcasts to `x`.
  backward : scale_gradient_grad
  dtypes : [floating]
  amp : keep
  composite : scale_gradient
