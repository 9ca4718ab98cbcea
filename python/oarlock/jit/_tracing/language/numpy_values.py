"""NumPy's arrays and scalars, where their elements come from tensors.

NumPy is asked, with samples, which dtype a result has. oarlock's ops then compute it on the CPU.
"""

from __future__ import annotations

import functools
import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from oarlock import _C, _ops
from oarlock._dtype import DType, numpy_stand_in
from oarlock._tensor import Tensor
from oarlock._tensor.from_data import to_tensor
from oarlock.jit._errors import eagerly, refusal
from oarlock.jit._tracing.language import numbers
from oarlock.jit._tracing.language.numpy_errors import heed_ufunc
from oarlock.jit._tracing.paths.branches import branch
from oarlock.jit._tracing.program.tracer import current
from oarlock.jit._tracing.values.arrays import ON_THE_HOST, Array
from oarlock.jit._tracing.values.objects import is_tensor
from oarlock.jit._tracing.values.symbolic import Number, Run

_SAME_NAME = """add subtract multiply divide maximum minimum sqrt square exp
    expm1 log log2 log10 log1p sin cos tan sinh cosh tanh floor ceil trunc equal not_equal
    less_equal greater_equal isnan isinf isfinite bitwise_and bitwise_or bitwise_xor logical_and
    logical_or logical_xor logical_not matmul""".split()
_OPS = {getattr(np, name): name for name in _SAME_NAME} | {
    np.less: "less_than",
    np.greater: "greater_than",
    np.negative: "neg",
    np.positive: "assign",
    np.absolute: "abs",
    np.fabs: "abs",
    np.invert: "bitwise_not",
    np.arcsin: "asin",
    np.arccos: "acos",
    np.arctan: "atan",
    np.arctan2: "atan2",
}


def _rint(x: Tensor) -> Tensor:
    """NumPy rounds a half to even."""
    return _ops.where(_ops.abs(x - _ops.trunc(x)) == 0.5, _ops.round(x / 2) * 2, _ops.round(x))


def _dividing(op: Callable[[Tensor, Tensor], Tensor], x: Tensor, y: Tensor) -> Tensor:
    """In NumPy an integer that is divided by 0 gives 0."""
    if x.dtype.is_floating:
        return op(x, y)
    return _ops.masked_fill(op(x, _ops.masked_fill(y, y == 0, 1)), y == 0, 0)


def _remainder(x: Tensor, y: Tensor) -> Tensor:
    """It has the divisor's sign, even if it is zero."""
    rest = _dividing(_ops.remainder, x, y)
    return _ops.where(rest == 0, _ops.sign(y) * 0, rest)


def _negative_power() -> None:
    raise ValueError("an integer cannot be raised to a negative integer power")


def _power(x: Tensor, y: Tensor) -> Tensor:
    if not x.dtype.is_floating:
        is_negative: Any = _ops.logical_and(y < 0, x == x).any().item()
        branch(is_negative, _negative_power, lambda: None)
    return _ops.pow(x, y)


_FORMULAS: dict[np.ufunc, Callable[..., Tensor]] = {
    np.rint: _rint,
    np.power: _power,
    np.sign: lambda x: _ops.where(x != x, x, _ops.sign(x)),
    np.floor_divide: functools.partial(_dividing, _ops.floor_divide),
    np.remainder: _remainder,
    np.exp2: lambda x: 2.0**x,
    **dict.fromkeys((np.deg2rad, np.radians), lambda x: x * (np.pi / 180)),
    **dict.fromkeys((np.rad2deg, np.degrees), lambda x: x * (180 / np.pi)),
}
_UFUNCS: dict[object, np.ufunc] = {
    operator.add: np.add,
    operator.sub: np.subtract,
    operator.mul: np.multiply,
    operator.truediv: np.divide,
    operator.floordiv: np.floor_divide,
    operator.mod: np.remainder,
    operator.pow: np.power,
    operator.matmul: np.matmul,
    operator.and_: np.bitwise_and,
    operator.or_: np.bitwise_or,
    operator.xor: np.bitwise_xor,
    operator.lt: np.less,
    operator.le: np.less_equal,
    operator.gt: np.greater,
    operator.ge: np.greater_equal,
    operator.eq: np.equal,
    operator.ne: np.not_equal,
    operator.neg: np.negative,
    operator.pos: np.positive,
    operator.abs: np.absolute,
    operator.invert: np.invert,
}


def is_numpy(value: Any) -> bool:
    """Whether it is a NumPy number or array, or stands for one."""
    return issubclass(value.__class__, np.ndarray | np.number | np.bool_)


def is_traced(value: object) -> bool:
    """Whether it is, or nests, something of which this module can make an array."""
    if type(value) in (list, tuple):
        return any(map(is_traced, value))  # type: ignore[call-overload]
    return type(value) in (Number, Array)


def _dtype(dtype: Any) -> DType:
    name = eagerly(np.dtype, dtype).name
    if name not in DType.__members__:
        raise refusal(f"a program has no {name}. Convert the numbers to int64 or float64 first")
    return DType[name]


def sample(value: Any) -> Any:
    """Ones, with the value's type and shape. A size that only the program knows is 1."""
    if type(value) in (list, tuple):
        return list(map(sample, value))
    if type(value) is Run:
        value.refuse()
    if type(value) is not Array:
        return numbers.sample(value)
    shape = [1 if size is None else size for size in value.tensor._static_shape]
    return np.broadcast_to(np.ones((), value.tensor.dtype.name), shape)


def tiny_sample(value: Any) -> Any:
    """Enough to learn a dtype from."""
    array = eagerly(np.asarray, found := sample(value))
    return np.ones([1] * array.ndim, array.dtype) if array.ndim else found


def number_to_tensor(number: Number, dtype: DType, place: Any) -> Tensor:
    tracer = current()
    (symbol,) = tracer.emit("tensor.from", [number, dtype, place])
    return tracer.adopt(_C.tracing.placeholder((), dtype, place), symbol)


def as_tensor(value: Any, dtype: Any = None) -> Tensor:
    """The elements of `np.asarray(value, dtype)`."""
    wanted = _dtype(np.asarray(tiny_sample(value)).dtype if dtype is None else dtype)
    if type(value) is Array:
        return value.tensor.to(None, wanted)
    if type(value) is Number:
        cpu = _C.resolve_device("cpu")
        if is_numpy(value):  # It is cast, where a Python number must fit.
            return number_to_tensor(value, _dtype(value.kind), cpu).to(None, wanted)
        return number_to_tensor(value, wanted, cpu)
    if is_traced(value):
        return _ops.stack([as_tensor(item, wanted.name) for item in value])
    return to_tensor(eagerly(np.asarray, value, wanted.name), None, "cpu")


def read(tensor: Tensor) -> Array:
    """`tensor.numpy()`."""
    if tensor._layout != "strided":
        raise refusal(ON_THE_HOST)
    return Array(_ops.assign(tensor.detach().to("cpu", numpy_stand_in(tensor.dtype))))


def as_result(tensor: Tensor) -> Any:
    """As NumPy gives it: a scalar in place of an array without axes."""
    if tensor.ndim > 0:
        return Array(tensor)
    return current().emit_number("tensor.item", np.dtype(tensor.dtype.name).type, tensor)


def view_of(source: object, tensor: Tensor) -> Array:
    view = Array(tensor)
    if type(source) is Array:
        current().heap.will_change(source)
        source.is_shared = view.is_shared = True
    return view


def apply(function: Any, *operands: Any) -> Any:
    """A ufunc, or the operator that stands for one."""
    if function is divmod:
        return apply(np.floor_divide, *operands), apply(np.remainder, *operands)
    ufunc = _UFUNCS.get(function, function)
    if not (ufunc in _OPS or ufunc in _FORMULAS) or any(map(is_tensor, operands)):
        raise refusal(ON_THE_HOST)
    samples = list(map(tiny_sample, operands))
    with np.errstate(all="ignore"):
        dtype = result_dtype = eagerly(ufunc, *samples).dtype
    name = _OPS.get(ufunc, "")
    if name.startswith("logical"):
        dtype = np.dtype(bool)
    elif dtype.kind == "b" and not name.startswith("bitwise"):
        common = np.result_type(*samples)
        dtype = common if common.kind == "f" else np.dtype(np.int64)  # It holds any int compared.
    if name in ("floor", "ceil", "trunc") and dtype.kind != "f":
        name = "assign"
    op = _FORMULAS.get(ufunc) or getattr(_ops, name)
    tensors = [as_tensor(operand, dtype) for operand in operands]
    tensor = op(*tensors)
    heed_ufunc(ufunc, op, tensors, tensor)
    return as_result(tensor.to(None, _dtype(result_dtype)))


def _check_writable(array: Array) -> None:
    if array.is_shared is not False:
        raise refusal(
            "this array was read from a tensor, and shares its memory with a view. Write to a copy"
        )
    current().heap.will_change(array)


def apply_in_place(function: Any, array: Array, other: object) -> Array:
    _check_writable(array)
    eagerly(function, np.array(tiny_sample(array)), tiny_sample(other))  # It may not cast so.
    result = apply(getattr(operator, f"__{function.__name__[1:]}__"), array, other)
    array.tensor = _ops.copy_(_ops.assign(array.tensor), as_tensor(result))
    return array


def as_scalar(array: Array, conversion: Callable[[Any], object]) -> Tensor:
    """The element that `conversion`, such as `int`, takes from an array."""
    eagerly(conversion, sample(array))
    return array.tensor


def tensor_key(key: Any) -> Any:
    """An index with tensors and Python's numbers in place of stand-ins for NumPy's."""
    if type(key) in (tuple, list):
        return type(key)(map(tensor_key, key))
    if type(key) is slice:
        return slice(*tensor_key((key.start, key.stop, key.step)))
    if type(key) is Array:
        return key.tensor
    return numbers.as_python(key) if type(key) is Number else key


def _array_key(key: Any) -> Any:
    key = tensor_key(key)
    parts = key if type(key) is tuple else (key,)
    is_array = [type(part) is list or getattr(part, "ndim", 0) > 0 for part in parts]
    if any(is_array) and not all(is_array) and len(parts) > 2:  # Ops order such axes otherwise.
        raise refusal(ON_THE_HOST)
    return key


def _sample_key(key: Any) -> Any:
    if type(key) is slice:
        return slice(*_sample_key((key.start, key.stop, key.step)))
    if type(key) in (tuple, list):
        return type(key)(map(_sample_key, key))
    return sample(key) if type(key) in (Number, Array) else key


def _indexed(array: Any, key: Any) -> Tensor:
    """NumPy says of which class the error for a bad key is."""
    try:
        part: Tensor = eagerly(operator.getitem, as_tensor(array), _array_key(key))
    except (TypeError, ValueError, OverflowError):
        eagerly(operator.getitem, sample(array), _sample_key(key))
        raise refusal(ON_THE_HOST) from None
    return part


def get_item(array: Any, key: Any) -> Any:
    tensor = _indexed(array, key)
    parts = key if type(key) is tuple else (key,)
    is_scalar = tensor.ndim == 0 and not any(part is Ellipsis for part in parts)
    return as_result(tensor) if is_scalar else view_of(array, tensor)


def set_item(array: Array, key: Any, item: object) -> None:
    _check_writable(array)
    if _indexed(array, key).ndim == 0 and np.ndim(tiny_sample(item)) > 0:
        raise refusal(ON_THE_HOST)  # It is an error in some versions of NumPy.
    tensor = _ops.assign(array.tensor)
    if type(item) is Number and sample(array).dtype.kind == "i":
        item = current().operators.call(int, item)  # This raises for what no integer can hold.
    eagerly(operator.setitem, tensor, _array_key(key), as_tensor(item, tensor.dtype.name))
    array.tensor = tensor
