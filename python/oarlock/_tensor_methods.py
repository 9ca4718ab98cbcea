"""The methods of Tensor that are written as functions in other modules.

Those modules need Tensor, so it cannot inherit from this class, as type checkers are told that it
does. `attach` copies the methods over instead.
"""

from oarlock import _factories, _indexing, _manipulation, _math, _pickling, _printing, _random, npu
from oarlock._generated.tensor import TensorOps
from oarlock._tensor import Tensor
from oarlock.autograd import _tensor_methods as _autograd
from oarlock.sparse import _methods as _sparse


class AttachedMethods(TensorOps):
    __getitem__ = _indexing.getitem
    __setitem__ = _indexing.setitem
    __repr__ = _printing.describe
    __reduce__ = _pickling.reduce
    __deepcopy__ = _pickling.deep_copy

    astype = _manipulation.astype
    broadcast_to = _manipulation.broadcast_to
    clone = _manipulation.clone
    expand_as = _manipulation.expand_as
    index_add = _manipulation.index_add
    index_add_ = _manipulation.index_add_
    index_put = _manipulation.index_put
    index_put_ = _manipulation.index_put_
    moveaxis = _manipulation.moveaxis
    nonzero = _manipulation.nonzero
    numel = _manipulation.numel
    repeat_interleave = _manipulation.repeat_interleave
    slice = _manipulation.slice
    split = _manipulation.split
    strided_slice = _manipulation.strided_slice
    swapaxes = _manipulation.swapaxes
    t = _manipulation.t
    unstack = _manipulation.unstack
    where = _manipulation.where
    zero_ = _manipulation.zero_

    diag = _factories.diag

    normal_ = _random.normal_
    uniform_ = _random.uniform_

    addmm = _math.addmm
    bmm = _math.bmm
    count_nonzero = _math.count_nonzero
    dot = _math.dot
    floor_mod = _math.floor_mod
    lerp = _math.lerp
    mm = _math.mm
    mod = _math.mod
    mv = _math.mv
    nan_to_num = _math.nan_to_num
    norm = _math.norm
    outer = _math.outer
    std = _math.std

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
