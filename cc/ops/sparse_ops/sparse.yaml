# COO and CSR tensors. Their entries are always sorted, with no position stored twice.

- op : coo_tensor
  args : (Tensor indices, Tensor values, IntArray shape)
  output : Tensor(out)
  description : >-
    A COO tensor of `shape` from `indices` [sparse axes, entries] and `values` [entries, dense
    axes...]. Entries at one position are summed.
  dtypes : {indices : [int8, int16, int32, int64], values : [integer, floating]}
  infer_meta :
    func : SparseCooTensorInferMeta
  kernel :
    func : coo_tensor
    param : [indices, values]
  backward : coo_tensor_grad

- op : csr_tensor
  args : (Tensor crows, Tensor cols, Tensor values, IntArray shape)
  output : Tensor(out)
  description : >-
    A CSR matrix of `shape` whose row `i` has the entries from `crows[i]` up to `crows[i + 1]` of
    `cols` and `values`. Entries at one position are summed.
  dtypes : {crows : [int8, int16, int32, int64], cols : [int8, int16, int32, int64], values : [integer, floating]}
  infer_meta :
    func : SparseCsrTensorInferMeta
  kernel :
    func : csr_tensor
    param : [crows, cols, values]
  backward : csr_tensor_grad

- op : to_dense
  args : (Tensor x)
  output : Tensor(out)
  description : >-
    A dense copy of the sparse tensor `x`.
  dtypes : [integer, floating]
  infer_meta :
    func : SparseToDenseInferMeta
  kernel :
    func : to_dense
  backward : to_dense_grad

- op : to_sparse_coo
  args : (Tensor x, int sparse_dim)
  output : Tensor(out)
  description : >-
    `x` as a COO tensor whose first `sparse_dim` axes are sparse. Of a dense tensor, the non-zero
    entries are kept.
  dtypes : [integer, floating]
  infer_meta :
    func : SparseToCooInferMeta
  kernel :
    func : to_sparse_coo
  backward : to_sparse_coo_grad

- op : to_sparse_csr
  args : (Tensor x)
  output : Tensor(out)
  description : >-
    The matrix `x` as a CSR tensor. Of a dense matrix, the non-zero entries are kept.
  dtypes : [integer, floating]
  infer_meta :
    func : SparseToCsrInferMeta
  kernel :
    func : to_sparse_csr
  backward : to_sparse_csr_grad

- op : values
  args : (Tensor x, int sparse_dim)
  output : Tensor(out)
  description : >-
    A copy of the stored values of `x`, which must have `sparse_dim` sparse axes.
  dtypes : [integer, floating]
  infer_meta :
    func : SparseValuesInferMeta
  kernel :
    func : values
  backward : values_grad

- op : indices
  args : (Tensor x)
  output : Tensor(out)
  description : >-
    A copy of the int64 indices of a COO tensor: one row for each sparse axis.
  dtypes : [integer, floating]
  infer_meta :
    func : SparseIndicesInferMeta
  kernel :
    func : indices

- op : crows
  args : (Tensor x)
  output : Tensor(out)
  description : >-
    A copy of the int64 row starts of a CSR tensor.
  dtypes : [integer, floating]
  infer_meta :
    func : SparseCrowsInferMeta
  kernel :
    func : crows

- op : cols
  args : (Tensor x)
  output : Tensor(out)
  description : >-
    A copy of the int64 columns of a CSR tensor.
  dtypes : [integer, floating]
  infer_meta :
    func : SparseColsInferMeta
  kernel :
    func : indices

- op : relu
  args : (Tensor x)
  output : Tensor(out)
  description : >-
    Replaces the negative values of a sparse tensor with stored zeros.
  python : [sparse]
  dtypes : [integer, floating]
  infer_meta :
    func : SparseReluInferMeta
  kernel :
    func : relu
  backward : relu_grad

- op : add
  args : (Tensor x, Tensor y)
  output : Tensor(out)
  description : >-
    The sum of two sparse tensors of one shape, dtype and layout.
  python : [sparse]
  dtypes : [integer, floating]
  infer_meta :
    func : SparseAddInferMeta
  kernel :
    func : add
  backward : add_grad

- op : matmul
  args : (Tensor x, Tensor y)
  output : Tensor(out)
  description : >-
    The dense product of a sparse matrix and a dense matrix or vector.
  python : [sparse]
  dtypes : [floating]
  infer_meta :
    func : SparseMatmulInferMeta
  kernel :
    func : matmul
  backward : matmul_grad
