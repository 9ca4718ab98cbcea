# Choices and combinations of elements. cc/composite/arrangements.cc computes them.

- op : cartesian_prod
  args : (Tensor[] x)
  output : Tensor(out)
  description : >-
    A row for each way to take one element from each vector. One vector gives itself.
  python : [oarlock]
  python_args : (x, name)
  composite : cartesian_prod

- op : combination_indices
  args : (Tensor x, int r, bool with_replacement)
  output : Tensor(out)
  description : >-
    The positions in `x` of the elements of `combinations`.
  dtypes : [any]
  infer_meta :
    func : CombinationIndicesInferMeta
  kernel :
    func : combination_indices
    param : [x, with_replacement]
  no_need_buffer : x
  qualified : true

- op : combinations
  args : (Tensor x, int r=2, bool with_replacement=false)
  output : Tensor(out)
  description : >-
    A row for each choice of `r` elements of a vector, in the order of `itertools`. An `r` of 0
    gives an empty vector.
  python : [oarlock, Tensor]
  python_args : (x | input, r, with_replacement, name)
  composite : combinations

- op : pdist
  args : (Tensor x, Scalar p=2.0)
  output : Tensor(out)
  description : >-
    The p-norm distance from each row of a matrix to each later one, as a vector.
  python : [oarlock]
  python_args : (x | input, p, name)
  composite : pdist
  amp : float32

- op : multiplex
  args : (Tensor[] inputs, Tensor index)
  output : Tensor(out)
  description : >-
    Row i of the result is row i of `inputs[index[i]]`. `index` is a vector or one column.
  python : [oarlock]
  python_args : (inputs, index, name)
  composite : multiplex

- op : shard_index
  args : (Tensor input, int64_t index_num, int64_t nshards, int64_t shard_id, int64_t ignore_value=-1)
  output : Tensor(out)
  description : >-
    Cuts the indices below `index_num` into `nshards` runs. Those in the run `shard_id` become
    positions within it, and the others `ignore_value`.
  python : [oarlock, Tensor]
  dtypes : [int32, int64]
  composite : shard_index

- op : crop
  args : (Tensor x, IntArray shape={}, IntArray offsets={})
  output : Tensor(out)
  description : >-
    A copy of the block of this `shape` that starts at `offsets`. A size of -1 reaches to the end.
  python : [oarlock]
  python_args : (x, shape, offsets, name)
  composite : crop

- op : reduce_as
  args : (Tensor x, Tensor target)
  output : Tensor(out)
  description : >-
    `x` summed to the shape of `target`, which must broadcast to that of `x`.
  python : [oarlock, Tensor]
  python_args : (x, target, name)
  composite : reduce_as
  amp : float32

- op : fill_diagonal_tensor
  args : (Tensor x, Tensor y, int64_t offset=0, int dim1=0, int dim2=1)
  output : Tensor(out)
  description : >-
    `x` with `y` in place of `diagonal(x, offset, dim1, dim2)`.
  python : [Tensor]
  python_args : (x, y, offset, dim1, dim2, name)
  inplace : (x -> out)
  composite : fill_diagonal_tensor

- op : even_bin_edges
  args : (Tensor x, IntArray bins, Scalar[] ranges={})
  output : Tensor[](out){1}
  description : >-
    For each coordinate of the points `x`, the edges of equal bins. They span its two numbers in
    `ranges`, or else the points.
  dtypes : [floating]
  composite : even_bin_edges
  amp : float32

- op : histogramdd
  args : (Tensor x, Tensor[] edges, bool density=false, Tensor weights)
  output : Tensor(out)
  description : >-
    How many of the points `x` lie in each cell of a grid, or their weight, or their density.
  dtypes : [floating]
  optional : weights
  composite : histogramdd
  amp : float32
