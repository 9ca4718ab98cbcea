"""The sizes and the ints that a call leaves open, and the numbers that are tried for them."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple, TypeAlias

from oarlock import _C
from oarlock._dtype import DType
from oarlock._tensor import Tensor
from oarlock.jit._input_spec import map_leaves

Numbering: TypeAlias = tuple[int, ...]  # A number for each unknown.
Group: TypeAlias = tuple[int, ...]  # Of unknowns.

ERRORS = (ValueError, TypeError, IndexError, ArithmeticError, RuntimeError)


class NoPartsError(Exception):
    """The message says why, of the op as "it"."""


class Filled(NamedTuple):
    arguments: list[object]
    parameters: list[Tensor | int]  # Those of the arguments that a run gives.


class Place(NamedTuple):
    """Of an unknown."""

    parameter: int
    axis: int | None  # None if the parameter is an int.


class _Start(NamedTuple):
    size: int
    integer: int


_STARTS = _Start(4, 4), _Start(8, 2), _Start(24, 24), _Start(48, 12), _Start(1680, 840)
_SIZES = 1, 2, 3, 35, 96, 100_003, 110_880
_INTEGERS = 0, -1, -3, -100_003
_LARGEST_GROUP = 4


class Unknowns:
    def __init__(self, kind: str, arguments: Sequence[object]) -> None:
        self.kind, self._arguments = kind, list(arguments)
        self.places: list[Place] = []

        def note(place: Place) -> int:
            self.places.append(place)
            return 1

        self._filled(note)
        self._is_size = [place.axis is not None for place in self.places]
        starts = (tuple(s.size if size else s.integer for size in self._is_size) for s in _STARTS)
        start = next(filter(self._accepts, starts), None)
        if start is None:
            raise NoPartsError("it needs more of its sizes to be known")
        self._start, self._groups = start, self._find_groups(start)
        self._apart = start
        for rank, group in enumerate(self._groups):
            wider = _changed(self._apart, group, start[group[0]] * (rank + 2))
            self._apart = wider if self._accepts(wider) else self._apart

    def _filled(self, choose: Callable[[Place], int]) -> Filled:
        parameters: list[Tensor | int] = []

        def fill(leaf: object) -> object:
            if isinstance(leaf, Tensor):
                shape = [
                    choose(Place(len(parameters), axis)) if size is None else size
                    for axis, size in enumerate(leaf._static_shape)
                ]
                parameters.append(_C.tracing.placeholder(shape, leaf.dtype, "cpu"))
            elif not isinstance(leaf, _C.tracing.UnknownNumber):
                return leaf
            elif leaf.dtype is DType.int64:
                parameters.append(choose(Place(len(parameters), None)))
            else:
                raise NoPartsError("it is given a float or a bool that only a run knows")
            return parameters[-1]

        return Filled(map_leaves(fill, self._arguments), parameters)

    def filled(self, numbers: Numbering) -> Filled:
        rest = iter(numbers)
        return self._filled(lambda _: next(rest))

    def _accepts(self, numbers: Numbering) -> bool:
        try:
            _C.tracing.infer(self.kind, tuple(self.filled(numbers).arguments))
        except ERRORS:
            return False
        return True

    def _accepted(self, numberings: Iterator[Numbering]) -> list[Numbering]:
        return list(filter(self._accepts, dict.fromkeys(numberings)))

    def _find_groups(self, start: Numbering) -> list[Group]:
        """The unknowns that can grow only together, such as two tensors' batch sizes."""
        groups: list[Group] = []
        left = set(range(len(start)))
        for count in range(1, _LARGEST_GROUP + 1):
            for group in itertools.combinations(sorted(left), count):
                if left >= {*group} and self._accepts(_changed(start, group, 2 * start[group[0]])):
                    groups.append(group)
                    left -= {*group}
        return [*groups, tuple(sorted(left))] if left else groups

    def _each_set_to(self, numbers: Sequence[int], *, sizes: bool) -> Iterator[Numbering]:
        alone = [(i,) for i in range(len(self._start))]
        for number, group in itertools.product(numbers, [*self._groups, *alone]):
            if self._is_size[group[0]] is sizes:
                yield _changed(self._apart, group, number)

    def _traded(self) -> Iterator[Numbering]:
        """A group may be held together only by a product or a sum, which these keep."""
        tied = [i for group in self._groups if len(group) > 1 for i in group]
        for i, j in itertools.permutations(tied, 2):
            a, b = self._apart[i], self._apart[j]
            for first, second in (2 * a, b // 2), (a + 1, b - 1):
                yield _changed(_changed(self._apart, (i,), first), (j,), second)

    def usual(self) -> list[Numbering]:
        """They are no special cases. The first has numbers that differ wherever they can."""
        return self._accepted(tuple(factor * n for n in self._apart) for factor in (1, 3))

    def others(self) -> list[Numbering]:
        sizes = self._each_set_to(_SIZES, sizes=True)
        integers = self._each_set_to([*_SIZES, *_INTEGERS], sizes=False)
        return self._accepted(itertools.chain([self._start], self._traded(), sizes, integers))

    def groups_apart_in(self, numbers: Numbering) -> list[Group]:
        return [group for group in self._groups if len({numbers[i] for i in group}) > 1]

    def empty(self) -> list[Numbering]:
        return self._accepted(self._each_set_to([0], sizes=True))


def _changed(numbers: Numbering, group: Group, to: int) -> Numbering:
    return tuple(to if i in group else number for i, number in enumerate(numbers))
