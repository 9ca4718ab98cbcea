# Convolution, pooling and batch normalisation, with channels on axis 1.

- op : conv2d
  args : (Tensor x, Tensor weight, Tensor bias, IntArray stride={1}, IntArray padding={0}, IntArray
      dilation={1}, int groups=1, bool same=false)
  output : Tensor(out)
  amp : half
  description : >-
    Cross-correlates `x` [N, C, H, W] with `weight` [M, C / groups, kH, kW]. `padding` is one
    number, two (H, W) or four (top, bottom, left, right); `same` pads so that each output size is
    the input size over the stride, rounded up.
  dtypes : [floating]
  infer_meta :
    func : Conv2dInferMeta
  kernel :
    func : conv2d
  npu : kernel
  optional : bias
  backward : conv2d_grad

- op : max_pool2d
  args : (Tensor x, IntArray kernel_size, IntArray stride, IntArray padding={0}, bool
      ceil_mode=false, bool same=false)
  output : Tensor(out), Tensor(mask)
  description : >-
    The largest element of each window of `x` [N, C, H, W], and its int64 position in the flattened
    H x W plane. `padding` and `same` are as for `conv2d`. A window of only padding gives the lowest
    float, and the position -1.
  dtypes : [floating]
  infer_meta :
    func : MaxPool2dInferMeta
  kernel :
    func : max_pool2d
  npu : kernel
  backward : max_pool2d_grad

- op : avg_pool2d
  args : (Tensor x, IntArray kernel_size, IntArray stride, IntArray padding={0}, bool
      ceil_mode=false, bool same=false, bool exclusive=true, int divisor=0)
  output : Tensor(out)
  description : >-
    The mean of each window of `x` [N, C, H, W]. With `exclusive`, padding is not counted. A
    `divisor` other than 0 replaces the count. A window of only padding gives 0.
  dtypes : [floating]
  infer_meta :
    func : AvgPool2dInferMeta
    param : [x, kernel_size, stride, padding, ceil_mode, same]
  kernel :
    func : avg_pool2d
  npu : kernel
  backward : avg_pool2d_grad

- op : adaptive_max_pool2d
  args : (Tensor x, IntArray output_size)
  output : Tensor(out), Tensor(mask)
  description : >-
    `max_pool2d` with windows chosen to give a plane of `output_size`.
  dtypes : [floating]
  infer_meta :
    func : AdaptiveMaxPool2dInferMeta
  kernel :
    func : adaptive_max_pool2d
    param : [x]
  npu : kernel
  backward : adaptive_max_pool2d_grad

- op : adaptive_avg_pool2d
  args : (Tensor x, IntArray output_size)
  output : Tensor(out)
  description : >-
    `avg_pool2d` with windows chosen to give a plane of `output_size`.
  dtypes : [floating]
  infer_meta :
    func : AdaptiveAvgPool2dInferMeta
  kernel :
    func : adaptive_avg_pool2d
    param : [x]
  npu : kernel
  backward : adaptive_avg_pool2d_grad

- op : batch_norm
  args : (Tensor x, Tensor running_mean, Tensor running_var, Tensor weight, Tensor bias, bool
      training=false, double momentum=0.9, double epsilon=1e-5)
  output : Tensor(out), Tensor(next_mean), Tensor(next_var), Tensor(mean), Tensor(inv_std)
  amp_wide : running_mean, running_var, weight, bias
  description : >-
    Normalises each channel of `x` by the statistics of the batch when `training`, else by the
    running ones. Also returns the next running mean and variance, which carry no gradient; it
    writes to no input.
  dtypes : [floating]
  infer_meta :
    func : BatchNormInferMeta
    param : [x, running_mean, running_var, weight, bias, training, epsilon]
  kernel :
    func : batch_norm
  npu : kernel
  optional : weight, bias
  intermediate : mean, inv_std
  backward : batch_norm_grad
