- backward_op : add_grad
  forward : add (Tensor x, Tensor y) -> Tensor(out)
  args : (Tensor x, Tensor y, Tensor out_grad)
  output : Tensor(x_grad), Tensor(y_grad)
  infer_meta :
    func : BinaryGradInferMeta
  kernel :
    func : add_grad
  composite : add_grad(x, y, out_grad, x_grad, y_grad)
  no_need_buffer : x, y

- backward_op : subtract_grad
  forward : subtract (Tensor x, Tensor y) -> Tensor(out)
  args : (Tensor x, Tensor y, Tensor out_grad)
  output : Tensor(x_grad), Tensor(y_grad)
  infer_meta :
    func : BinaryGradInferMeta
  kernel :
    func : subtract_grad
  composite : subtract_grad(x, y, out_grad, x_grad, y_grad)
  no_need_buffer : x, y

- backward_op : multiply_grad
  forward : multiply (Tensor x, Tensor y) -> Tensor(out)
  args : (Tensor x, Tensor y, Tensor out_grad)
  output : Tensor(x_grad), Tensor(y_grad)
  infer_meta :
    func : BinaryGradInferMeta
  kernel :
    func : multiply_grad
  composite : multiply_grad(x, y, out_grad, x_grad, y_grad)

- backward_op : divide_grad
  forward : divide (Tensor x, Tensor y) -> Tensor(out)
  args : (Tensor x, Tensor y, Tensor out_grad)
  output : Tensor(x_grad), Tensor(y_grad)
  infer_meta :
    func : BinaryGradInferMeta
  kernel :
    func : divide_grad
  composite : divide_grad(x, y, out_grad, x_grad, y_grad)

- backward_op : remainder_grad
  forward : remainder (Tensor x, Tensor y) -> Tensor(out)
  args : (Tensor x, Tensor y, Tensor out_grad)
  output : Tensor(x_grad), Tensor(y_grad)
  infer_meta :
    func : BinaryGradInferMeta
  kernel :
    func : remainder_grad
  composite : remainder_grad(x, y, out_grad, x_grad, y_grad)

- backward_op : pow_grad
  forward : pow (Tensor x, Tensor y) -> Tensor(out)
  args : (Tensor x, Tensor y, Tensor out_grad)
  output : Tensor(x_grad), Tensor(y_grad)
  infer_meta :
    func : BinaryGradInferMeta
  kernel :
    func : pow_grad
  composite : pow_grad(x, y, out_grad, x_grad, y_grad)

- backward_op : maximum_grad
  forward : maximum (Tensor x, Tensor y) -> Tensor(out)
  args : (Tensor x, Tensor y, Tensor out_grad)
  output : Tensor(x_grad), Tensor(y_grad)
  infer_meta :
    func : BinaryGradInferMeta
  kernel :
    func : maximum_grad
  composite : maximum_grad(x, y, out_grad, x_grad, y_grad)

- backward_op : minimum_grad
  forward : minimum (Tensor x, Tensor y) -> Tensor(out)
  args : (Tensor x, Tensor y, Tensor out_grad)
  output : Tensor(x_grad), Tensor(y_grad)
  infer_meta :
    func : BinaryGradInferMeta
  kernel :
    func : minimum_grad
  composite : minimum_grad(x, y, out_grad, x_grad, y_grad)

- backward_op : atan2_grad
  forward : atan2 (Tensor x, Tensor y) -> Tensor(out)
  args : (Tensor x, Tensor y, Tensor out_grad)
  output : Tensor(x_grad), Tensor(y_grad)
  infer_meta :
    func : BinaryGradInferMeta
  kernel :
    func : atan2_grad
  composite : atan2_grad(x, y, out_grad, x_grad, y_grad)

- backward_op : neg_grad
  forward : neg (Tensor x) -> Tensor(out)
  args : (Tensor out_grad)
  output : Tensor(x_grad)
  invoke : neg(out_grad)

- backward_op : abs_grad
  forward : abs (Tensor x) -> Tensor(out)
  args : (Tensor x, Tensor out_grad)
  output : Tensor(x_grad)
  infer_meta :
    func : UnchangedInferMeta
    param : [out_grad]
  kernel :
    func : abs_grad
  composite : abs_grad(x, out_grad, x_grad)

- backward_op : sign_grad
  forward : sign (Tensor x) -> Tensor(out)
  args : (Tensor out_grad)
  output : Tensor(x_grad)
  infer_meta :
    func : UnchangedInferMeta
    param : [out_grad]
  kernel :
    func : step_grad
  composite : step_grad(out_grad, x_grad)

- backward_op : square_grad
  forward : square (Tensor x) -> Tensor(out)
  args : (Tensor x, Tensor out_grad)
  output : Tensor(x_grad)
  infer_meta :
    func : UnchangedInferMeta
    param : [out_grad]
  kernel :
    func : square_grad
  composite : square_grad(x, out_grad, x_grad)

- backward_op : scale_grad
  forward : scale (Tensor x, Scalar scale, Scalar bias, bool bias_after_scale) -> Tensor(out)
  args : (Tensor out_grad, Scalar scale, Scalar bias, bool bias_after_scale)
  output : Tensor(x_grad)
  invoke : scale(out_grad, scale, 0.0, true)

- backward_op : clip_grad
  forward : clip (Tensor x, Scalar min, Scalar max) -> Tensor(out)
  args : (Tensor x, Tensor out_grad, Scalar min, Scalar max)
  output : Tensor(x_grad)
  infer_meta :
    func : UnchangedInferMeta
    param : [out_grad]
  kernel :
    func : clip_grad
  composite : clip_grad(x, out_grad, min, max, x_grad)
