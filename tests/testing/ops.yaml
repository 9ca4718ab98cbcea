# Each op is meant to give x * y. All but the first have the mistake that their names tell.

- op : right
  args : (Tensor x, Tensor y)
  output : Tensor(out)
  dtypes : [float64]
  infer_meta : {func : SameShapesInferMeta}
  kernel : {func : right}
  inplace : (x -> out)
  backward : right_grad

- op : lacks_a_dtype
  args : (Tensor x, Tensor y)
  output : Tensor(out)
  dtypes : [float32, float64]
  infer_meta : {func : SameShapesInferMeta}
  kernel : {func : right}

- op : ignores_strides
  args : (Tensor x, Tensor y)
  output : Tensor(out)
  dtypes : [float64]
  infer_meta : {func : SameShapesInferMeta}
  kernel : {func : ignores_strides}

- op : ignores_repeats
  args : (Tensor x, Tensor y)
  output : Tensor(out)
  dtypes : [float64]
  infer_meta : {func : SameShapesInferMeta}
  kernel : {func : ignores_repeats}

- op : ignores_shapes
  args : (Tensor x, Tensor y)
  output : Tensor(out)
  dtypes : [float64]
  infer_meta : {func : UnchangedInferMeta, param : [x]}
  kernel : {func : ignores_shapes}

- op : needs_elements
  args : (Tensor x, Tensor y)
  output : Tensor(out)
  dtypes : [float64]
  infer_meta : {func : SameShapesInferMeta}
  kernel : {func : needs_elements}

- op : needs_an_axis
  args : (Tensor x, Tensor y)
  output : Tensor(out)
  dtypes : [float64]
  infer_meta : {func : SameShapesInferMeta}
  kernel : {func : needs_an_axis}

- op : needs_its_option
  args : (Tensor x, Tensor y)
  output : Tensor(out)
  dtypes : [float64]
  infer_meta : {func : UnchangedInferMeta, param : [x]}
  kernel : {func : needs_its_option}
  optional : y

- op : skips_the_last
  args : (Tensor x, Tensor y)
  output : Tensor(out)
  dtypes : [float64]
  infer_meta : {func : SameShapesInferMeta}
  kernel : {func : skips_the_last}

- op : scribbles
  args : (Tensor x, Tensor y)
  output : Tensor(out)
  dtypes : [float64]
  infer_meta : {func : SameShapesInferMeta}
  kernel : {func : scribbles}

- op : clears_first
  args : (Tensor x, Tensor y)
  output : Tensor(out)
  dtypes : [float64]
  infer_meta : {func : SameShapesInferMeta}
  kernel : {func : clears_first}
  inplace : (x -> out)

- op : miscounts
  args : (Tensor x, Tensor y)
  output : Tensor(out)
  dtypes : [float64]
  infer_meta : {func : MiscountingInferMeta}
  kernel : {func : right}

- op : hides_its_dice
  args : (Tensor x, Tensor y)
  output : Tensor(out)
  dtypes : [float64]
  infer_meta : {func : SameShapesInferMeta}
  kernel : {func : hides_its_dice}

- op : differs_on_npu
  args : (Tensor x, Tensor y)
  output : Tensor(out)
  dtypes : [float32, float64]
  infer_meta : {func : SameShapesInferMeta}
  kernel : {func : differs_on_npu}
  npu : Maximum(x, y, out)

- op : wrong_slope
  args : (Tensor x, Tensor y)
  output : Tensor(out)
  dtypes : [float64]
  infer_meta : {func : SameShapesInferMeta}
  kernel : {func : right}
  backward : wrong_slope_grad

- op : wants_both
  args : (Tensor x, Tensor y)
  output : Tensor(out)
  dtypes : [float64]
  infer_meta : {func : SameShapesInferMeta}
  kernel : {func : right}
  backward : wants_both_grad

- op : accumulates
  args : (Tensor x, Tensor y)
  output : Tensor(out)
  dtypes : [float64]
  infer_meta : {func : SameShapesInferMeta}
  kernel : {func : right}
  backward : accumulates_grad

- op : dense_gradient
  args : (Tensor x, Tensor y)
  output : Tensor(out)
  dtypes : [float64]
  infer_meta : {func : SameShapesInferMeta}
  kernel : {func : right}
  backward : dense_gradient_grad

- op : unrecorded_rule
  args : (Tensor x, Tensor y)
  output : Tensor(out)
  dtypes : [float64]
  infer_meta : {func : SameShapesInferMeta}
  kernel : {func : right}
  backward : unrecorded_rule_grad
