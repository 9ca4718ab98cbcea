# Views with other axes, or parts of them. cc/composite/axes.cc computes the composites.

- op : t
  args : (Tensor input)
  output : Tensor(out)
  description : The transpose of a matrix, as a view. Vectors and 0-d tensors stay as they are.
  python : [oarlock, Tensor]
  python_args : (input, name)
  composite : t
  view : (input -> out)

- op : swapaxes
  args : (Tensor x, int axis1, int axis2)
  output : Tensor(out)
  description : A view of `x` with two axes exchanged.
  python : [oarlock, Tensor]
  python_args : (x | input, axis1, axis2, name)
  composite : swapaxes
  view : (x -> out)
  python_overloads : [swapdims, transpose]

- op : swapdims
  args : (Tensor x, int dim0, int dim1)
  output : Tensor(out)
  description : A view of `x` with two axes exchanged.
  python : [oarlock, Tensor]
  python_args : (x | input, dim0 | axis0, dim1 | axis1, name)
  python_overloads : [transpose]
  invoke : swapaxes(x, dim0, dim1)
  qualified : true

- op : moveaxis
  args : (Tensor x, IntArray source, IntArray destination)
  output : Tensor(out)
  description : >-
    A view of `x` with the `source` axes at `destination`, and the others in their order.
  python : [oarlock, Tensor]
  python_args : (x | input, source, destination, name)
  composite : moveaxis
  view : (x -> out)

- op : broadcast_to
  args : (Tensor x, IntArray shape)
  output : Tensor(out)
  description : A view of `x` broadcast to `shape`, as `expand` gives.
  python : [oarlock, Tensor]
  python_args : (x | input, shape | size, name)
  invoke : expand(x, shape)
  qualified : true

- op : expand_as
  args : (Tensor x, Tensor y)
  output : Tensor(out)
  description : A view of `x` broadcast to the shape of `y`.
  python : [oarlock, Tensor]
  python_args : (x, y, name)
  invoke : expand(x, y.shape())
  qualified : true

- op : unstack
  args : (Tensor x, int axis=0, IntArray num={})
  output : Tensor[](out){1}
  description : As `unbind`. If `num` is given, it must be the size of the axis.
  python : [oarlock, Tensor]
  composite : unstack
  view : (x -> out)

- op : slice
  args : (Tensor input, IntArray axes, Scalar[] starts, Scalar[] ends)
  output : Tensor(out)
  description : The view that takes `starts[i]:ends[i]` of each axis `axes[i]`.
  composite : slice
  view : (input -> out)

- op : strided_slice
  args : (Tensor x, IntArray axes, Scalar[] starts, Scalar[] ends, Scalar[] strides)
  output : Tensor(out)
  description : >-
    Takes `starts[i]:ends[i]:strides[i]` of each axis `axes[i]`: a view, unless a stride is
    negative.
  composite : strided_slice
  view : (x -> out)
