- op : fused_linear_activation
  description : >-
    activation(x @ weight + bias) in one kernel. activation is "none", "relu", "gelu", "gelu_tanh",
    "tanh", "sigmoid" or "silu".
  args : (Tensor x, Tensor weight, Tensor bias, str activation = "none")
  output : Tensor(out), Tensor(pre_activation)
  amp : half
  dtypes : [floating]
  infer_meta :
    func : FusedLinearActivationInferMeta
  kernel :
    func : fused_linear_activation
  npu : kernel
  optional : bias
  intermediate : pre_activation
  backward : fused_linear_activation_grad
  python : [nn.functional]
  support_dygraph_mode : true

- op : fused_add_layer_norm
  description : layer_norm(x + residual) over the last dimension, in one pass over memory.
  args : (Tensor x, Tensor residual, Tensor weight, Tensor bias, double epsilon = 1e-5)
  output : Tensor(out)
  amp : float32
  amp_wide : weight, bias
  dtypes : [floating]
  infer_meta :
    func : FusedAddLayerNormInferMeta
  kernel :
    func : fused_add_layer_norm
  npu : kernel
  optional : weight, bias
  backward : fused_add_layer_norm_grad
  python : [nn.functional]
  support_dygraph_mode : true

- op : fused_attention
  description : >-
    softmax(scale * query @ key.T + attn_mask) @ value for inputs of shape [batch, length, heads,
    size], without storing all the scores. A boolean mask is true where attention is allowed, and a
    query that may attend to nothing gives zeros. With is_causal, query i sees keys 0 to i. scale
    defaults to 1 / sqrt(size). key and value may have fewer heads than query: each then serves an
    equal run of its heads.
  args : (Tensor query, Tensor key, Tensor value, Tensor attn_mask, bool is_causal = false,
    double scale = NAN)
  output : Tensor(out)
  amp : half
  dtypes : [floating]
  infer_meta :
    func : FusedAttentionInferMeta
  kernel :
    func : fused_attention
  npu : kernel
  optional : attn_mask
  backward : fused_attention_grad
  python : [nn.functional]
  support_dygraph_mode : true
