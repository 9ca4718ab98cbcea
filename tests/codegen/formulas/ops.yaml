- op : mix
  args : (Tensor x, Tensor y, Tensor weight, bool squared = false, bool negated = false)
  output : Tensor(out)
  formula : |
    share = weight * weight if squared else weight
    mixed = x + share * (y - x)
    -mixed if negated else mixed
  inplace : (x -> out)
  promote : [x, y, weight]
  numbers : arithmetic
  backward : mix_grad

- op : cube
  args : (Tensor x)
  output : Tensor(out)
  infer_meta :
    func : UnchangedInferMeta
  formula : x * square(x)
  backward : cube_grad

- op : offset_cube
  args : (Tensor x, float lambda = 0.1)
  output : Tensor(out)
  infer_meta :
    func : UnchangedInferMeta
    param : [x]
  formula : cube(x) + lambda_
  backward : offset_cube_grad

- op : stair
  args : (Tensor x)
  output : Tensor(out)
  formula : floor(x) if -2 <= x < 2 and not x == 0.5 else inf
  backward : stair_grad
