- backward_op : coo_tensor_grad
  forward : coo_tensor (Tensor indices, Tensor values, IntArray shape) -> Tensor(out)
  args : (Tensor indices, Tensor values, Tensor out_grad)
  output : Tensor(values_grad)
  infer_meta :
    func : GradInferMeta
    param : [values, out_grad]
  kernel :
    func : coo_tensor_grad
    param : [indices, out_grad]
  no_need_buffer : values
  backward : coo_tensor_double_grad

- backward_op : coo_tensor_double_grad
  forward : coo_tensor_grad (Tensor indices, Tensor values, Tensor grad_out) -> Tensor(grad_values)
  args : (Tensor indices, Tensor grad_out, Tensor grad_values_grad)
  output : Tensor(grad_out_grad)
  invoke : coo_tensor(indices, grad_values_grad, grad_out.shape())
  no_need_buffer : grad_out

- backward_op : csr_tensor_grad
  forward : csr_tensor (Tensor crows, Tensor cols, Tensor values, IntArray shape) -> Tensor(out)
  args : (Tensor crows, Tensor cols, Tensor values, Tensor out_grad)
  output : Tensor(values_grad)
  infer_meta :
    func : GradInferMeta
    param : [values, out_grad]
  kernel :
    func : csr_tensor_grad
    param : [crows, cols, out_grad]
  no_need_buffer : values
  backward : csr_tensor_double_grad

- backward_op : csr_tensor_double_grad
  forward : csr_tensor_grad (Tensor crows, Tensor cols, Tensor values, Tensor grad_out) ->
      Tensor(grad_values)
  args : (Tensor crows, Tensor cols, Tensor grad_out, Tensor grad_values_grad)
  output : Tensor(grad_out_grad)
  invoke : csr_tensor(crows, cols, grad_values_grad, grad_out.shape())
  no_need_buffer : grad_out

- backward_op : to_dense_grad
  forward : to_dense (Tensor x) -> Tensor(out)
  args : (Tensor x, Tensor out_grad)
  output : Tensor(x_grad)
  infer_meta :
    func : GradInferMeta
    param : [x, out_grad]
  kernel :
    func : pattern_grad
  backward : to_dense_double_grad

- backward_op : to_dense_double_grad
  forward : to_dense_grad (Tensor x, Tensor grad_out) -> Tensor(grad_x)
  args : (Tensor grad_out, Tensor grad_x_grad)
  output : Tensor(grad_out_grad)
  composite : convert_double_grad(grad_out, grad_x_grad)

- backward_op : to_sparse_coo_grad
  forward : to_sparse_coo (Tensor x, int sparse_dim) -> Tensor(out)
  args : (Tensor x, Tensor out_grad)
  output : Tensor(x_grad)
  infer_meta :
    func : GradInferMeta
    param : [x, out_grad]
  kernel :
    func : convert_grad
    param : [out_grad]
  no_need_buffer : x
  backward : to_sparse_coo_double_grad

- backward_op : to_sparse_coo_double_grad
  forward : to_sparse_coo_grad (Tensor x, Tensor grad_out) -> Tensor(grad_x)
  args : (Tensor grad_out, Tensor grad_x_grad)
  output : Tensor(grad_out_grad)
  composite : convert_double_grad(grad_out, grad_x_grad)

- backward_op : to_sparse_csr_grad
  forward : to_sparse_csr (Tensor x) -> Tensor(out)
  args : (Tensor x, Tensor out_grad)
  output : Tensor(x_grad)
  infer_meta :
    func : GradInferMeta
    param : [x, out_grad]
  kernel :
    func : convert_grad
    param : [out_grad]
  no_need_buffer : x
  backward : to_sparse_csr_double_grad

- backward_op : to_sparse_csr_double_grad
  forward : to_sparse_csr_grad (Tensor x, Tensor grad_out) -> Tensor(grad_x)
  args : (Tensor grad_out, Tensor grad_x_grad)
  output : Tensor(grad_out_grad)
  composite : convert_double_grad(grad_out, grad_x_grad)

- backward_op : values_grad
  forward : values (Tensor x, int sparse_dim) -> Tensor(out)
  args : (Tensor x, Tensor out_grad)
  output : Tensor(x_grad)
  infer_meta :
    func : GradInferMeta
    param : [x, out_grad]
  kernel :
    func : values_grad
  backward : values_double_grad

- backward_op : values_double_grad
  forward : values_grad (Tensor x, Tensor grad_out) -> Tensor(grad_x)
  args : (Tensor grad_out, Tensor grad_x_grad)
  output : Tensor(grad_out_grad)
  composite : values_double_grad(grad_out, grad_x_grad)
  no_need_buffer : grad_out

- backward_op : relu_grad
  forward : relu (Tensor x) -> Tensor(out)
  args : (Tensor out, Tensor out_grad)
  output : Tensor(x_grad)
  infer_meta :
    func : GradInferMeta
    param : [out, out_grad]
  kernel :
    func : relu_grad
  backward : relu_double_grad

- backward_op : relu_double_grad
  forward : relu_grad (Tensor out, Tensor grad_out) -> Tensor(grad_x)
  args : (Tensor out, Tensor grad_out, Tensor grad_x_grad)
  output : Tensor(grad_out_grad)
  composite : relu_double_grad(out, grad_out, grad_x_grad)

- backward_op : add_grad
  forward : add (Tensor x, Tensor y) -> Tensor(out)
  args : (Tensor x, Tensor y, Tensor out_grad)
  output : Tensor(x_grad), Tensor(y_grad)
  composite : add_grad(x, y, out_grad)

- backward_op : matmul_grad
  forward : matmul (Tensor x, Tensor y) -> Tensor(out)
  args : (Tensor x, Tensor y, Tensor out_grad)
  output : Tensor(x_grad), Tensor(y_grad)
  infer_meta :
    func : BinaryGradInferMeta
    param : [x, y, out_grad]
  kernel :
    func : matmul_grad
  read_for : (y -> x_grad)
  backward : matmul_double_grad

- backward_op : matmul_double_grad
  forward : matmul_grad (Tensor x, Tensor y, Tensor grad_out) -> Tensor(grad_x), Tensor(grad_y)
  args : (Tensor x, Tensor y, Tensor grad_out, Tensor grad_x_grad, Tensor grad_y_grad)
  output : Tensor(x_grad), Tensor(y_grad), Tensor(grad_out_grad)
  composite : matmul_double_grad(x, y, grad_out, grad_x_grad, grad_y_grad)
  optional : grad_x_grad, grad_y_grad
