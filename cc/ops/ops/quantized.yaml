# Weights that are stored narrow. cc/composite/quantized.cc computes these.

- op : dequantize
  description : >-
    `weight` as `dtype`, with each row multiplied by its element of `scale`, whose last size is 1.
  args : (Tensor weight, Tensor scale, DataType dtype)
  output : Tensor(out)
  dtypes : {weight : [int8, floating], scale : [floating], dtype : [floating]}
  composite : dequantize
  optional : scale

- op : widened_weight
  description : >-
    `dequantize` of a matrix, transposed if asked, as a contiguous tensor that refuses to be written
    to, also through its views.
  args : (Tensor weight, Tensor scale, DataType dtype, bool transposed)
  output : Tensor(out)
  dtypes : {weight : [int8, floating], scale : [floating], dtype : [floating]}
  composite : widened_weight
  optional : scale

- op : quantized_linear
  description : >-
    x @ dequantize(weight, scale).T + bias in the dtype of `x`, for a weight of shape [out, in].
    Neither `weight` nor `scale` gets a gradient.
  args : (Tensor x, Tensor weight, Tensor scale, Tensor bias)
  output : Tensor(out)
  amp : keep
  dtypes : {x : [floating], weight : [int8, floating], scale : [floating], bias : [floating]}
  composite : quantized_linear
  optional : scale, bias
