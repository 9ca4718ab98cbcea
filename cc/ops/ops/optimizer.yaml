- op : sgd_
  description : One step of gradient descent on every parameter, with L2 weight decay.
  args : (Tensor[] params, Tensor[] grads, double learning_rate, double weight_decay = 0.0)
  output : Tensor[](params_out){params.size()}
  dtypes : [floating]
  infer_meta :
    func : SgdInferMeta
    param : [params, grads]
  kernel :
    func : sgd
  npu : kernel
  inplace : (params -> params_out)

- op : momentum_
  description : >-
    One step of gradient descent with momentum mu on every parameter, with L2 weight decay.
  args : (Tensor[] params, Tensor[] grads, Tensor[] velocities, double learning_rate,
    double mu = 0.9, bool use_nesterov = false, double weight_decay = 0.0)
  output : Tensor[](params_out){params.size()}, Tensor[](velocities_out){params.size()}
  dtypes : [floating]
  infer_meta :
    func : MomentumInferMeta
    param : [params, grads, velocities]
  kernel :
    func : momentum
  npu : kernel
  inplace : (params -> params_out), (velocities -> velocities_out)

- op : adam_
  description : >-
    Step number `step`, counted from 1, of Adam on every parameter, with L2 weight decay.
  args : (Tensor[] params, Tensor[] grads, Tensor[] moments1, Tensor[] moments2, int64_t step,
    double learning_rate, double beta1 = 0.9, double beta2 = 0.999, double epsilon = 1e-8,
    double weight_decay = 0.0)
  output : Tensor[](params_out){params.size()}, Tensor[](moments1_out){params.size()},
    Tensor[](moments2_out){params.size()}
  dtypes : [floating]
  infer_meta :
    func : AdamInferMeta
    param : [params, grads, moments1, moments2, step]
  kernel :
    func : adam
  npu : kernel
  inplace : (params -> params_out), (moments1 -> moments1_out), (moments2 -> moments2_out)

- op : adamw_
  description : Step number `step`, counted from 1, of Adam with decoupled weight decay.
  args : (Tensor[] params, Tensor[] grads, Tensor[] moments1, Tensor[] moments2, int64_t step,
    double learning_rate, double beta1 = 0.9, double beta2 = 0.999, double epsilon = 1e-8,
    double weight_decay = 0.01)
  output : Tensor[](params_out){params.size()}, Tensor[](moments1_out){params.size()},
    Tensor[](moments2_out){params.size()}
  dtypes : [floating]
  infer_meta :
    func : AdamInferMeta
    param : [params, grads, moments1, moments2, step]
  kernel :
    func : adamw
  npu : kernel
  inplace : (params -> params_out), (moments1 -> moments1_out), (moments2 -> moments2_out)
