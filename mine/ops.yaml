# yaml-language-server: $schema=ops.schema.json

- op : add_cube
  description : Computes x + weight * x ** 3.
  args : (Tensor x, double weight = 1.0)
  output : Tensor(out)
  dtypes : [float32, float64]
  infer_meta :
    func : UnchangedInferMeta
    param : [x]
  kernel :
    func : add_cube
  inplace : (x -> out)
  qualified : true
  backward : add_cube_grad
