# Draws from further distributions. The kernels are in cc/kernels/cpu/forward/distributions.cc, and
# the composites in cc/composite/distributions.cc.

- op : poisson
  args : (Tensor x)
  output : Tensor(out)
  description : >-
    A draw from the Poisson distribution of each mean in `x`, in its dtype. The gradient is 0.
  python : [oarlock]
  python_args : (x | input, name)
  dtypes : [floating]
  infer_meta :
    func : UnchangedInferMeta
  kernel :
    func : poisson
  random : true
  qualified : true
  backward : poisson_grad

- op : standard_gamma
  args : (Tensor x)
  output : Tensor(out)
  description : >-
    A draw from the gamma distribution of scale 1 and each shape in `x`.
  python : [oarlock]
  python_args : (x, name)
  dtypes : [floating]
  infer_meta :
    func : UnchangedInferMeta
  kernel :
    func : standard_gamma
  random : true
  qualified : true

- op : binomial
  args : (Tensor count, Tensor prob)
  output : Tensor(out)
  description : >-
    How many of `count` trials succeed, each with the probability `prob`, as int64.
  python : [oarlock]
  python_args : (count, prob, name)
  dtypes : {count : [integer, floating], prob : [floating]}
  infer_meta :
    func : BinomialInferMeta
  kernel :
    func : binomial
  random : true
  qualified : true

- op : uniform_from_seeds
  args : (Tensor seeds)
  output : Tensor(out)
  description : >-
    For each seed, a float64 in [0, 1) that depends on nothing else.
  dtypes : [int64]
  infer_meta :
    func : UniformFromSeedsInferMeta
  kernel :
    func : uniform_from_seeds
  qualified : true

- op : fill_bernoulli_
  args : (Tensor x, Tensor p)
  output : Tensor(out)
  description : >-
    Overwrites `x` with ones, with the probability `p` or else 0.5, and otherwise zeros.
  python : [oarlock, Tensor]
  python_names : [bernoulli_]
  python_args : (x, p, name)
  promote : [x, p]
  numbers : division
  optional : p
  inplace : (x -> out)
  composite : fill_bernoulli, fill_bernoulli_
  random : true

- op : cauchy_
  args : (Tensor x, Scalar loc=0, Scalar scale=1)
  output : Tensor(out)
  description : >-
    Overwrites `x` with draws from the Cauchy distribution of the median `loc`, half of which lie
    within `scale` of it.
  python : [oarlock, Tensor]
  python_args : (x, loc, scale, name)
  dtypes : [floating]
  inplace : (x -> out)
  composite : cauchy, cauchy_
  random : true

- op : exponential_
  args : (Tensor x, Scalar lam=1.0)
  output : Tensor(out)
  description : >-
    Overwrites `x` with draws from the exponential distribution of the mean `1 / lam`.
  python : [Tensor]
  python_args : (x, lam | lambd, name)
  dtypes : [floating]
  inplace : (x -> out)
  composite : exponential, exponential_
  random : true

- op : geometric_
  args : (Tensor x, Tensor probs)
  output : Tensor(out)
  description : >-
    Overwrites `x` with counts of the trials up to and with the first success, each of which has the
    probability `probs`.
  python : [oarlock, Tensor]
  python_args : (x, probs | p, name)
  dtypes : {x : [floating]}
  promote : [x, probs]
  numbers : division
  inplace : (x -> out)
  composite : geometric, geometric_
  random : true

- op : log_normal_
  args : (Tensor x, Scalar mean=1.0, Scalar std=2.0)
  output : Tensor(out)
  description : >-
    Overwrites `x` with draws whose logarithms are normal, with this `mean` and `std`.
  python : [oarlock, Tensor]
  python_args : (x, mean, std, name)
  dtypes : [floating]
  inplace : (x -> out)
  composite : log_normal, log_normal_
  random : true

- op : top_p_sampling
  args : (Tensor x, Tensor ps, Tensor threshold, Tensor topp_seed, int64_t seed=-1,
      str mode="truncated")
  output : Tensor(out), Tensor(ids)
  description : >-
    A probability from the head of each row of `x`, drawn in proportion, and its index.
  dtypes : [floating]
  optional : threshold, topp_seed
  composite : top_p_sampling
  random : true
