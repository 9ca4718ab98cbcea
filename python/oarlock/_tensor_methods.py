"""The methods of Tensor that are written as functions in other modules.

Those modules need Tensor, so it cannot inherit from this class, as type checkers are told that it
does. `attach` copies the methods over instead.
"""

from oarlock import npu
from oarlock._functions import from_sizes, manipulation, math, random
from oarlock._generated.tensor import TensorOps
from oarlock._tensor import Tensor, from_data, indexing, pickling, printing
from oarlock.autograd import _tensor_methods as _autograd
from oarlock.sparse import _methods as _sparse


class AttachedMethods(TensorOps):
    __getitem__ = indexing.getitem
    __setitem__ = indexing.setitem
    __repr__ = printing.describe
    __reduce__ = pickling.reduce
    __deepcopy__ = pickling.deep_copy
    set_value = from_data.set_value

    astype = manipulation.astype
    broadcast_to = manipulation.broadcast_to
    clone = manipulation.clone
    expand_as = manipulation.expand_as
    index_add = manipulation.index_add
    index_add_ = manipulation.index_add_
    index_put = manipulation.index_put
    index_put_ = manipulation.index_put_
    moveaxis = manipulation.moveaxis
    nonzero = manipulation.nonzero
    numel = manipulation.numel
    repeat_interleave = manipulation.repeat_interleave
    slice = manipulation.slice
    split = manipulation.split
    strided_slice = manipulation.strided_slice
    swapaxes = manipulation.swapaxes
    t = manipulation.t
    unstack = manipulation.unstack
    where = manipulation.where
    zero_ = manipulation.zero_

    diag = from_sizes.diag

    normal_ = random.normal_
    uniform_ = random.uniform_

    addmm = math.addmm
    bmm = math.bmm
    count_nonzero = math.count_nonzero
    dot = math.dot
    floor_mod = math.floor_mod
    lerp = math.lerp
    mm = math.mm
    mod = math.mod
    mv = math.mv
    nan_to_num = math.nan_to_num
    norm = math.norm
    outer = math.outer
    std = math.std

    coalesce = _sparse.coalesce
    cols = _sparse.cols
    crows = _sparse.crows
    indices = _sparse.indices
    is_sparse = _sparse.is_sparse
    is_sparse_coo = _sparse.is_sparse_coo
    is_sparse_csr = _sparse.is_sparse_csr
    nnz = _sparse.nnz
    to_dense = _sparse.to_dense
    to_sparse_coo = _sparse.to_sparse_coo
    to_sparse_csr = _sparse.to_sparse_csr
    values = _sparse.values

    backward = _autograd.backward
    clear_grad = _autograd.clear_grad
    clear_gradient = _autograd.clear_gradient
    register_hook = _autograd.register_hook
    retain_grads = _autograd.retain_grads

    record_stream = npu.record_stream


def attach() -> None:
    for name, method in vars(AttachedMethods).items():
        if callable(method):
            setattr(Tensor, name, method)
