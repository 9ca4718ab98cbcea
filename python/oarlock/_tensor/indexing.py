"""`x[key]` and `x[key] = value`, by NumPy's rules.

A key becomes one `subscript` (a view) and, if it holds arrays, one `index` or `index_put_`.
As in Paddle and PyTorch, integers apply first, and so have no say in where the arrays' axes go.
They are handed to those ops unread, so they may be values of a program that is being traced.
"""

from collections.abc import Sequence
from types import EllipsisType
from typing import Any, TypeAlias, cast

from oarlock import _ops
from oarlock._dtype import DType
from oarlock._numpy import IntegerArray, NumpyInteger, NumpyReal, np
from oarlock._op_types import Int
from oarlock._tensor import Tensor
from oarlock._tensor.from_data import TensorData, to_tensor

__pure__ = True

_Array: TypeAlias = Tensor | IntegerArray | Sequence["_Item"]
_Item: TypeAlias = int | NumpyInteger | slice | EllipsisType | _Array | None
Key: TypeAlias = _Item | tuple[_Item, ...]

_SEQUENCES = (list, tuple, range)
# Python's slices take any integer. No axis is this long, so larger bounds mean the same.
_FAR = 2**62


def getitem(x: Tensor, key: Key) -> Tensor:
    """A view for integers, slices, None and `...`; a copy for arrays and negative steps."""
    if type(key) is int:
        return _ops.subscript(x, "#", key)
    numbers: list[Int] = []
    if (spelt := _spell_view(key, numbers)) is not None:
        return _ops.subscript(x, spelt, numbers)
    if arrays := _leading_arrays(x, key):
        return _ops.index(x, arrays, list(range(len(arrays))), 0)
    plan = _Plan(x, key)
    part = plan.view if plan.view is not x or plan.indices else _ops.subscript(x, "")
    if plan.backwards:
        part = plan.slice_flipped(_ops.flip(part, list(plan.backwards)))
    return _ops.index(part, plan.indices, plan.axes, plan.position) if plan.indices else part


def setitem(x: Tensor, key: Key, value: TensorData) -> None:
    """Writes `value`, broadcast and converted to the dtype of `x`, to `x[key]`."""
    numbers: list[Int] = []
    if type(value) in (int, float) and (spelt := _spell_view(key, numbers)) and numbers:
        _ops.fill_(_ops.subscript(x, spelt, numbers), cast(float, value))
        return
    plan = _Plan(x, key)
    if not plan.backwards:
        plan.write(plan.view, value)
        return
    axes = list(plan.backwards)
    flipped = _ops.flip(plan.view, axes)
    plan.write(plan.slice_flipped(flipped), value)
    _ops.copy_(plan.view, _ops.flip(flipped, axes))


class _Plan:
    """A key, split into the view that it takes of `x` and what is still to do to that view."""

    __slots__ = ("axes", "backwards", "indices", "position", "view")

    def __init__(self, x: Tensor, key: Key) -> None:
        items = [_simplified(item, x) for item in (key if isinstance(key, tuple) else (key,))]
        self.indices: list[Tensor] = []
        self.axes: list[int] = []
        # Strides are never negative, so these axes of the view are flipped and then sliced.
        self.backwards: dict[int, slice] = {}

        parts: list[str] = []
        numbers: list[Int] = []
        axis = 0
        for item in items:
            if isinstance(item, slice):
                if type(item.step) in (int, np.int32, np.int64) and item.step < 0:
                    self.backwards[axis] = item
                    parts.append(":")
                else:
                    parts.append(_spell(item, numbers))
                axis += 1
            elif item is None:
                parts.append("None")
                axis += 1
            elif item is Ellipsis:
                parts.append("...")
                axis += x.ndim - sum(map(_axes_taken, items))
            elif isinstance(item, Tensor) and (item.ndim > 0 or item.dtype is DType.bool):
                self.axes.append(axis)
                # A 0-d mask adds an axis, and then keeps its one slice or none.
                self.indices.append(item if item.ndim > 0 else _ops.reshape(item, [1]))
                parts += [":"] * _axes_taken(item) or ["None"]
                axis += max(_axes_taken(item), 1)
            else:
                parts.append("#")
                numbers.append(item)

        # The axes of neighbouring arrays stay where they are; otherwise they come first.
        self.position = self.axes[0] if self.axes and self._arrays_are_neighbours() else 0
        whole = parts.count(":") == len(parts) <= x.ndim
        self.view = x if whole else _ops.subscript(x, ",".join(parts), numbers)

    def _arrays_are_neighbours(self) -> bool:
        return self.axes[-1] - self.axes[0] == sum(map(_axes_taken, self.indices[:-1]))

    def slice_flipped(self, flipped: Tensor) -> Tensor:
        parts = [":"] * flipped.ndim
        numbers: list[Int] = []
        for axis, item in self.backwards.items():
            start, stop = (None if end is None else -1 - end for end in (item.start, item.stop))
            parts[axis] = _spell(slice(start, stop, -item.step), numbers)
        return _ops.subscript(flipped, ",".join(parts), numbers)

    def write(self, target: Tensor, value: TensorData) -> None:
        if isinstance(value, int | float | np.integer | np.floating | np.bool_):
            source: Tensor | float | NumpyReal = value
        else:
            given = value if isinstance(value, Tensor) else _as_tensor(value, target, target.dtype)
            source = _without_leading_ones(given, self._selected_rank(target))
        if self.indices:
            _ops.index_put_(target, self.indices, source, self.axes, self.position)
        elif isinstance(source, Tensor):
            _ops.copy_(target, source)
        else:
            _ops.fill_(target, source)

    def _selected_rank(self, target: Tensor) -> int:
        picked = (1 if index.dtype is DType.bool else index.ndim for index in self.indices)
        return target.ndim - sum(map(_axes_taken, self.indices)) + max(picked, default=0)


def _simplified(item: Any, x: Tensor) -> Any:
    """None, `...`, a slice, an integer, or a tensor of integers or bools on the device of `x`."""
    if type(item) in (int, slice) or item is None or item is Ellipsis:
        return item
    if isinstance(item, Tensor):
        tensor = item if item.ndim == 0 and item.dtype is not DType.bool else item.to(x.place)
    elif isinstance(item, bool | np.bool_):
        return _ops.full([], item, DType.bool, x.place)
    elif isinstance(item, int | np.integer):
        return item
    elif isinstance(item, np.ndarray):
        tensor = to_tensor(item, DType.int64 if item.dtype.kind in "iu" else None, x.place)
    elif isinstance(item, _SEQUENCES):
        tensor = _as_tensor(item, x, None if _leaves(item) else DType.int64)
    else:
        raise IndexError(
            "an index must be an integer, a slice, None, ..., or an array of integers or bools; "
            f"got {type(item).__name__}"
        )
    if tensor.dtype.is_floating:
        raise IndexError(f"an index must hold integers or bools, got {tensor.dtype.name}")
    return tensor


def _leaves(data: object) -> list[object]:
    if isinstance(data, _SEQUENCES):
        return [leaf for item in data for leaf in _leaves(item)]
    return [data]


def _as_tensor(data: Any, like: Tensor, dtype: DType | None) -> Tensor:
    """As `to_tensor`, but tensors and traced numbers in a list keep their history."""
    if isinstance(data, Tensor):
        return data.to(like.place, dtype)
    constant = (bool, int, float, np.ndarray)
    if all(type(leaf) in constant or isinstance(leaf, np.generic) for leaf in _leaves(data)):
        return to_tensor(data, dtype, like.place)
    if isinstance(data, _SEQUENCES):
        return _ops.stack([_as_tensor(item, like, dtype) for item in data])
    is_integer = isinstance(data, int | np.integer) and not isinstance(data, bool)
    return _ops.full([], data, dtype or (DType.int64 if is_integer else None), like.place)


def _axes_taken(item: object) -> int:
    if isinstance(item, Tensor) and item.dtype is DType.bool:
        return item.ndim
    return 0 if item is None or item is Ellipsis else 1


def _spell_view(key: Key, numbers: list[Int]) -> str | None:
    """The commonest keys, quickly: None if it holds more than plain integers and forward slices."""
    parts = []
    for item in key if type(key) is tuple else (key,):
        if type(item) is slice:
            start, stop, step = item.start, item.stop, item.step
            if step is not None:
                if type(step) is not int or step < 0:
                    return None
                parts.append(_spell(item, numbers))
            elif start is None and stop is None:
                parts.append(":")
            elif type(start) is type(stop) is int and -_FAR < start < _FAR and -_FAR < stop < _FAR:
                parts.append("#:#")
                numbers += start, stop
            else:
                parts.append(_spell(item, numbers))
        elif type(item) is int:
            parts.append("#")
            numbers.append(item)
        elif item is None:
            parts.append("None")
        elif item is Ellipsis:
            parts.append("...")
        else:
            return None
    return ",".join(parts)


def _leading_arrays(x: Tensor, key: Key) -> list[Tensor]:
    """Another common key, quickly: empty unless it is all int64 arrays on the device of `x`."""
    arrays, place = [], x.place
    for item in key if type(key) is tuple else (key,):
        if type(item) is not Tensor or item.dtype is not DType.int64:
            return []
        if item.ndim == 0 or item.place is not place:  # Tensors share their Place objects.
            return []
        arrays.append(item)
    return arrays if len(arrays) <= x.ndim else []


def _spell(item: slice, numbers: list[Int]) -> str:
    """The slice as `subscript` takes it. Its numbers are appended to `numbers`."""
    marks = []
    for number in (item.start, item.stop, item.step):
        marks.append("" if number is None else "#")
        if type(number) is int and not -_FAR < number < _FAR:
            numbers.append(_FAR if number > 0 else -_FAR)
        elif number is not None:
            numbers.append(number)
    return ":".join(marks if marks[2] else marks[:2])


def _without_leading_ones(value: Tensor, rank: int) -> Tensor:
    extra = value.ndim - rank
    if extra > 0 and all(size in (1, None) for size in value._static_shape[:extra]):
        return _ops.reshape(value, value.shape[extra:])
    return value
