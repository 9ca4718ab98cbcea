- backward_op : sum_grad
  forward : sum (Tensor x, IntArray axis, DataType dtype, bool keepdim) -> Tensor(out)
  args : (Tensor x, Tensor out_grad, IntArray axis, DataType dtype, bool keepdim)
  output : Tensor(x_grad)
  infer_meta :
    func : GradInferMeta
    param : [x, out_grad]
  kernel :
    func : sum_grad
  npu : {func : kernel, dtypes : [any]}
  composite : sum_grad(x, out_grad, axis, dtype, keepdim, x_grad)
  no_need_buffer : x

- backward_op : mean_grad
  forward : mean (Tensor x, IntArray axis, bool keepdim) -> Tensor(out)
  args : (Tensor x, Tensor out_grad, IntArray axis, bool keepdim)
  output : Tensor(x_grad)
  infer_meta :
    func : GradInferMeta
    param : [x, out_grad]
  kernel :
    func : mean_grad
  npu : kernel
  composite : mean_grad(x, out_grad, axis, keepdim, x_grad)
  no_need_buffer : x

- backward_op : prod_grad
  forward : prod (Tensor x, IntArray axis, bool keepdim, DataType dtype) -> Tensor(out)
  args : (Tensor x, Tensor out_grad, IntArray axis, bool keepdim, DataType dtype)
  output : Tensor(x_grad)
  infer_meta :
    func : GradInferMeta
    param : [x, out_grad]
  kernel :
    func : prod_grad
  npu : kernel
  composite : prod_grad(x, out_grad, axis, keepdim, dtype, x_grad)

- backward_op : max_grad
  forward : max (Tensor x, IntArray axis, bool keepdim) -> Tensor(out)
  args : (Tensor x, Tensor out, Tensor out_grad, IntArray axis, bool keepdim)
  output : Tensor(x_grad)
  infer_meta :
    func : GradInferMeta
    param : [x, out_grad]
  kernel :
    func : extremum_grad
  npu : kernel
  composite : extremum_grad(x, out, out_grad, axis, keepdim, x_grad)

- backward_op : amax_grad
  forward : amax (Tensor x, IntArray axis, bool keepdim) -> Tensor(out)
  args : (Tensor x, Tensor out, Tensor out_grad, IntArray axis, bool keepdim)
  output : Tensor(x_grad)
  infer_meta :
    func : GradInferMeta
    param : [x, out_grad]
  kernel :
    func : extremum_grad
  composite : extremum_grad(x, out, out_grad, axis, keepdim, x_grad)

- backward_op : min_grad
  forward : min (Tensor x, IntArray axis, bool keepdim) -> Tensor(out)
  args : (Tensor x, Tensor out, Tensor out_grad, IntArray axis, bool keepdim)
  output : Tensor(x_grad)
  infer_meta :
    func : GradInferMeta
    param : [x, out_grad]
  kernel :
    func : extremum_grad
  composite : extremum_grad(x, out, out_grad, axis, keepdim, x_grad)

- backward_op : amin_grad
  forward : amin (Tensor x, IntArray axis, bool keepdim) -> Tensor(out)
  args : (Tensor x, Tensor out, Tensor out_grad, IntArray axis, bool keepdim)
  output : Tensor(x_grad)
  infer_meta :
    func : GradInferMeta
    param : [x, out_grad]
  kernel :
    func : extremum_grad
  composite : extremum_grad(x, out, out_grad, axis, keepdim, x_grad)

- backward_op : logsumexp_grad
  forward : logsumexp (Tensor x, IntArray axis, bool keepdim) -> Tensor(out)
  args : (Tensor x, Tensor out, Tensor out_grad, IntArray axis, bool keepdim)
  output : Tensor(x_grad)
  infer_meta :
    func : GradInferMeta
    param : [x, out_grad]
  kernel :
    func : logsumexp_grad
  npu : kernel
  composite : logsumexp_grad(x, out, out_grad, axis, keepdim, x_grad)

- backward_op : var_grad
  forward : var (Tensor x, IntArray axis, bool unbiased, bool keepdim) -> Tensor(out)
  args : (Tensor x, Tensor out_grad, IntArray axis, bool unbiased, bool keepdim)
  output : Tensor(x_grad)
  infer_meta :
    func : GradInferMeta
    param : [x, out_grad]
  kernel :
    func : var_grad
  npu : kernel
  composite : var_grad(x, out_grad, axis, unbiased, keepdim, x_grad)
