# Work on channels and groups of them. cc/composite/channels.cc computes it.

- op : group_norm
  args : (Tensor x, int num_groups, double epsilon=1e-5, Tensor weight, Tensor bias, str
      data_format="NCHW")
  output : Tensor(out)
  amp : float32
  amp_wide : weight, bias
  description : >-
    Normalises each of `num_groups` runs of a sample's channels to zero mean and unit variance.
    `weight` and `bias` have an element for each channel.
  python : [oarlock, nn.functional]
  python_args : (x | input, num_groups, epsilon | eps, weight, bias, data_format, name)
  dtypes : [floating]
  optional : weight, bias
  python_overloads : [group_norm_like_pytorch]
  composite : group_norm

- op : normalize_groups
  args : (Tensor x, Tensor weight, Tensor bias, double epsilon)
  output : Tensor(out)
  description : >-
    What `group_norm` runs on the CPU. `x` is [samples, groups, channels, elements], and the other
    two are [groups, channels].
  dtypes : [float32, float64]
  infer_meta :
    func : NormalizeGroupsInferMeta
    param : [x, weight, bias]
  kernel :
    func : normalize_groups
  backward : normalize_groups_grad
  qualified : true

- op : instance_norm
  args : (Tensor x, Tensor running_mean, Tensor running_var, Tensor weight, Tensor bias, bool
      use_input_stats=true, double momentum=0.9, double eps=1e-5, str data_format="NCHW")
  output : Tensor(out)
  amp : float32
  amp_wide : running_mean, running_var, weight, bias
  description : >-
    `group_norm` with a group for each channel. The running statistics are taken only in place of
    those of the input, and are never updated, so `momentum` changes nothing.
  python : [nn.functional]
  python_args : (x, running_mean, running_var, weight, bias, use_input_stats, momentum, eps,
      data_format, name)
  dtypes : [floating]
  optional : running_mean, running_var, weight, bias
  composite : instance_norm

- op : rms_norm
  args : (Tensor input, IntArray normalized_shape, Tensor weight, Scalar eps=1e-5)
  output : Tensor(out), Tensor(invvar)
  amp : float32
  amp_wide : weight
  description : >-
    Divides by the root mean square over the last axes, of shape `normalized_shape`, and multiplies
    by `weight`. The second output is a vector of the reciprocals of those roots.
  python : [nn.functional]
  python_args : (input, normalized_shape, weight, eps, name)
  dtypes : [floating]
  optional : weight
  composite : rms_norm

- op : local_response_norm
  args : (Tensor x, int size, Scalar alpha=1e-4, Scalar beta=0.75, Scalar k=1.0, str
      data_format="NCHW")
  output : Tensor(out)
  description : >-
    `x / (k + alpha * m) ** beta`, where `m` is the mean square of `size` neighbouring channels.
  python : [nn.functional]
  python_args : (x, size, alpha, beta, k, data_format, name)
  dtypes : [floating]
  composite : local_response_norm

- op : pixel_shuffle
  args : (Tensor x, int upscale_factor, str data_format="NCHW")
  output : Tensor(out)
  description : >-
    Turns [N, C * r * r, H, W] into [N, C, H * r, W * r], where r is `upscale_factor`.
  python : [nn.functional]
  python_args : (x, upscale_factor, data_format, name)
  composite : pixel_shuffle

- op : pixel_unshuffle
  args : (Tensor x, int downscale_factor, str data_format="NCHW")
  output : Tensor(out)
  description : >-
    The inverse of `pixel_shuffle`.
  python : [nn.functional]
  python_args : (x, downscale_factor, data_format, name)
  composite : pixel_unshuffle

- op : channel_shuffle
  args : (Tensor x, int groups, str data_format="NCHW")
  output : Tensor(out)
  description : >-
    Splits the channels of a batch of images into `groups` runs, and interleaves those.
  python : [nn.functional]
  python_args : (x, groups, data_format, name)
  composite : channel_shuffle

- op : dropout1d
  args : (Tensor input, Scalar p=0.5, bool training=true, bool inplace=false)
  output : Tensor(out)
  description : >-
    `dropout2d` for [N, C, L] or [C, L]. `inplace` must be false.
  python : [nn.functional]
  python_args : (input, p, training, inplace)
  dtypes : [floating]
  composite : dropout1d
  random : true
  view : (input -> out)

- op : dropout3d
  args : (Tensor x, Scalar p=0.5, bool training=true, str data_format="NCDHW")
  output : Tensor(out)
  description : >-
    `dropout2d` for a batch of volumes.
  python : [nn.functional]
  python_args : (x, p, training, data_format, name)
  dtypes : [floating]
  composite : dropout3d
  random : true
  view : (x -> out)

- op : group_norm_like_pytorch
  args : (Tensor x, int num_groups, Tensor weight, Tensor bias, double epsilon=1e-5)
  output : Tensor(out)
  description : >-
    `group_norm` with PyTorch's order of arguments.
  python_args : (input | x, num_groups, weight, bias, eps | epsilon)
  optional : weight, bias
  amp : float32
  amp_wide : weight, bias
  invoke : group_norm(x, num_groups, epsilon, weight, bias)
  qualified : true
