# Padding and dropout, for Paddle's data formats. cc/composite/images.cc computes them.

- op : paddle_pad
  args : (Tensor x, IntArray pad, str mode="constant", Scalar value=0.0, str data_format="",
      bool pad_from_left_axis=true)
  output : Tensor(out)
  description : >-
    Pads `x` by pairs of before and after counts. A negative count cuts elements off. A pair for
    every axis starts from the first axis, unless `pad_from_left_axis` is false. Fewer pairs start
    from the last spatial axis and go backwards: left, right, top, bottom. `mode` is constant,
    reflect, replicate or circular.
  python : [nn.functional]
  python_names : [pad]
  python_args : (x | input, pad, mode, value, data_format, pad_from_left_axis, name)
  composite : paddle_pad

- op : dropout2d
  args : (Tensor x, Scalar p=0.5, bool training=true, str data_format="NCHW")
  output : Tensor(out)
  description : >-
    `dropout` of whole channels of a batch of images. When nothing is dropped, it is a view of `x`.
  python : [nn.functional]
  python_args : (x, p, training, data_format, name)
  composite : dropout2d
  random : true
  view : (x -> out)
