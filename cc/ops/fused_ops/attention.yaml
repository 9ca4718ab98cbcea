- op : fused_attention_from_end
  description : >-
    Causal `fused_attention` whose queries are the last of the keys' positions, as they are with a
    cache: query i sees keys 0 to i + keys - queries.
  args : (Tensor query, Tensor key, Tensor value, Tensor attn_mask, double scale = NAN)
  output : Tensor(out)
  amp : half
  dtypes : [floating]
  infer_meta :
    func : FusedAttentionInferMeta
    param : [query, key, value, attn_mask, true, scale]
  kernel :
    func : fused_attention_from_end
  npu : kernel
  optional : attn_mask
  backward : fused_attention_from_end_grad
  qualified : true
  support_dygraph_mode : true
