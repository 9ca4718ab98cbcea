# The gradients of ops.yaml.

- backward_op : right_grad
  forward : right (Tensor x, Tensor y) -> Tensor(out)
  args : (Tensor x, Tensor y, Tensor out_grad)
  output : Tensor(x_grad), Tensor(y_grad)
  infer_meta : {func : BothInferMeta, param : [x]}
  kernel : {func : right_grad}
  composite : right_grad(x, y, out_grad, x_grad, y_grad)

- backward_op : wrong_slope_grad
  forward : wrong_slope (Tensor x, Tensor y) -> Tensor(out)
  args : (Tensor x, Tensor y, Tensor out_grad)
  output : Tensor(x_grad), Tensor(y_grad)
  infer_meta : {func : BothInferMeta, param : [x]}
  kernel : {func : wrong_slope_grad}

- backward_op : wants_both_grad
  forward : wants_both (Tensor x, Tensor y) -> Tensor(out)
  args : (Tensor x, Tensor y, Tensor out_grad)
  output : Tensor(x_grad), Tensor(y_grad)
  infer_meta : {func : BothInferMeta, param : [x]}
  kernel : {func : wants_both_grad}

- backward_op : accumulates_grad
  forward : accumulates (Tensor x, Tensor y) -> Tensor(out)
  args : (Tensor x, Tensor y, Tensor out_grad)
  output : Tensor(x_grad), Tensor(y_grad)
  infer_meta : {func : BothInferMeta, param : [x]}
  kernel : {func : accumulates_grad}

- backward_op : dense_gradient_grad
  forward : dense_gradient (Tensor x, Tensor y) -> Tensor(out)
  args : (Tensor x, Tensor y, Tensor out_grad)
  output : Tensor(x_grad), Tensor(y_grad)
  infer_meta : {func : BothInferMeta, param : [x]}
  kernel : {func : dense_gradient_grad}

- backward_op : unrecorded_rule_grad
  forward : unrecorded_rule (Tensor x, Tensor y) -> Tensor(out)
  args : (Tensor x, Tensor y, Tensor out_grad)
  output : Tensor(x_grad), Tensor(y_grad)
  infer_meta : {func : BothInferMeta, param : [x]}
  kernel : {func : right_grad}
  composite : unrecorded_grad(x, y, out_grad, x_grad, y_grad)
