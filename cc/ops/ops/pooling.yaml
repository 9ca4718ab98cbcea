# Pooling that is made of the 2-d kernels, or of indexing. cc/composite/pooling.cc computes it.

- op : max_pool3d
  args : (Tensor x, IntArray kernel_size, IntArray stride, IntArray padding={0}, bool
      ceil_mode=false, bool same=false)
  output : Tensor(out), Tensor(mask)
  description : >-
    `max_pool2d` for `x` [N, C, D, H, W]. `padding` is one, three or six numbers.
  dtypes : [floating]
  composite : max_pool3d

- op : avg_pool3d
  args : (Tensor x, IntArray kernel_size, IntArray stride, IntArray padding={0}, bool
      ceil_mode=false, bool same=false, bool exclusive=true, int divisor=0)
  output : Tensor(out)
  description : >-
    `avg_pool2d` for `x` [N, C, D, H, W]. `padding` is one, three or six numbers.
  dtypes : [floating]
  composite : avg_pool3d

- op : adaptive_max_pool3d
  args : (Tensor x, IntArray output_size)
  output : Tensor(out), Tensor(mask)
  description : >-
    `adaptive_max_pool2d` for `x` [N, C, D, H, W].
  dtypes : [floating]
  composite : adaptive_max_pool3d

- op : adaptive_avg_pool3d
  args : (Tensor x, IntArray output_size)
  output : Tensor(out)
  description : >-
    `adaptive_avg_pool2d` for `x` [N, C, D, H, W].
  dtypes : [floating]
  composite : adaptive_avg_pool3d

- op : lp_pool2d
  args : (Tensor x, Scalar norm_type, IntArray kernel_size, IntArray stride, IntArray padding={0},
      bool ceil_mode=false, bool same=false)
  output : Tensor(out)
  description : >-
    The sum of each window's elements to the power `norm_type`, to the inverse power. With infinity
    it is the largest element. The windows are those of `max_pool2d`.
  dtypes : [floating]
  composite : lp_pool2d

- op : fractional_max_pool
  args : (Tensor x, IntArray output_size, IntArray kernel_size={}, Scalar[] random_u={})
  output : Tensor(out), Tensor(mask)
  description : >-
    Max pooling of the axes after the first two, in windows whose uneven steps `random_u`, between 0
    and 1, decides. It is drawn if it is not given. Without `kernel_size` each window ends where the
    next starts. The mask is as for `max_pool2d`.
  random : true
  dtypes : [floating]
  composite : fractional_max_pool

- op : max_unpool1d
  args : (Tensor x, Tensor indices, IntArray kernel_size, IntArray stride={}, IntArray padding={0},
      str data_format="NCL", IntArray output_size={})
  output : Tensor(out)
  description : >-
    Puts each element of `x` where `indices`, the mask of `max_pool1d`, says, among zeros.
    `output_size` chooses among the sizes that the pooled input could have.
  python : [nn.functional]
  python_args : (x | input, indices, kernel_size, stride, padding, data_format, output_size, name)
  dtypes : [floating]
  composite : max_unpool1d

- op : max_unpool2d
  args : (Tensor x, Tensor indices, IntArray kernel_size, IntArray stride={}, IntArray padding={0},
      str data_format="NCHW", IntArray output_size={})
  output : Tensor(out)
  description : >-
    Puts each element of `x` where `indices`, the mask of `max_pool2d`, says, among zeros.
    `output_size` chooses among the sizes that the pooled input could have.
  python : [nn.functional]
  python_args : (x | input, indices, kernel_size, stride, padding, data_format, output_size, name)
  dtypes : [floating]
  composite : max_unpool2d

- op : max_unpool3d
  args : (Tensor x, Tensor indices, IntArray kernel_size, IntArray stride={}, IntArray padding={0},
      str data_format="NCDHW", IntArray output_size={})
  output : Tensor(out)
  description : >-
    Puts each element of `x` where `indices`, the mask of `max_pool3d`, says, among zeros.
    `output_size` chooses among the sizes that the pooled input could have.
  python : [nn.functional]
  python_args : (x | input, indices, kernel_size, stride, padding, data_format, output_size, name)
  dtypes : [floating]
  composite : max_unpool3d
