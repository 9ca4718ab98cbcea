# A user's library with no C++: each op invokes a built-in one, or another of these.

- op : more_noise
  args : (int count)
  output : Tensor(out)
  invoke : noise({count})

- op : noise
  args : (IntArray shape)
  output : Tensor(out)
  invoke : gaussian(shape)

- op : flat
  args : (Tensor x)
  output : Tensor(out)
  invoke : reshape(x, {-1})

- op : flat_with_gradient
  args : (Tensor x)
  output : Tensor(out)
  invoke : flat(x)
  backward : flat_with_gradient_grad

- op : triple
  args : (Tensor x, bool flag = false)
  output : Tensor(out)
  invoke : 'scale(x, flag ? 3.0 : 3)'
  inplace : (x -> out)

- op : rectified
  args : (Tensor x, Tensor weight)
  output : Tensor(out)
  invoke : fused_linear_activation(x, weight, {}, "relu")

- op : largest
  args : (Tensor x)
  output : Tensor(out), Tensor(indices)
  invoke : topk(x, 1)
  intermediate : indices
