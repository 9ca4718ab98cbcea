"""Collectives among some ranks: through MPI on the host, and through HCCL between NPUs."""

from __future__ import annotations

import hashlib
import os
import struct
import sys
from collections.abc import Callable
from typing import Any

from oarlock import _C, _ops, _ranks, npu
from oarlock._device import Place
from oarlock._dtype import DType
from oarlock._tensor import Tensor
from oarlock.distributed._waiting import Pending, Queued
from oarlock.distributed._watchdog import Awaited, Watchdog

# Sums of halves would overflow and round at each rank. HCCL reduces few kinds of narrow integer.
_REDUCED_IN = {
    **dict.fromkeys([DType.float16, DType.bfloat16], DType.float32),
    **dict.fromkeys([DType.bool, DType.uint8, DType.int8, DType.int16], DType.int32),
}
_MPI_TYPES = {
    DType.int32: "INT32_T",
    DType.int64: "INT64_T",
    DType.float32: "FLOAT",
    DType.float64: "DOUBLE",
}
_SUMMARY = struct.Struct("<q16s")  # The length and digest of what a rank has to say.
_CPU = Place("cpu")

# What failed backward passes have yet to send. It goes before any other collective.
unsettled: list[Callable[[], None]] = []


def settle() -> None:
    while unsettled:
        unsettled.pop(0)()


def reduced_in(dtype: DType) -> DType:
    return _REDUCED_IN.get(dtype, dtype)


class Team:
    """Ranks that make the same collective calls in the same order. `name` is the same on each."""

    def __init__(
        self, watchdog: Watchdog, name: str, ranks: list[int], channel: Any, timeout: float
    ) -> None:
        self.ranks = ranks
        self._watchdog, self._mpi, self._name = watchdog, watchdog.mpi, name
        self._own_channel, self._timeout = channel, timeout
        self._communicators: dict[Place, _C.distributed.Communicator] = {}
        self._streams: dict[Place, npu.Stream] = {}
        self._twins = 0

    @property
    def _channel(self) -> Any:
        if os.getpid() != self._watchdog.process:
            sys.audit("oarlock.distributed")  # A checked call's trial runs are such processes.
            raise RuntimeError("a process that was forked from a rank cannot reach the others")
        return self._own_channel

    def subset(self, name: str, ranks: list[int], timeout: float | None) -> Team | None:
        """Every rank of this team calls it. Those outside `ranks` get None."""
        self.agree(f"new_group({ranks})")
        is_member = _ranks.rank() in ranks
        channel = self._channel.Split(0 if is_member else self._mpi.UNDEFINED, _ranks.rank())
        timeout = timeout or self._timeout
        return Team(self._watchdog, name, ranks, channel, timeout) if is_member else None

    def twin(self, purpose: str) -> Team:
        """The same ranks, with an order of MPI's calls of their own."""
        channel, request = self._channel.Idup()
        self._begun(purpose, request).wait()
        self._twins += 1
        name = f"{self._name}, twin {self._twins}"
        twin = Team(self._watchdog, name, self.ranks, channel, self._timeout)
        twin._communicators = self._communicators  # Each takes 400 MB of its device.
        return twin

    def exchange(self, purpose: str, own: bytes) -> list[bytes]:
        """What each rank has to say. That takes one short round if all say the same."""
        summary = _SUMMARY.pack(len(own), hashlib.blake2b(own, digest_size=16).digest())
        summaries = bytearray(len(summary) * len(self.ranks))
        request = self._channel.Iallgather(summary, summaries)
        self._begun(purpose, request, summary, summaries).wait()
        if summaries == summary * len(self.ranks):
            return [own] * len(self.ranks)
        size = max(length for length, _ in _SUMMARY.iter_unpack(summaries))
        padded, said = own.ljust(size), bytearray(size * len(self.ranks))
        self._begun(purpose, self._channel.Iallgather(padded, said), padded, said).wait()
        return [
            bytes(said[place * size :][:length])
            for place, (length, _) in enumerate(_SUMMARY.iter_unpack(summaries))
        ]

    def agree(self, call: str) -> None:
        """Waits for every rank, and raises on all of them unless they are making the same call."""
        settle()
        calls = self.exchange(call, call.encode())
        for rank, other in zip(self.ranks, calls, strict=True):
            if other != calls[0]:
                raise ValueError(
                    f"the ranks disagree: rank {self.ranks[0]} calls {calls[0].decode()}, "
                    f"but rank {rank} calls {other.decode(errors='replace')}"
                )

    def run(self, name: str, input: Tensor, output: Tensor, reduction: str, root: int) -> None:
        """The kernel of a collective op. On an NPU it waits for the ranks, but not for devices."""
        detail = f" from rank {self.ranks[root]}" if name == "broadcast" else ""
        detail += f" ({reduction})" if reduction else ""
        call = f"{name}{detail} of {input.dtype.name}{input.shape} on {input.place.type}"
        if name == "barrier" and input.place != _CPU:
            npu.current_stream(input.place).synchronize()
        self.agree("barrier" if name == "barrier" else call)
        if name == "barrier" or output.size == 0:
            return
        if reduction:
            self._reduce(call, input, output, reduction, scatters=name == "reduce_scatter")
        elif name == "broadcast":
            self._broadcast(call, output, root)
        else:
            self._all_gather(call, input, output)

    def start_sum(self, purpose: str, tensor: Tensor) -> Pending | Queued:
        """Begins to sum it in place, with no check that the ranks agree."""
        if tensor.place == _CPU:
            return self._start_reduction(purpose, tensor, tensor, "sum")
        if tensor.place not in self._streams:
            self._streams[tensor.place] = npu.Stream(tensor.place)
        side = self._streams[tensor.place]
        side.wait_stream(npu.current_stream(tensor.place))
        tensor.record_stream(side)
        with npu.stream(side):
            self._reduce(purpose, tensor, tensor, "sum", scatters=False)
        return Queued(side)

    def _reduce(
        self, call: str, input: Tensor, output: Tensor, reduction: str, *, scatters: bool
    ) -> None:
        dtype = reduced_in(input.dtype)
        place = _CPU if dtype is DType.float64 else input.place  # HCCL cannot reduce that.
        result = _C.exchange.converted(output, dtype, place)
        source = _C.exchange.converted(input, dtype, place) if scatters else result
        operation = "sum" if reduction == "avg" else reduction
        if place == _CPU:
            self._start_reduction(call, source, result, operation).wait()
        elif scatters:
            self._communicator(place).reduce_scatter(source, result, operation)
        else:
            self._communicator(place).all_reduce(result, operation)
        if reduction == "avg":
            _ops.divide_(result, len(self.ranks))
        if (dtype, place) != (output.dtype, output.place):
            _C.exchange.overwrite(output, result)

    def _start_reduction(self, call: str, source: Tensor, result: Tensor, name: str) -> Pending:
        """If they are two tensors, each rank gets its share of the reduced source."""
        kind = getattr(self._mpi, _MPI_TYPES[result.dtype])
        operation = getattr(self._mpi, name.upper())
        target = [self._mpi.buffer(result), kind]
        if source is result:
            request = self._channel.Iallreduce(self._mpi.IN_PLACE, target, operation)
        else:
            whole = [self._mpi.buffer(source), kind]
            request = self._channel.Ireduce_scatter_block(whole, target, operation)
        return self._begun(call, request, source, result)

    def _broadcast(self, call: str, tensor: Tensor, root: int) -> None:
        if tensor.place != _CPU:
            return self._communicator(tensor.place).broadcast(tensor, root)
        self._begun(call, self._channel.Ibcast(self._mpi.buffer(tensor), root), tensor).wait()

    def _all_gather(self, call: str, share: Tensor, whole: Tensor) -> None:
        if share.place != _CPU:
            return self._communicator(share.place).all_gather(share, whole)
        request = self._channel.Iallgather(self._mpi.buffer(share), self._mpi.buffer(whole))
        self._begun(call, request, share, whole).wait()

    def _begun(self, purpose: str, request: Any, *buffers: object) -> Pending:
        entered = self._watchdog.progress.entered
        number = entered[self._name] = entered.get(self._name, 0) + 1
        awaited = Awaited(purpose, self._name, number, self.ranks, self._timeout)
        return Pending(self._watchdog, awaited, request, *buffers)

    def _communicator(self, place: Place) -> _C.distributed.Communicator:
        if place not in self._communicators:
            assert place.index is not None
            own = self.ranks.index(_ranks.rank())
            info = _C.distributed.root_info(place.index) if own == 0 else b""
            info = self.exchange("the start of HCCL", info)[0]
            self._communicators[place] = _C.distributed.Communicator(
                place.index, info, len(self.ranks), own
            )
        return self._communicators[place]
