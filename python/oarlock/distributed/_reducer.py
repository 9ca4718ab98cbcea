"""Averages a model's gradients over the ranks, in buckets, while the backward pass goes on.

Every rank sends every bucket in each pass, in one order, whichever parameters it used. Then they
tell each other what they used, which settles what becomes of each `grad`.
"""

from __future__ import annotations

import enum
import weakref
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NoReturn

from oarlock import _C, _ops
from oarlock._device import Place
from oarlock._dtype import DType
from oarlock._functions.auto_cast import auto_cast
from oarlock._tensor import Tensor
from oarlock.distributed._team import Team, reduced_in, settle, unsettled
from oarlock.distributed._waiting import Pending, Queued

_PURPOSE = "DataParallel's reduction of gradients"


class _Use(enum.IntEnum):
    """What a rank did with a parameter since the last reduction."""

    NONE = 0
    ADDED = 1
    ADDED_AFTER_SENDING = 2  # By a pass inside the pass, as in recomputation.
    FROZEN = 3
    PASS_FAILED = 4


@dataclass(frozen=True)
class BucketSizes:
    """In bytes. The last to be sent is small, since nothing is left to overlap it."""

    usual: float
    last: float


@dataclass
class _Bucket:
    place: Place
    dtype: DType
    spans: dict[int, slice] = field(default_factory=dict)  # By the parameter's index.
    size: int = 0

    def add(self, index: int, size: int) -> None:
        self.spans[index] = slice(self.size, self.size + size)
        self.size += size


@dataclass
class _Sent:
    bucket: _Bucket
    flat: Tensor
    work: Pending | Queued


@dataclass
class _Pass:
    unsent: list[_Bucket]  # The next to be sent is at the end.
    sent: list[_Sent] = field(default_factory=list)
    ready: set[int] = field(default_factory=set)
    taken: set[int] = field(default_factory=set)
    had_gradient: set[int] = field(default_factory=set)

    def averages(self) -> dict[int, Tensor]:
        return {i: sent.flat[span] for sent in self.sent for i, span in sent.bucket.spans.items()}


class Reducer:
    def __init__(
        self,
        parameters: dict[str, Tensor],
        team: Team,
        sizes: BucketSizes,
        is_wanted: Callable[[], bool],
        *,
        may_differ: bool,
    ) -> None:
        """With `may_differ`, ranks may use different parameters in one pass."""
        self._names, self._parameters = list(parameters), list(parameters.values())
        self._team, self._sizes = team, sizes
        self._is_wanted, self._may_differ = is_wanted, may_differ
        self._uses = bytearray(len(parameters))
        self._pass: _Pass | None = None
        self._watcher = _C.distributed.LeafWatcher(self._parameters, weakref.proxy(self))

    def __reduce__(self) -> NoReturn:
        raise TypeError("a DataParallel cannot be copied or pickled. Use the layer that it wraps")

    def on_gradient(self, index: int) -> None:
        settle()
        if not self._is_wanted():
            self._uses[index] = _Use.ADDED
            return
        current = self._pass = self._pass or _Pass(self._buckets(self._trained()))
        self._uses[index] = _Use.ADDED_AFTER_SENDING if index in current.taken else _Use.ADDED
        current.ready.add(index)
        while current.unsent and self._may_send(current.unsent[-1], current):
            self._send_next(current)
        if current.sent and isinstance(work := current.sent[-1].work, Pending):
            work.advance()

    def on_end(self, failed: bool) -> None:
        current, self._pass = self._pass, None
        if current is None:
            return
        uses, self._uses = self._uses, bytearray(len(self._uses))
        if failed:  # Waiting for the others now would hide the error.
            unsettled.append(lambda: self._settle_failed_pass(current))
        else:
            self._finish(current, uses)

    def _may_send(self, bucket: _Bucket, current: _Pass) -> bool:
        # HCCL needs one order for all of a device's collectives, among them SyncBatchNorm's.
        if self._may_differ and bucket.place.type != "cpu":
            return False
        return current.ready.issuperset(bucket.spans)

    def _trained(self) -> list[int]:
        return [index for index, each in enumerate(self._parameters) if not each.stop_gradient]

    def _buckets(self, indices: list[int]) -> list[_Bucket]:
        """In the order of the parameters, which is about the reverse of their gradients'."""
        buckets: list[_Bucket] = []
        room = 0.0
        for index in indices:
            parameter = self._parameters[index]
            place, dtype = parameter.place, reduced_in(parameter.dtype)
            size = parameter.size * (8 if dtype is DType.float64 else 4)
            is_alike = buckets and (buckets[-1].place, buckets[-1].dtype) == (place, dtype)
            if not is_alike or size > room:
                room = self._sizes.usual if buckets else self._sizes.last
                buckets.append(_Bucket(place, dtype))
            buckets[-1].add(index, parameter.size)
            room -= size
        return buckets

    def _send_next(self, current: _Pass, *, takes_gradients: bool = True) -> None:
        """Moves the gradients into the bucket, so that there is one copy of each."""
        bucket = current.unsent.pop()
        with auto_cast(enable=False):
            flat = _ops.empty([bucket.size], bucket.dtype, device=bucket.place)
            for index, span in bucket.spans.items():
                parameter = self._parameters[index]
                if not takes_gradients or (gradient := parameter.grad) is None:
                    _ops.fill_(flat[span], 0)
                    continue
                _C.exchange.overwrite(flat[span].reshape(gradient.shape), gradient)
                parameter.grad = None
                current.had_gradient.add(index)
            _ops.divide_(flat, len(self._team.ranks))
            work = self._team.start_sum(_PURPOSE, flat)
        current.taken.update(bucket.spans)
        current.sent.append(_Sent(bucket, flat, work))

    def _complete(self, current: _Pass, *, takes_gradients: bool = True) -> None:
        while current.unsent:
            self._send_next(current, takes_gradients=takes_gradients)
        for sent in current.sent:
            sent.work.wait()

    def _settle_failed_pass(self, failed: _Pass) -> None:
        """Sends what the other ranks still wait for, and tells them that it is worthless."""
        self._complete(failed, takes_gradients=False)
        self._team.exchange(_PURPOSE, bytes([_Use.PASS_FAILED]) * len(self._uses))

    def _finish(self, current: _Pass, own: bytearray) -> None:
        self._complete(current)
        for index in set(range(len(own))) - current.taken:
            own[index] = _Use.FROZEN
        uses = self._team.exchange(_PURPOSE, bytes(own))
        if any(each != own for each in uses):
            self._check(uses)
        most = [max(column) for column in zip(*set(uses), strict=True)]
        again = [index for index, use in enumerate(most) if use == _Use.ADDED_AFTER_SENDING]
        late = _Pass(self._buckets(again))
        self._complete(late)
        with auto_cast(enable=False):
            averages = current.averages()
            for index, addition in late.averages().items():
                _ops.add_(averages[index], addition)
            for index, average in averages.items():
                if most[index] != _Use.NONE or index in current.had_gradient:
                    _set_gradient(self._parameters[index], average)

    def _check(self, uses: list[bytes]) -> None:
        for name, column in zip(self._names, zip(*uses, strict=True), strict=True):
            rank_with = dict(zip(column, self._team.ranks, strict=True))
            if _Use.PASS_FAILED in rank_with:
                raise RuntimeError(
                    f"the backward pass of rank {rank_with[_Use.PASS_FAILED]} failed"
                )
            if _Use.FROZEN in rank_with and len(rank_with) > 1:
                raise RuntimeError(
                    f"{name!r} has stop_gradient on rank {rank_with[_Use.FROZEN]}, but not on all"
                )
            if _Use.NONE in rank_with and len(rank_with) > 1 and not self._may_differ:
                raise RuntimeError(
                    f"rank {rank_with[_Use.NONE]} gave {name!r} no gradient, but another rank did. "
                    "If that is meant, give DataParallel find_unused_parameters=True"
                )


def _set_gradient(parameter: Tensor, flat: Tensor) -> None:
    gradient = flat.reshape(parameter.shape)
    if gradient.dtype is not parameter.dtype:
        parameter.grad = narrow = gradient.astype(parameter.dtype)
        if parameter.grad.dtype is narrow.dtype:
            return  # Otherwise it keeps a master gradient.
    parameter.grad = gradient
