"""The methods of Tensor that are written as functions in other modules.

Those modules need Tensor, so it cannot inherit from this class, as type checkers are told that it
does. `attach` copies the methods over instead.
"""

from oarlock import npu
from oarlock._dtype import DType
from oarlock._functions import (
    axes,
    casts,
    distributions,
    histograms,
    manipulation,
    matrices,
    norms,
    random,
    replacing,
    shifts,
    slices,
    statistics,
)
from oarlock._generated.tensor import TensorOps
from oarlock._tensor import Tensor, from_data, indexing, left_out, pickling, printing
from oarlock.autograd import _tensor_methods as _autograd
from oarlock.sparse import _methods as _sparse


class AttachedMethods(TensorOps):
    __getitem__ = indexing.getitem
    __setitem__ = indexing.setitem
    __repr__ = printing.describe
    __reduce__ = pickling.reduce
    __deepcopy__ = pickling.deep_copy
    is_tensor = from_data.is_tensor
    set_value = from_data.set_value

    apply = replacing.apply
    apply_ = replacing.apply_
    set_ = replacing.set_

    astype = manipulation.astype
    copy_ = manipulation.copy_
    nonzero = manipulation.nonzero
    where = manipulation.where
    zero_ = manipulation.zero_

    uniform_ = random.uniform_

    random_ = distributions.random_
    top_p_sampling = distributions.top_p_sampling

    cond = norms.cond
    norm = norms.norm
    lu = matrices.lu
    multi_dot = matrices.multi_dot
    qr = matrices.qr
    histogramdd = histograms.histogramdd

    __lshift__ = shifts.left
    __rshift__ = shifts.right
    __rlshift__ = shifts.reflected_left
    __rrshift__ = shifts.reflected_right

    slice = slices.slice
    strided_slice = slices.strided_slice

    atleast_1d = axes.atleast_1d
    atleast_2d = axes.atleast_2d
    atleast_3d = axes.atleast_3d
    permute = axes.permute
    repeat = axes.repeat
    tensordot = axes.tensordot

    median = statistics.median
    nanmedian = statistics.nanmedian
    unique = statistics.unique
    unique_consecutive = statistics.unique_consecutive

    bfloat16 = casts.method(DType.bfloat16)
    bool = casts.method(DType.bool)
    byte = casts.method(DType.uint8)
    char = casts.method(DType.int8)
    double = casts.method(DType.float64)
    float = casts.method(DType.float32)
    float16 = casts.method(DType.float16)
    float32 = casts.method(DType.float32)
    float64 = casts.method(DType.float64)
    half = casts.method(DType.float16)
    int = casts.method(DType.int32)
    int8 = casts.method(DType.int8)
    int16 = casts.method(DType.int16)
    int32 = casts.method(DType.int32)
    int64 = casts.method(DType.int64)
    long = casts.method(DType.int64)
    short = casts.method(DType.int16)
    uint8 = casts.method(DType.uint8)
    type_as = casts.type_as

    coalesce = _sparse.coalesce
    cols = _sparse.cols
    crows = _sparse.crows
    dense_dim = _sparse.dense_dim
    indices = _sparse.indices
    is_coalesced = _sparse.is_coalesced
    is_dense = _sparse.is_dense
    is_same_shape = _sparse.is_same_shape
    is_sparse = _sparse.is_sparse
    is_sparse_coo = _sparse.is_sparse_coo
    is_sparse_csr = _sparse.is_sparse_csr
    nnz = _sparse.nnz
    sparse_dim = _sparse.sparse_dim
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
    left_out.install()
    for name, method in vars(AttachedMethods).items():
        if callable(method):
            setattr(Tensor, name, method)
