# What `distributed` is made of. Every rank of `group` makes the same call. The group -1 is the
# process by itself.

- op : all_reduce_
  description : Replaces `x` by the "sum", "avg", "max", "min" or "prod" of every rank's.
  args : (Tensor x, str reduction = "sum", int64_t group = -1)
  output : Tensor(out)
  dtypes : [any]
  amp : keep
  infer_meta :
    func : UnchangedInferMeta
    param : [x]
  kernel :
    func : all_reduce
  npu : cpu
  inplace : (x -> out)
  side_effects : true
  qualified : true

- op : sum_over_ranks
  description : The sum of every rank's `x`, through which gradients flow.
  args : (Tensor x, int64_t group = -1)
  output : Tensor(out)
  dtypes : [floating]
  amp : keep
  infer_meta :
    func : UnchangedInferMeta
    param : [x]
  kernel :
    func : sum_over_ranks
  npu : cpu
  backward : sum_over_ranks_grad
  side_effects : true
  qualified : true

- op : broadcast_
  description : Replaces `x` by that of the rank whose place in the group is `root`.
  args : (Tensor x, int64_t root = 0, int64_t group = -1)
  output : Tensor(out)
  dtypes : [any]
  amp : keep
  infer_meta :
    func : UnchangedInferMeta
    param : [x]
  kernel :
    func : broadcast
  npu : cpu
  inplace : (x -> out)
  side_effects : true
  qualified : true

- op : all_gather
  description : Stacks the `x` of each of the group's `ranks` ranks.
  args : (Tensor x, int64_t ranks = 1, int64_t group = -1)
  output : Tensor(out)
  dtypes : [any]
  amp : keep
  infer_meta :
    func : AllGatherInferMeta
    param : [x, ranks]
  kernel :
    func : all_gather
    param : [x, group]
  npu : cpu
  side_effects : true
  qualified : true

- op : reduce_scatter
  description : Reduces as `all_reduce_` does, and gives the i-th rank row i of the result.
  args : (Tensor x, str reduction = "sum", int64_t group = -1)
  output : Tensor(out)
  dtypes : [any]
  amp : keep
  infer_meta :
    func : ReduceScatterInferMeta
    param : [x]
  kernel :
    func : reduce_scatter
  npu : cpu
  side_effects : true
  qualified : true

- op : barrier
  description : A copy of `x`, once every rank has come here and the work on its stream is done.
  args : (Tensor x, int64_t group = -1)
  output : Tensor(out)
  dtypes : [any]
  amp : keep
  infer_meta :
    func : UnchangedInferMeta
    param : [x]
  kernel :
    func : barrier
  npu : cpu
  side_effects : true
  qualified : true
