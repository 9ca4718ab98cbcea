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

- backward_op : to_dense_grad
  forward : to_dense (Tensor x) -> Tensor(out)
  args : (Tensor x, Tensor out_grad)
  output : Tensor(x_grad)
  infer_meta :
    func : GradInferMeta
    param : [x, out_grad]
  kernel :
    func : pattern_grad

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

- backward_op : values_grad
  forward : values (Tensor x, int sparse_dim) -> Tensor(out)
  args : (Tensor x, Tensor out_grad)
  output : Tensor(x_grad)
  infer_meta :
    func : GradInferMeta
    param : [x, out_grad]
  kernel :
    func : values_grad

- backward_op : relu_grad
  forward : relu (Tensor x) -> Tensor(out)
  args : (Tensor out, Tensor out_grad)
  output : Tensor(x_grad)
  infer_meta :
    func : GradInferMeta
    param : [out, out_grad]
  kernel :
    func : relu_grad

- backward_op : add_grad
  forward : add (Tensor x, Tensor y) -> Tensor(out)
  args : (Tensor x, Tensor y, Tensor out_grad)
  output : Tensor(x_grad), Tensor(y_grad)
  infer_meta :
    func : BinaryGradInferMeta
    param : [x, y, out_grad]
  kernel :
    func : add_grad

- backward_op : matmul_grad
  forward : matmul (Tensor x, Tensor y) -> Tensor(out)
  args : (Tensor x, Tensor y, Tensor out_grad)
  output : Tensor(x_grad), Tensor(y_grad)
  infer_meta :
    func : BinaryGradInferMeta
    param : [x, y, out_grad]
  kernel :
    func : matmul_grad
