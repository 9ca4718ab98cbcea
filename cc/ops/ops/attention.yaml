# Attention with dropout. cc/composite/attention.cc computes it.

- op : scaled_dot_product_attention
  args : (Tensor query, Tensor key, Tensor value, Tensor attn_mask, Scalar dropout_p=0.0,
      bool is_causal=false, bool training=true, str backend="", Scalar[] scale={}, bool
      enable_gqa=true, bool causal_from_end=false)
  output : Tensor(out)
  amp : half
  description : >-
    Attention over inputs of shape [batch, length, heads, size], or without the batch. `attn_mask`
    is added to the scores, [batch, heads, queries, keys], or is true where attention is allowed.
    With `enable_gqa`, `key` and `value` may have fewer heads, each for an equal run of the query's.
    With `is_causal`, query i sees keys 0 to i; `causal_from_end` lines the last query up with the
    last key instead, which suits a cache. `scale` defaults to 1 / sqrt(size). `backend` cannot
    change a result. It is `fused_attention`, unless weights are dropped out.
  python : [nn.functional]
  python_args : (query, key, value, attn_mask, dropout_p, is_causal, training, backend, scale,
      enable_gqa, name, *, causal_from_end)
  composite : scaled_dot_product_attention
  optional : attn_mask
  random : true
