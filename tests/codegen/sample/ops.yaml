# One op for each path through the emitters. kernels.cc has their kernels.

- op : shift
  description : "Adds `by`. This stays text: */ \\"
  args : (Tensor x, double by = 1.0 / 4)
  output : Tensor(out)
  infer_meta : &like_x
    func : LikeInferMeta
    param : [x]
  kernel :
    func : shift
  inplace : (x -> out)
  backward : shift_grad

- op : shift_by_rank
  args : (Tensor x)
  output : Tensor
  invoke : shift(x, x.dims().size())
  inplace : x -> out

- op : shift_optional
  args : (Tensor x)
  output : Tensor
  optional : x
  invoke : shift(x)

- op : shift_by_hand
  args : (Tensor x)
  output : Tensor
  invoke : shift_by_hand_impl(x, 2, "two")
  backward : shift_by_hand_grad

- op : shift_and_keep
  args : (Tensor x)
  output : Tensor(kept), Tensor(out)
  infer_meta :
    func : LikeInferMeta
    param : [x]
  kernel :
    func : shift
  intermediate : kept
  inplace : (x -> out)

- op : count_
  args : (Tensor x, Tensor[] others, Tensor spare)
  output : Tensor(out), Tensor[](others_out){others.size()}, Tensor(spare_out)
  infer_meta :
    func : CountInferMeta
  kernel :
    func : count
  optional : others, spare
  inplace : (x -> out), (others -> others_out), (spare -> spare_out)

- op : repeat
  args : (Tensor x, int axis, int step = 1)
  output : Tensor[](copies){x.dims()[axis] / step}
  infer_meta : *like_x
  kernel :
    func : repeat
    param : [x]

- op : repeat_along
  args : (Tensor x, int axis)
  output : Tensor[]{axis<0 ? x.dims()[x.dims().size()+axis]:x.dims()[axis]}
  infer_meta : *like_x
  kernel :
    func : repeat
    param : [x]

- op : note
  args : (Tensor[] xs, int64_t[] sizes, DataType dtype, int64_t low = -0x80000000)
  output : Tensor
  optional : xs
  invoke : note_impl(xs, sizes, dtype, low)

- op : note_twice
  args : (Tensor x, IntArray sizes)
  output : Tensor
  invoke : note({x, x}, sizes, x.dtype())

- op : same
  args : (Tensor x)
  output : Tensor(out)
  infer_meta : *like_x
  kernel :
    func : same
  view : (x -> out)
  inplace : (x -> out)

- op : weigh
  args : (Tensor[] xs, Tensor weight)
  output : Tensor(out)
  infer_meta :
    func : LikeInferMeta
    param : [weight]
  kernel :
    func : weigh {dense, dense -> dense}, weigh_rows {dense, selected_rows -> selected_rows}
    data_type : weight > xs
  data_transform :
    skip_transform : xs
  backward : weigh_grad

- op : describe
  args : >
    (bool flag = true, int small = (2 << 3) - 1, int64_t large = INT64_MAX, size_t size = 7,
    float third = 1.0f/3, str text = "a\"b??/ é,)", Scalar number = -INFINITY,
    IntArray shape = {2, 3}, int[] ints = {1}, int64_t[] longs = {}, float[] reals = {0.5},
    double[] doubles = {1, 2}, bool[] flags = {true, false}, str[] words = {"x", "y"},
    Scalar[] numbers = {1, 2.5}, DataType dtype = DataType::INT32,
    DataLayout order = DataLayout::NHWC, Place place = CPUPlace(), long lambda = 3)
  output : Tensor(out)
  infer_meta :
    func : CreateInferMeta
    param : [shape, dtype, false]
  kernel :
    func : describe
    param : [small, size, third, text, number, doubles, flags, words, order, lambda]
    backend : place
