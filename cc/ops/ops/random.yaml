# Random tensors. All draw from the generator that `oarlock.seed` sets.

- op : uniform
  args : (IntArray shape, DataType dtype=DataType::UNDEFINED, double min=0.0, double max=1.0,
      int64_t seed=0, Place device={})
  output : Tensor(out)
  description : >-
    Numbers drawn uniformly from [`min`, `max`), float32 by default. A `seed` other than 0 is used
    in place of the global generator.
  python : [oarlock]
  dtypes : [floating]
  infer_meta :
    func : UniformInferMeta
    param : [shape, dtype, min, max]
  kernel :
    func : uniform
    param : [min, max, seed]
    backend : device
  random : true

- op : gaussian
  args : (IntArray shape, double mean=0.0, double std=1.0, DataType dtype=DataType::UNDEFINED, Place
      device={})
  output : Tensor(out)
  description : >-
    Numbers drawn from a normal distribution, float32 by default.
  dtypes : [floating]
  infer_meta :
    func : GaussianInferMeta
    param : [shape, std, dtype]
  kernel :
    func : gaussian
    param : [mean, std]
    backend : device
  random : true

- op : randint
  args : (Scalar low, Scalar high, IntArray shape, DataType dtype=DataType::UNDEFINED, Place
      device={})
  output : Tensor(out)
  description : >-
    Integers drawn uniformly from [`low`, `high`), int64 by default.
  dtypes : [integer]
  infer_meta :
    func : RandintInferMeta
    param : [low, high, shape, dtype]
  kernel :
    func : randint
    param : [low, high]
    backend : device
  random : true

- op : randperm
  args : (Scalar n, DataType dtype=DataType::UNDEFINED, Place device={})
  output : Tensor(out)
  description : >-
    The integers from 0 to `n - 1` in random order, int64 by default.
  python : [oarlock]
  dtypes : [integer, floating]
  infer_meta :
    func : RandpermInferMeta
    param : [n, dtype]
  kernel :
    func : randperm
    param : [n]
    backend : device
  random : true

- op : bernoulli
  args : (Tensor x)
  output : Tensor(out)
  description : >-
    1 with the probability given by each element of `x`, else 0.
  dtypes : [floating]
  infer_meta :
    func : BernoulliInferMeta
  kernel :
    func : bernoulli
  random : true

- op : multinomial
  args : (Tensor x, Scalar num_samples=1, bool replacement=false)
  output : Tensor(out)
  description : >-
    Draws `num_samples` int64 indices from each row of `x`, a vector or matrix of non-negative
    weights.
  python : [oarlock, Tensor]
  python_args : (x | input, num_samples, replacement)
  dtypes : [floating]
  infer_meta :
    func : MultinomialInferMeta
    param : [x, num_samples]
  kernel :
    func : multinomial
    param : [x, replacement]
  random : true

- op : dropout
  args : (Tensor x, double p=0.5, IntArray axis={}, bool upscale=true)
  output : Tensor(out), Tensor(mask)
  description : >-
    Zeroes each element with probability `p`, and with `upscale` divides the others by `1 - p`. If
    `axis` is given, the draw varies along those axes only.
  dtypes : [floating]
  infer_meta :
    func : DropoutInferMeta
    param : [x, p, axis]
  kernel :
    func : dropout
    param : [x, p, upscale]
  npu : kernel
  random : true
  intermediate : mask
  backward : dropout_grad
