- op : convert
  args : (Tensor x)
  output : Tensor(out)
  infer_meta :
    func : LikeInferMeta
  kernel :
    func : to_coo {dense -> sparse_coo}
           to_dense {sparse_coo -> dense}
