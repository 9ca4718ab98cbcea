# Attention with dropout. cc/composite/attention.cc computes it.

- op : scaled_dot_product_attention
  args : (Tensor query, Tensor key, Tensor value, Tensor attn_mask, Scalar dropout_p=0.0,
      bool is_causal=false, bool training=true)
  output : Tensor(out)
  description : >-
    Attention over inputs of shape [batch, length, heads, size]. `attn_mask` is added to the scores,
    [batch, heads, queries, keys], or is true where attention is allowed. It is `fused_attention`,
    unless weights are dropped out.
  python : [nn.functional]
  python_args : (query, key, value, attn_mask, dropout_p, is_causal, training, name)
  composite : scaled_dot_product_attention
  optional : attn_mask
  random : true
