# Changes of a tensor's shape or dtype, in place. cc/composite/rebinding.cc computes the composites.

- op : rebind_
  args : (Tensor x, Tensor value)
  output : Tensor(out)
  description : Gives `x` the memory, shape and dtype of `value`, to which its gradient flows.
  dtypes : [any]
  infer_meta :
    func : RebindInferMeta
    param : [value]
  kernel :
    func : rebind
    param : [value]
  no_need_buffer : x
  inplace : (x -> out)
  view : (x -> out)
  backward : rebind_grad
  qualified : true

- op : reshape_
  args : (Tensor x, IntArray shape)
  output : Tensor(out)
  description : Makes `x` what `reshape` gives.
  python : [oarlock, Tensor]
  python_args : (x, shape, name)
  inplace : (x -> out)
  view : (x -> out)
  composite : reshape_result, reshape_

- op : flatten_
  args : (Tensor x, int start_axis=0, int stop_axis=-1)
  output : Tensor(out)
  description : Makes `x` what `flatten` gives.
  python : [oarlock, Tensor]
  python_args : (x, start_axis, stop_axis, name)
  inplace : (x -> out)
  view : (x -> out)
  composite : flatten_result, flatten_

- op : squeeze_
  args : (Tensor x, IntArray axis={})
  output : Tensor(out)
  description : Makes `x` what `squeeze` gives.
  python : [oarlock, Tensor]
  python_args : (x, axis | dim, name)
  inplace : (x -> out)
  view : (x -> out)
  composite : squeeze_result, squeeze_

- op : unsqueeze_
  args : (Tensor x, IntArray axis)
  output : Tensor(out)
  description : Makes `x` what `unsqueeze` gives.
  python : [oarlock, Tensor]
  python_args : (x, axis | dim, name)
  inplace : (x -> out)
  view : (x -> out)
  composite : unsqueeze_result, unsqueeze_

- op : transpose_
  args : (Tensor x, IntArray perm)
  output : Tensor(out)
  description : Makes `x` what `transpose` gives.
  python : [oarlock, Tensor]
  python_args : (x, perm, name)
  inplace : (x -> out)
  view : (x -> out)
  composite : transpose_result, transpose_

- op : t_
  args : (Tensor input)
  output : Tensor(out)
  description : Makes `input` what `t` gives.
  python : [oarlock, Tensor]
  python_args : (input, name)
  inplace : (input -> out)
  view : (input -> out)
  composite : t_result, t_

- op : cast_
  args : (Tensor x, DataType dtype)
  output : Tensor(out)
  description : Converts `x` to `dtype`. If that is another, `x` gets memory of its own.
  python : [oarlock, Tensor]
  python_args : (x, dtype, name)
  inplace : (x -> out)
  view : (x -> out)
  composite : cast_result, cast_

- op : resize_
  args : (Tensor x, IntArray shape, bool fill_zero=false)
  output : Tensor(out)
  description : >-
    Gives `x` any shape. It keeps its first elements, in memory of its own if their number changes.
    New ones are zeros, whatever `fill_zero` says.
  python : [Tensor]
  python_args : (x, shape, fill_zero, name)
  inplace : (x -> out)
  view : (x -> out)
  composite : resize_result, resize_

- op : equal_
  args : (Tensor x, Tensor y)
  output : Tensor(out)
  description : Makes `x` the bool tensor x == y, which must have its shape.
  python : [oarlock, Tensor]
  python_args : (x, y, name)
  promote : [x, y]
  numbers : comparison
  inplace : (x -> out)
  view : (x -> out)
  composite : equal_result, equal_

- op : not_equal_
  args : (Tensor x, Tensor y)
  output : Tensor(out)
  description : Makes `x` the bool tensor x != y, which must have its shape.
  python : [oarlock, Tensor]
  python_args : (x, y, name)
  promote : [x, y]
  numbers : comparison
  inplace : (x -> out)
  view : (x -> out)
  composite : not_equal_result, not_equal_

- op : less_than_
  args : (Tensor x, Tensor y)
  output : Tensor(out)
  description : Makes `x` the bool tensor x < y, which must have its shape.
  python : [oarlock, Tensor]
  python_args : (x, y, name)
  python_names : [less_than_, less_]
  promote : [x, y]
  numbers : comparison
  inplace : (x -> out)
  view : (x -> out)
  composite : less_than_result, less_than_

- op : less_equal_
  args : (Tensor x, Tensor y)
  output : Tensor(out)
  description : Makes `x` the bool tensor x <= y, which must have its shape.
  python : [oarlock, Tensor]
  python_args : (x, y, name)
  promote : [x, y]
  numbers : comparison
  inplace : (x -> out)
  view : (x -> out)
  composite : less_equal_result, less_equal_

- op : greater_than_
  args : (Tensor x, Tensor y)
  output : Tensor(out)
  description : Makes `x` the bool tensor x > y, which must have its shape.
  python : [oarlock, Tensor]
  python_args : (x, y, name)
  promote : [x, y]
  numbers : comparison
  inplace : (x -> out)
  view : (x -> out)
  composite : greater_than_result, greater_than_

- op : greater_equal_
  args : (Tensor x, Tensor y)
  output : Tensor(out)
  description : Makes `x` the bool tensor x >= y, which must have its shape.
  python : [oarlock, Tensor]
  python_args : (x, y, name)
  promote : [x, y]
  numbers : comparison
  inplace : (x -> out)
  view : (x -> out)
  composite : greater_equal_result, greater_equal_
