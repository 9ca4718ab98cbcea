- backward_op : fused_linear_activation_grad
  forward : fused_linear_activation (Tensor x, Tensor weight, Tensor bias,
    str activation) -> Tensor(out), Tensor(pre_activation)
  args : (Tensor x, Tensor weight, Tensor bias, Tensor out, Tensor pre_activation, Tensor out_grad,
    str activation)
  output : Tensor(x_grad), Tensor(weight_grad), Tensor(bias_grad)
  infer_meta :
    func : LinearGradInferMeta
    param : [x, weight, bias]
  kernel :
    func : fused_linear_activation_grad
  npu : kernel
  composite : fused_linear_activation_grad(x, weight, bias, out, out_grad, activation)
  optional : bias
  read_for : (x -> weight_grad), (weight -> x_grad),
    (out -> x_grad, weight_grad, bias_grad if activation in [relu, tanh, sigmoid]),
    (x, weight, bias -> x_grad, weight_grad, bias_grad if activation in [gelu, gelu_tanh, silu])
  support_dygraph_mode : true

- backward_op : fused_add_layer_norm_grad
  forward : fused_add_layer_norm (Tensor x, Tensor residual, Tensor weight, Tensor bias,
    double epsilon) -> Tensor(out)
  args : (Tensor x, Tensor residual, Tensor weight, Tensor bias, Tensor out_grad, double epsilon)
  output : Tensor(x_grad), Tensor(residual_grad), Tensor(weight_grad), Tensor(bias_grad)
  composite : fused_add_layer_norm_grad(x, residual, weight, bias, out_grad, epsilon)
  optional : weight, bias
  no_need_buffer : bias
  read_for : (x, residual -> x_grad, residual_grad, weight_grad), (weight -> x_grad, residual_grad)
  support_dygraph_mode : true

- backward_op : fused_attention_grad
  forward : fused_attention (Tensor query, Tensor key, Tensor value, Tensor attn_mask,
    bool is_causal, double scale) -> Tensor(out)
  args : (Tensor query, Tensor key, Tensor value, Tensor attn_mask, Tensor out_grad, bool is_causal,
    double scale)
  output : Tensor(query_grad), Tensor(key_grad), Tensor(value_grad), Tensor(attn_mask_grad)
  infer_meta :
    func : FusedAttentionGradInferMeta
    param : [query, key, value, attn_mask]
  kernel :
    func : fused_attention_grad
  npu : kernel
  composite : fused_attention_grad(query, key, value, attn_mask, out_grad, is_causal, scale)
  optional : attn_mask
  read_for : (value -> query_grad, key_grad, attn_mask_grad)
  support_dygraph_mode : true
