# Ops that take one thing or a list. cc/composite/counts_or_lists.cc computes the composites.

- op : split_evenly
  args : (Tensor x, int num_or_indices, int axis=0)
  output : Tensor[](out){1}
  description : Views of `x` along `axis`, in so many parts, the longer ones first.
  python : [oarlock, Tensor]
  python_names : [tensor_split]
  python_args : (x | input, num_or_indices | indices_or_sections | sections, axis | dim, name)
  python_overloads : [split_at]
  invoke : tensor_split(x, {}, num_or_indices, axis)
  qualified : true

- op : split_at
  args : (Tensor x, IntArray num_or_indices, int axis=0)
  output : Tensor[](out){1}
  description : This cuts at those indices.
  python_args : (x | input, num_or_indices | indices_or_sections | indices, axis | dim, name)
  invoke : tensor_split(x, num_or_indices, 1, axis)
  qualified : true

- op : hsplit
  args : (Tensor x, int num_or_indices)
  output : Tensor[](out){1}
  description : "`tensor_split` along the second axis, or along a vector."
  python : [oarlock, Tensor]
  python_args : (x, num_or_indices, name)
  python_overloads : [hsplit_at]
  view : (x -> out)
  composite : hsplit

- op : hsplit_at
  args : (Tensor x, IntArray num_or_indices)
  output : Tensor[](out){1}
  description : This cuts at those indices.
  python_args : (x, num_or_indices, name)
  view : (x -> out)
  composite : hsplit_at

- op : vsplit
  args : (Tensor x, int num_or_indices)
  output : Tensor[](out){1}
  description : "`tensor_split` along the first of two or more axes."
  python : [oarlock, Tensor]
  python_args : (x, num_or_indices, name)
  python_overloads : [vsplit_at]
  view : (x -> out)
  composite : vsplit

- op : vsplit_at
  args : (Tensor x, IntArray num_or_indices)
  output : Tensor[](out){1}
  description : This cuts at those indices.
  python_args : (x, num_or_indices, name)
  view : (x -> out)
  composite : vsplit_at

- op : dsplit
  args : (Tensor x, int num_or_indices)
  output : Tensor[](out){1}
  description : "`tensor_split` along the third axis."
  python : [oarlock, Tensor]
  python_args : (x, num_or_indices, name)
  python_overloads : [dsplit_at]
  invoke : split_evenly(x, num_or_indices, 2)
  qualified : true

- op : dsplit_at
  args : (Tensor x, IntArray num_or_indices)
  output : Tensor[](out){1}
  description : This cuts at those indices.
  python_args : (x, num_or_indices, name)
  invoke : split_at(x, num_or_indices, 2)
  qualified : true

- op : repeat_interleave
  args : (Tensor x, int64_t repeats, IntArray axis={}, IntArray output_size={})
  output : Tensor(out)
  description : >-
    Repeats each slice along `axis`, or each element of the flattened `x`, next to itself.
    `output_size`, if given, must be the size that the axis gets.
  python : [oarlock, Tensor]
  python_args : (x | input, repeats, axis | dim, name, *, output_size)
  python_overloads : [repeat_by_counts]
  amp : keep
  composite : repeat_interleave

- op : repeat_by_counts
  args : (Tensor x, Tensor repeats, IntArray axis={}, IntArray output_size={})
  output : Tensor(out)
  description : There `repeats` is a vector, with a count for each slice.
  python_args : (x | input, repeats, axis | dim, name, *, output_size, out)
  amp : keep
  composite : repeat_by_counts

- op : split_equally
  args : (Tensor x, int num_or_sections, int axis=0)
  output : Tensor[](out){1}
  description : Views of so many equal parts of `x` along `axis`.
  python : [oarlock, Tensor]
  python_names : [split]
  python_args : (x, num_or_sections, axis, name)
  python_overloads : [split]
  invoke : chunk(x, num_or_sections, axis)
  qualified : true

- op : add_n
  args : (Tensor inputs)
  output : Tensor(out)
  description : A copy of one tensor.
  python : [Tensor]
  python_args : (inputs, name)
  python_overloads : [add_all]
  invoke : assign(inputs)
  qualified : true

- op : add_all
  args : (Tensor[] inputs)
  output : Tensor(out)
  description : There `inputs` is a list of tensors of one shape, which are summed element by element.
  python_args : (inputs, name, *, out)
  composite : add_all

- op : meshgrid
  args : (Tensor[] args)
  output : Tensor[](out){args.size()}
  description : For vectors of sizes n1, n2, ..., each repeated to the shape [n1, n2, ...].
  python : [oarlock]
  python_args : (*args, name)
  amp : keep
  composite : meshgrid
