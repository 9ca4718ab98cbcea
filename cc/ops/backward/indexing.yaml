- backward_op : index_grad
  forward : index (Tensor x, Tensor[] indices, IntArray axes, int position) -> Tensor(out)
  args : (Tensor x, Tensor[] indices, Tensor out_grad, IntArray axes, int position)
  output : Tensor(x_grad)
  infer_meta :
    func : GradInferMeta
    param : [x, out_grad]
  kernel :
    func : index_grad
    param : [indices, out_grad, axes, position]
  npu : kernel
  no_need_buffer : x
  backward : index_double_grad

- backward_op : index_double_grad
  forward : index_grad (Tensor x, Tensor[] indices, Tensor grad_out, IntArray axes, int position) ->
      Tensor(grad_x)
  args : (Tensor[] indices, Tensor grad_x_grad, IntArray axes, int position)
  output : Tensor(grad_out_grad)
  invoke : index(grad_x_grad, indices, axes, position)

- backward_op : index_put_grad
  forward : index_put (Tensor x, Tensor[] indices, Tensor value, IntArray axes, int position, bool
      accumulate) -> Tensor(out)
  args : (Tensor x, Tensor[] indices, Tensor value, Tensor out_grad, IntArray axes, int position,
      bool accumulate)
  output : Tensor(x_grad), Tensor(value_grad)
  infer_meta :
    func : BinaryGradInferMeta
    param : [x, value, out_grad]
  kernel :
    func : index_put_grad
    param : [indices, out_grad, axes, position, accumulate]
  npu : kernel
  no_need_buffer : x, value
  backward : index_put_double_grad

- backward_op : index_put_double_grad
  forward : index_put_grad (Tensor x, Tensor[] indices, Tensor value, Tensor grad_out, IntArray
      axes, int position, bool accumulate) -> Tensor(grad_x), Tensor(grad_value)
  args : (Tensor[] indices, Tensor grad_x_grad, Tensor grad_value_grad, IntArray axes, int position,
      bool accumulate)
  output : Tensor(grad_out_grad)
  invoke : index_put(grad_x_grad, indices, grad_value_grad, axes, position, accumulate)

- backward_op : index_select_grad
  forward : index_select (Tensor x, Tensor index, int axis) -> Tensor(out)
  args : (Tensor x, Tensor index, Tensor out_grad, int axis)
  output : Tensor(x_grad)
  infer_meta :
    func : GradInferMeta
    param : [x, out_grad]
  kernel :
    func : index_select_grad
    param : [index, out_grad, axis]
  npu : kernel
  no_need_buffer : x
  backward : index_select_double_grad

- backward_op : index_select_double_grad
  forward : index_select_grad (Tensor x, Tensor index, Tensor grad_out, int axis) -> Tensor(grad_x)
  args : (Tensor index, Tensor grad_x_grad, int axis)
  output : Tensor(grad_out_grad)
  invoke : index_select(grad_x_grad, index, axis)

- backward_op : gather_grad
  forward : gather (Tensor x, Tensor index, int axis) -> Tensor(out)
  args : (Tensor x, Tensor index, Tensor out_grad, int axis)
  output : Tensor(x_grad)
  infer_meta :
    func : GradInferMeta
    param : [x, out_grad]
  kernel :
    func : index_select_grad
    param : [index, out_grad, axis]
  no_need_buffer : x
  backward : gather_double_grad

- backward_op : gather_double_grad
  forward : gather_grad (Tensor x, Tensor index, Tensor grad_out, int axis) -> Tensor(grad_x)
  args : (Tensor index, Tensor grad_x_grad, int axis)
  output : Tensor(grad_out_grad)
  invoke : gather(grad_x_grad, index, axis)

- backward_op : gather_nd_grad
  forward : gather_nd (Tensor x, Tensor index) -> Tensor(out)
  args : (Tensor x, Tensor index, Tensor out_grad)
  output : Tensor(x_grad)
  infer_meta :
    func : GradInferMeta
    param : [x, out_grad]
  kernel :
    func : gather_nd_grad
    param : [index, out_grad]
  npu : kernel
  no_need_buffer : x
  backward : gather_nd_double_grad

- backward_op : gather_nd_double_grad
  forward : gather_nd_grad (Tensor x, Tensor index, Tensor grad_out) -> Tensor(grad_x)
  args : (Tensor index, Tensor grad_x_grad)
  output : Tensor(grad_out_grad)
  invoke : gather_nd(grad_x_grad, index)

- backward_op : scatter_grad
  forward : scatter (Tensor x, Tensor index, Tensor updates, bool overwrite) -> Tensor(out)
  args : (Tensor x, Tensor index, Tensor updates, Tensor out_grad, bool overwrite)
  output : Tensor(x_grad), Tensor(updates_grad)
  infer_meta :
    func : BinaryGradInferMeta
    param : [x, updates, out_grad]
  kernel :
    func : scatter_grad
    param : [index, out_grad, overwrite]
  npu : kernel
  no_need_buffer : x, updates
  backward : scatter_double_grad

- backward_op : scatter_double_grad
  forward : scatter_grad (Tensor x, Tensor index, Tensor updates, Tensor grad_out, bool overwrite)
      -> Tensor(grad_x), Tensor(grad_updates)
  args : (Tensor index, Tensor grad_x_grad, Tensor grad_updates_grad, bool overwrite)
  output : Tensor(grad_out_grad)
  invoke : scatter(grad_x_grad, index, grad_updates_grad, overwrite)

- backward_op : scatter_nd_add_grad
  forward : scatter_nd_add (Tensor x, Tensor index, Tensor updates) -> Tensor(out)
  args : (Tensor x, Tensor index, Tensor updates, Tensor out_grad)
  output : Tensor(x_grad), Tensor(updates_grad)
  infer_meta :
    func : BinaryGradInferMeta
    param : [x, updates, out_grad]
  kernel :
    func : scatter_nd_add_grad
    param : [index, out_grad]
  npu : kernel
  no_need_buffer : x, updates
  backward : scatter_nd_add_double_grad

- backward_op : scatter_nd_add_double_grad
  forward : scatter_nd_add_grad (Tensor x, Tensor index, Tensor updates, Tensor grad_out) ->
      Tensor(grad_x), Tensor(grad_updates)
  args : (Tensor index, Tensor grad_x_grad, Tensor grad_updates_grad)
  output : Tensor(grad_out_grad)
  invoke : scatter_nd_add(grad_x_grad, index, grad_updates_grad)

- backward_op : take_along_axis_grad
  forward : take_along_axis (Tensor arr, Tensor indices, int axis, bool broadcast) -> Tensor(out)
  args : (Tensor arr, Tensor indices, Tensor out_grad, int axis, bool broadcast)
  output : Tensor(arr_grad)
  infer_meta :
    func : GradInferMeta
    param : [arr, out_grad]
  kernel :
    func : take_along_axis_grad
    param : [indices, out_grad, axis, broadcast]
  npu : kernel
  no_need_buffer : arr
  backward : take_along_axis_double_grad

- backward_op : take_along_axis_double_grad
  forward : take_along_axis_grad (Tensor arr, Tensor indices, Tensor grad_out, int axis, bool
      broadcast) -> Tensor(grad_arr)
  args : (Tensor indices, Tensor grad_arr_grad, int axis, bool broadcast)
  output : Tensor(grad_out_grad)
  invoke : take_along_axis(grad_arr_grad, indices, axis, broadcast)

- backward_op : put_along_axis_grad
  forward : put_along_axis (Tensor arr, Tensor indices, Tensor values, int axis, str reduce, bool
      include_self, bool broadcast) -> Tensor(out)
  args : (Tensor arr, Tensor indices, Tensor values, Tensor out_grad, int axis, str reduce, bool
      include_self, bool broadcast)
  output : Tensor(arr_grad), Tensor(values_grad)
  infer_meta :
    func : BinaryGradInferMeta
    param : [arr, values, out_grad]
  kernel :
    func : put_along_axis_grad
    param : [indices, out_grad, axis, reduce, include_self, broadcast]
  npu : kernel
  no_need_buffer : arr, values
  backward : put_along_axis_double_grad

- backward_op : put_along_axis_double_grad
  forward : put_along_axis_grad (Tensor arr, Tensor indices, Tensor values, Tensor grad_out, int
      axis, str reduce, bool include_self, bool broadcast) -> Tensor(grad_arr), Tensor(grad_values)
  args : (Tensor indices, Tensor grad_arr_grad, Tensor grad_values_grad, int axis, str reduce, bool
      include_self, bool broadcast)
  output : Tensor(grad_out_grad)
  invoke : put_along_axis(grad_arr_grad, indices, grad_values_grad, axis, reduce, include_self,
      broadcast)

- backward_op : embedding_grad
  forward : embedding (Tensor x, Tensor weight, IntArray padding_idx, bool sparse) -> Tensor(out)
  args : (Tensor x, Tensor weight, Tensor out_grad, IntArray padding_idx)
  output : Tensor(weight_grad)
  infer_meta :
    func : GradInferMeta
    param : [weight, out_grad]
  kernel :
    func : embedding_grad
    param : [x, out_grad, padding_idx]
  npu : kernel
  no_need_buffer : weight
  backward : embedding_double_grad

- backward_op : embedding_double_grad
  forward : embedding_grad (Tensor x, Tensor weight, Tensor grad_out, IntArray padding_idx) ->
      Tensor(grad_weight)
  args : (Tensor x, Tensor grad_weight_grad, IntArray padding_idx)
  output : Tensor(grad_out_grad)
  invoke : embedding(x, grad_weight_grad, padding_idx)
