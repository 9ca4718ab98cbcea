"""Where the comparison with Paddle makes an exception, by the name of the function or layer."""

import numpy as np

from tests.api.calls import call
from tests.api.layers import CHANCES, CLASSES, LAYERS, OTHER_CHANCES, OTHER_ROWS, ROWS

# What may differ. The page on differences from Paddle must name each of these.
DIFFERENT = {
    "SpectralNorm": "gradient",
    "__bool__": "value",
    "assign": "gradient",
    "cholesky_inverse": "value",
    "cholesky_solve": "gradient",
    "copy_": "gradient shape",
    "cross_entropy": "gradient value",
    "div_": "gradient",
    "eigvalsh": "gradient",
    "floor_divide_": "gradient",
    "gather": "gradient",
    "geometric_": "value",
    "group_norm": "gradient",
    "instance_norm": "value",
    "lu_solve": "gradient",
    "masked_fill": "gradient",
    "multiplex": "gradient",
    "pad": "value",
    "pinv": "gradient",
    "prod": "gradient",
    "register_hook": "value",
    "resize_": "gradient value",
    "scaled_dot_product_attention": "value",
    "scatter": "gradient",
    "scatter_add": "gradient",
    "scatter_reduce": "gradient",
    "set_": "gradient",
    "set_value": "gradient",
    "sigmoid_focal_loss": "gradient",
    "sinc": "gradient",
    "unfold": "gradient",
}

# Their results are each library's own: its random state, its files, its build.
_OWN = """__dlpack_device__ get_rng_state is_compiled_with_custom_device
    is_compiled_with_distribute load manual_seed seed set_rng_state"""
_NOT_ON_PADDLES_CPU = "SyncBatchNorm rms_norm sparse.matmul top_p_sampling Tensor.multi_dot"
_PADDLE_HIDES_ITS_WEIGHTS = "AdaptiveLogSoftmaxWithLoss"
NOT_COMPARED = f"{_OWN} {_NOT_ON_PADDLES_CPU} {_PADDLE_HIDES_ITS_WEIGHTS}".split()

# Their elements are whatever the memory held.
UNWRITTEN = ("empty", "empty_like", "new_empty")
NOT_COMPARED += ["flops"]  # Paddle's fails with this NumPy.


def sparse(*rest, to=lambda x: x.to_sparse_coo(2)):
    return call(ROWS, *rest, through=lambda function, x, *others: function(to(x), *others))


def singular_values(function, x):
    return function(x.detach())[1]


# Calls in place of those of the tables, which Paddle refuses or crashes on.
OTHER_CALLS = {
    **dict.fromkeys(["less", "less_than", "lt"], call(ROWS, OTHER_ROWS)),
    **dict.fromkeys(["__float__", "__int__"], call(np.array(-2.5))),
    **dict.fromkeys(
        "coalesce indices is_sparse is_sparse_coo is_sparse_csr nnz to_dense values".split(),
        sparse(),
    ),
    **dict.fromkeys(["dense_dim", "is_coalesced", "sparse_dim"], sparse()),
    **dict.fromkeys(["cols", "crows"], sparse(to=lambda x: x.to_sparse_csr())),
    "__getitem__": call(ROWS, np.array([2, 0])),
    "create_parameter": call([2, 3], "float32"),
    "ctc_loss": call(*LAYERS["CTCLoss"][1], norm_by_times=True),
    **dict.fromkeys(["gammainc", "gammaincc"], call(3 * CHANCES, 3 * OTHER_CHANCES)),
    **dict.fromkeys(["pca_lowrank", "svd_lowrank"], call(ROWS, through=singular_values)),
    "einsum": call("ij,kj", ROWS, OTHER_ROWS),
    "hsigmoid_loss": call(ROWS, CLASSES, 4, OTHER_ROWS, CHANCES[:, :1]),
    "linspace": call(-1, 2, 5),
    "log_loss": call(CHANCES[:, :1], OTHER_CHANCES[:, :1]),
    "margin_ranking_loss": call(ROWS, OTHER_ROWS, np.sign(CHANCES - 0.5), 0.3),
    "pow_": call(CHANCES, 1.5),
    "rnnt_loss": call(*LAYERS["RNNTLoss"][1], fastemit_lambda=0.3),
    "slice": call(ROWS, [1], [1], [-1]),
    "sparse.add": call(ROWS, through=lambda add, x: add(*[x.to_sparse_coo(2)] * 2)),
    "strided_slice": call(ROWS, [1], [3], [0], [-2]),
    "to_sparse_coo": call(ROWS, 2),
}
