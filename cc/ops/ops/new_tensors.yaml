# New tensors, with Paddle's arguments. cc/composite/new_tensors.cc computes the composites.

- op : zeros
  args : (IntArray shape, DataType dtype=DataType::UNDEFINED, Place device={})
  output : Tensor(out)
  description : A tensor of zeros, float32 by default.
  python : [oarlock]
  python_args : (shape | size, dtype, name, *, device)
  invoke : full(shape, 0.0, dtype, device)
  qualified : true

- op : ones
  args : (IntArray shape, DataType dtype=DataType::UNDEFINED, Place device={})
  output : Tensor(out)
  description : A tensor of ones, float32 by default.
  python : [oarlock]
  python_args : (shape | size, dtype, name, *, device)
  invoke : full(shape, 1.0, dtype, device)
  qualified : true

- op : empty
  args : (IntArray shape, DataType dtype=DataType::UNDEFINED, Place device={})
  output : Tensor(out)
  description : >-
    A tensor that is meant to be overwritten, float32 by default. Do not rely on its values.
  python : [oarlock]
  python_args : (shape | size, dtype, name, *, device)
  invoke : full(shape, 0.0, dtype, device)
  qualified : true

- op : zeros_like
  args : (Tensor x, DataType dtype=DataType::UNDEFINED)
  output : Tensor(out)
  description : Zeros with the shape, device and, by default, dtype of `x`.
  python : [oarlock]
  python_args : (x | input, dtype, name, *, device)
  invoke : full_like(x, 0, dtype)
  qualified : true

- op : ones_like
  args : (Tensor x, DataType dtype=DataType::UNDEFINED)
  output : Tensor(out)
  description : Ones with the shape, device and, by default, dtype of `x`.
  python : [oarlock]
  python_args : (x | input, dtype, name, *, device)
  invoke : full_like(x, 1, dtype)
  qualified : true

- op : empty_like
  args : (Tensor x, DataType dtype=DataType::UNDEFINED)
  output : Tensor(out)
  description : As `empty`, with the shape, device and, by default, dtype of `x`.
  python : [oarlock]
  python_args : (x | input, dtype, name, *, device)
  invoke : full_like(x, 0, dtype)
  qualified : true

- op : clone
  args : (Tensor x)
  output : Tensor(out)
  amp : keep
  description : A contiguous copy of `x`, through which gradients flow.
  python : [oarlock, Tensor]
  python_args : (x | input, name)
  invoke : assign(x)
  qualified : true

- op : numel
  args : (Tensor x)
  output : Tensor(out)
  amp : keep
  description : The number of elements, as a 0-d int64 tensor. `x.size` is the plain number.
  python : [oarlock, Tensor]
  python_args : (x | input, name)
  invoke : full({}, x.numel(), DataType::INT64, x.place())
  qualified : true

- op : paddle_arange
  args : (Scalar start=0, Scalar[] end={}, Scalar step=1, DataType dtype=DataType::UNDEFINED,
      Place device={})
  output : Tensor(out)
  description : >-
    The numbers from `start` up to but not including `end`, or with no `end` from 0 up to `start`.
    The default dtype is int64 if all the arguments are integers, and otherwise float32.
  python : [oarlock]
  python_names : [arange]
  python_args : (start, end, step, dtype, name, *, device)
  composite : paddle_arange

- op : diag
  args : (Tensor x, int64_t offset=0, Scalar padding_value=0)
  output : Tensor(out)
  description : >-
    A matrix with the vector `x` on a diagonal, or a copy of a diagonal of the matrix `x`.
  python : [oarlock, Tensor]
  python_args : (x | input, offset, padding_value, name)
  composite : diag

- op : rand
  args : (IntArray shape, DataType dtype=DataType::UNDEFINED, Place device={})
  output : Tensor(out)
  description : Numbers drawn uniformly from [0, 1), float32 by default.
  python : [oarlock]
  python_args : (shape | size, dtype, name, *, device)
  invoke : uniform(shape, dtype, 0.0, 1.0, 0, device)
  qualified : true

- op : randn
  args : (IntArray shape, DataType dtype=DataType::UNDEFINED, Place device={})
  output : Tensor(out)
  description : Numbers drawn from the standard normal distribution, float32 by default.
  python : [oarlock]
  python_names : [randn, standard_normal]
  python_args : (shape | size, dtype, name, *, device)
  invoke : gaussian(shape, 0.0, 1.0, dtype, device)
  qualified : true

- op : rand_like
  args : (Tensor input, DataType dtype=DataType::UNDEFINED)
  output : Tensor(out)
  description : As `rand`, with the shape, device and, by default, dtype of `input`.
  python : [oarlock]
  python_args : (input, name, *, dtype, device)
  composite : rand_like
  random : true

- op : randn_like
  args : (Tensor x, DataType dtype=DataType::UNDEFINED)
  output : Tensor(out)
  description : As `randn`, with the shape, device and, by default, dtype of `x`.
  python : [oarlock]
  python_args : (x | input, dtype, name, *, device)
  composite : randn_like
  random : true

- op : paddle_randint
  args : (Scalar low=0, Scalar[] high={}, IntArray shape={1}, DataType dtype=DataType::UNDEFINED,
      Place device={})
  output : Tensor(out)
  description : Integers from [`low`, `high`), or from [0, `low`) with no `high`; int64 by default.
  python : [oarlock]
  python_names : [randint]
  python_args : (low, high, shape, dtype, name, *, device)
  composite : paddle_randint
  random : true

- op : paddle_bernoulli
  args : (Tensor x, Scalar[] p={})
  output : Tensor(out)
  description : 1 with the probability that each element of `x` gives, or with `p`, and otherwise 0.
  python : [oarlock]
  python_names : [bernoulli]
  python_args : (x | input, p, name)
  composite : paddle_bernoulli
  random : true
