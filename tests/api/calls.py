"""A call of each public function and Tensor member that tests/ops/cases does not have as an op.

Arrays among the arguments become the inputs of the converted function. A name serves the function
and the method alike.
"""

import copy
import operator
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

import oarlock as ol
from tests.api import nn_calls
from tests.api.layers import CHANCES, IMAGES, OTHER_ROWS, ROWS, SIGNALS
from tests.ops.case import data, integers, mask, positive

BITS, OTHER_BITS = integers(1, 9, 3, 4), integers(1, 9, 3, 4, seed=1)
ONE = data(1)


@dataclass(frozen=True)
class Call:
    args: tuple
    kwargs: dict
    through: Callable | None  # Takes the public object and the arguments, in place of a plain call.


def call(*args, through=None, **kwargs):
    return Call(args, kwargs, through)


def sparse(*args, to=ol.Tensor.to_sparse_coo):
    """The first argument is made sparse, and the result dense."""

    def through(function, x, *rest):
        result = function(to(x), *rest)
        return result.to_dense() if isinstance(result, ol.Tensor) else result

    return call(*args, through=through)


def densely(*args):
    return call(*args, through=lambda function, *given: function(*given).to_dense())


def tracked(x):
    x = x.detach()
    x.stop_gradient = False
    return x


def gradient_after(action):
    """`action` takes the method, a leaf and a value that is computed from it."""

    def through(method, x):
        leaf = tracked(x)
        return action(method, leaf, (leaf * leaf).sum())

    return call(ROWS, through=through)


def backward(method, leaf, total):
    method(total)
    return leaf.grad


def cleared(method, leaf, total):
    total.backward()
    method(leaf)
    return leaf.grad


def retained(method, leaf, total):
    method(total)
    (2 * total).backward()
    return total.grad


def hooked(method, leaf, total):
    method(leaf, lambda gradient: 2 * gradient)
    return ol.grad(total, leaf)


def under(guard, x):
    with guard():
        return (2 * tracked(x)).stop_gradient


def cast_product(autocast, x):
    with autocast("cpu"):
        return (x.floor() @ x.floor().T).astype("float32")


def written(method, x, *rest):
    method(x, *rest)
    return x


def seeded(seed):
    seed(5)
    return ol.rand([2])


def on_the_npu(method, x):
    return method(x.to("npu"), ol.npu.current_stream())


def python_s(function, *args):
    """A special method, as Python calls it."""
    return call(*args, through=lambda _, *given: function(*given))


def operators(names, x, y, number):
    for name in names.split():
        function = getattr(operator, f"__{name}__")
        yield f"__{name}__", python_s(function, x, y)
        yield f"__r{name}__", python_s(function, number, y)


PLAIN_METHODS = """T mT contiguous cpu data detach dim dtype element_size is_contiguous
    is_floating_point is_leaf ndim numpy place shape size stop_gradient strides tolist data_ptr
    device get_strides grad_fn inplace_version is_dense is_dist is_integer itemsize ndimension
    offset requires_grad stride"""
CASTS = """bfloat16 bool byte char double float float16 float32 float64 half int int8 int16 int32
    int64 long short uint8"""

CALLS = {
    **nn_calls.rows(call),
    **{name: call(ROWS) for name in PLAIN_METHODS.split()},
    **dict(operators("add sub mul truediv floordiv mod pow", CHANCES, positive(3, 4), 2.0)),
    **dict(operators("and or xor lshift rshift", BITS, OTHER_BITS, 5)),
    **{
        f"__{name}__": python_s(getattr(operator, name), ROWS, OTHER_ROWS)
        for name in ("eq", "ne", "lt", "le", "gt", "ge")
    },
    **{name: call(3 * CHANCES) for name in CASTS.split()},
    **{name: call(ROWS, lambda x: x * x) for name in ("apply", "apply_")},
    **{name: sparse(ROWS) for name in ("dense_dim", "is_coalesced", "sparse_dim")},
    **{name: call(ROWS, dtype="float64") for name in ("as_tensor", "asarray")},
    **{name: call([3, 1], [4]) for name in ("broadcast_shape", "broadcast_shapes")},
    "Tensor.copy_": call(ROWS, ROWS[::-1].copy(), False),
    "Tensor.get_device": call(ROWS),
    "Tensor.grad_": gradient_after(lambda read, leaf, total: total.backward() or read(leaf)),
    "Tensor.name": python_s(lambda x: x.name[:7], ROWS),
    "addmm_": call(ROWS, data(3, 2), data(2, 4), 0.5, 2.0),
    "as_strided": call(ROWS, [2, 2], [5, 2], 4),
    "batch": call(through=lambda batch: list(batch(lambda: range(5), 2)())),
    "detach_": call(ROWS, through=lambda detach_, x: detach_(2 * tracked(x)).stop_gradient),
    "disable_signal_handler": call(),
    "from_numpy": call(through=lambda from_numpy: from_numpy(np.arange(3))),
    "gradient": gradient_after(lambda read, leaf, total: total.backward() or read(leaf)),
    "is_same_shape": call(ROWS, OTHER_ROWS),
    "manual_seed": call(through=seeded),
    "requires_grad_": call(ROWS, through=lambda require, x: require(x).stop_gradient),
    "set_": call(ROWS, ONE),
    **{f"atleast_{rank}d": call(ROWS, data(), data(2)) for rank in (1, 2, 3)},
    # The cases of these ops give results that do not fit in place.
    **{f"logical_{name}_": call(mask(3, 4), mask(4)) for name in ("and", "or", "xor")},
    "logical_not_": call(mask(3, 4)),
    **{f"{name}_": call(CHANCES, positive(3, 4)) for name in ("gammainc", "gammaincc")},
    # The cases of these draws give results that are certain, or only conditions that they meet.
    **{name: call(CHANCES) for name in ("bernoulli_", "log_normal_", "random_", "standard_gamma")},
    "log_normal": call(ROWS, CHANCES),
    "top_p_sampling": call(CHANCES, positive(3), k=2, return_top=True),
    **{name: call(ROWS) for name in ("lu", "matrix_rank", "pca_lowrank", "qr", "svd_lowrank")},
    "cond": call(data(2, 3, 3), 1),
    "histogramdd": call(ROWS, [2, 3, 1, 2]),
    "linalg.norm": call(ROWS, 2, [0, 1]),
    "matrix_norm": call(ROWS, "nuc"),
    "Tensor.multi_dot": call(data(3, 2, 2)),
    "vector_norm": call(ROWS, 3, 1),
    "cumprod_": call(ROWS, 1),
    "cumsum_": call(ROWS, 1),
    "lcm_": call(BITS, OTHER_BITS),
    **{f"is_compiled_with_{name}": call() for name in "cinn cuda distribute ipu rocm xpu".split()},
    "is_compiled_with_custom_device": call("npu"),
    "disable_static": call(),
    "in_dynamic_mode": call(),
    "__abs__": python_s(lambda x: abs(x), ROWS),
    "__array__": python_s(lambda x: np.asarray(x), ROWS),
    "__bool__": python_s(lambda x: bool(x), ONE),
    "__contains__": python_s(lambda x: 5 in x, BITS),
    "__deepcopy__": python_s(lambda x: copy.deepcopy(x), ROWS),
    "__dlpack__": python_s(lambda x: np.from_dlpack(x), ROWS),
    "__dlpack_device__": call(ROWS),
    "__float__": python_s(lambda x: float(x), ONE),
    "__getitem__": python_s(lambda x, rows: x[rows, ::-2], ROWS, np.array([2, 0])),
    "__index__": python_s(lambda n: [0.5, 1.5, 2.5][n], np.array(2)),
    "__init__": python_s(lambda x: ol.Tensor(x) + 1, ROWS),
    "__int__": python_s(lambda x: int(x), 3 * ONE),
    "__invert__": python_s(lambda x: ~x, BITS),
    "__iter__": python_s(lambda x: ol.stack([2 * row for row in x]), ROWS),
    "__len__": python_s(lambda x: len(x), ROWS),
    "__matmul__": python_s(lambda x, y: x @ y, ROWS, ROWS.T),
    "__neg__": python_s(lambda x: -x, ROWS),
    "__pos__": python_s(lambda x: +x, ROWS),
    "__rmatmul__": call(ROWS, ROWS.T),
    "__setitem__": call(ROWS, (slice(1, None), 0), 7.0, through=written),
    "CPUPlace": call(ROWS, through=lambda place, x: x.to(place())),
    "adaptive_avg_pool1d": call(SIGNALS, 3),
    "adaptive_avg_pool2d": call(IMAGES, [None, 2], "NHWC"),
    "adaptive_max_pool2d": call(IMAGES, 2, return_mask=True),
    "oarlock.add_n": call([ROWS, OTHER_ROWS]),
    "assign": call(ROWS, OTHER_ROWS),
    "astype": call(ROWS, "int32"),
    "autocast": call(ROWS, through=cast_product),
    "flops": call(through=lambda flops: flops(ol.nn.Linear(4, 2), [3, 4])),
    "get_autocast_cpu_dtype": call(),
    "get_autocast_dtype": call(),
    "get_default_dtype": call(),
    "get_flags": call("FLAGS_check_nan_inf"),
    "is_autocast_enabled": call(),
    "set_default_dtype": call("float32"),
    "set_flags": call({"FLAGS_check_nan_inf": False}),
    "set_printoptions": call(),
    "avg_pool1d": call(SIGNALS, 2),
    "avg_pool2d": call(IMAGES, 2, padding="SAME"),
    "backward": gradient_after(backward),
    "batch_norm": call(IMAGES, data(2), positive(2), training=True),
    "clear_grad": gradient_after(cleared),
    "clear_gradient": gradient_after(cleared),
    "coalesce": sparse(ROWS),
    "cols": sparse(ROWS, to=ol.Tensor.to_sparse_csr),
    "conv1d": call(SIGNALS, data(3, 2, 2), padding=1),
    "conv1d_transpose": call(SIGNALS, data(2, 3, 2), stride=2, output_padding=1),
    "conv2d": call(IMAGES, data(3, 2, 2, 2), data(3), padding="SAME"),
    "conv2d_transpose": call(IMAGES, data(2, 3, 3, 3), data(3), 2, padding="SAME"),
    "conv3d": call(data(2, 2, 3, 3, 4), data(3, 2, 2, 2, 2), data(3), 2, padding="SAME"),
    "create_parameter": call([2, 3]),
    "crows": sparse(ROWS, to=ol.Tensor.to_sparse_csr),
    "dropout": call(ROWS),
    "enable_grad": call(ROWS, through=under),
    "from_dlpack": call(ROWS),
    "get_device": call(),
    "get_include": call(),
    "get_num_threads": call(),
    "get_rng_state": call(),
    "grad": gradient_after(lambda grad, leaf, total: grad(total, leaf)),
    "Tensor.grad": gradient_after(lambda read, leaf, total: total.backward() or read(leaf)),
    "indices": sparse(ROWS),
    "is_grad_enabled": call(),
    "is_sparse": sparse(ROWS),
    "is_sparse_coo": sparse(ROWS),
    "is_sparse_csr": sparse(ROWS),
    "is_tensor": call(ROWS),
    "item": call(ONE),
    "load": call("stored"),
    "max_pool1d": call(SIGNALS, 2, return_mask=True),
    "max_pool2d": call(IMAGES, 2),
    "median": call(ROWS, 1, mode="min"),
    "nanmedian": call(ROWS, [0, 1]),
    "nnz": sparse(ROWS),
    "no_grad": call(ROWS, through=under),
    "nonzero": call(mask(3, 4), as_tuple=True),
    "norm": call(ROWS, "fro", [0, 1]),
    "normal": call(ROWS, CHANCES),
    "Tensor.permute": call(ROWS, 1, 0),
    "randperm": call(5),
    "record_stream": call(ROWS, through=on_the_npu),
    "register_hook": gradient_after(hooked),
    "repeat": call(ROWS, 2, 1, 2),
    "retain_grads": gradient_after(retained),
    "save": call(ROWS, "written"),
    "seed": call(through=seeded),
    "set_device": call("cpu"),
    "set_num_threads": call(ol.get_num_threads()),
    "summary": call(ROWS, through=lambda summary, x: summary(ol.nn.Linear(4, 2), input=x)),
    "set_rng_state": call((1, 2)),
    "set_value": call(ROWS, OTHER_ROWS, through=written),
    "sparse.add": call(ROWS, through=lambda add, x: add(*[x.to_sparse_coo()] * 2).to_dense()),
    "sparse.matmul": sparse(ROWS, ROWS.T),
    "sparse.relu": sparse(ROWS),
    "sparse_coo_tensor": densely(np.array([[0, 1], [2, 0]]), data(2), [2, 3]),
    "sparse_csr_tensor": densely(np.array([0, 1, 2]), np.array([2, 0]), data(2), [2, 3]),
    "slice": call(ROWS, [1], [None], [-1]),
    "strided_slice": call(ROWS, [1], [None], [0], [-2]),
    "tensordot": call(ROWS, OTHER_ROWS, [[1], [1]]),
    "to": call(ROWS, "cpu", "float64"),
    "to_dense": sparse(ROWS),
    "to_dlpack": call(ROWS, through=lambda export, x: type(export(x))),
    "to_sparse_coo": densely(ROWS),
    "to_sparse_csr": densely(ROWS),
    "to_tensor": call(ROWS, "float64"),
    "type_as": call(ROWS, BITS),
    "uniform": call([2, 3]),
    "uniform_": call(ROWS),
    "unique": call(BITS, True, True, True),
    "unique_consecutive": call(BITS, return_counts=True, axis=1),
    "values": sparse(ROWS),
    "where": call(mask(3, 4), ROWS, 0.5),
    "zero_": call(ROWS),
}
