- backward_op : fused_attention_from_end_grad
  forward : fused_attention_from_end (Tensor query, Tensor key, Tensor value, Tensor attn_mask,
    double scale) -> Tensor(out)
  args : (Tensor query, Tensor key, Tensor value, Tensor attn_mask, Tensor out_grad, double scale)
  output : Tensor(query_grad), Tensor(key_grad), Tensor(value_grad), Tensor(attn_mask_grad)
  infer_meta :
    func : FusedAttentionGradInferMeta
    param : [query, key, value, attn_mask]
  kernel :
    func : fused_attention_from_end_grad
  npu : kernel
  composite : fused_attention_from_end_grad(query, key, value, attn_mask, out_grad, scale)
  optional : attn_mask
  read_for : (value -> query_grad, key_grad, attn_mask_grad)
  support_dygraph_mode : true
