- op : add_product
  args : (Tensor x, Tensor a, Tensor b, double weight = 1.0)
  output : Tensor(out)
  formula : x + weight * a * b
  npu :
    func : Addcmul(x, a, b, weight, out)
    declare : Addcmul(Tensor, Tensor, Tensor, Scalar, Tensor)
  backward : add_product_grad

- op : damped
  args : (Tensor x, double rate, bool squares = false)
  output : Tensor(out)
  formula : cubed(x) * exp(-rate * (x * x if squares else abs(x)))
  npu : formula

- op : cubed
  args : (Tensor x)
  output : Tensor(out)
  formula : x * x * x
  npu : kernel
