"""`DataParallel`."""

from __future__ import annotations

import contextlib
import itertools
import json
import weakref
from collections.abc import Iterator
from typing import Any

from oarlock._ranges import positive
from oarlock._tensor import Tensor
from oarlock.autograd import is_grad_enabled
from oarlock.distributed._collectives import broadcast
from oarlock.distributed._groups import Group, group_or_world, team_of
from oarlock.distributed._reducer import BucketSizes, Reducer
from oarlock.distributed._team import Team
from oarlock.nn import Layer, Parameter

_MEGABYTE = 1 << 20


class DataParallel(Layer):
    """Gives `layers` the first rank's weights and buffers, and then averages its gradients.

    They are sent during `backward`, in buckets of `comm_buffer_size` MiB, and a last one of
    `last_comm_buffer_size`. With `find_unused_parameters`, ranks may use different parameters.
    """

    def __init__(
        self,
        layers: Layer,
        strategy: None = None,
        comm_buffer_size: float = 25,
        last_comm_buffer_size: float = 1,
        find_unused_parameters: bool = False,
        group: Group | None = None,
    ) -> None:
        super().__init__()
        if not isinstance(layers, Layer):
            raise TypeError(f"DataParallel takes a Layer, got {type(layers).__name__}")
        if strategy is not None:
            raise NotImplementedError("strategy is not supported. Choose the ranks with `group`")
        sizes = BucketSizes(
            usual=positive("comm_buffer_size", comm_buffer_size) * _MEGABYTE,
            last=positive("last_comm_buffer_size", last_comm_buffer_size) * _MEGABYTE,
        )
        self._layers = layers
        self._no_sync_depth = 0
        self._ran_in_no_sync = False
        self._reducer = None
        members = group_or_world(group)
        if members.nranks == 1:
            return
        team, state = team_of(members), Layer.state_dict(layers, use_hook=False)
        settings = f"{comm_buffer_size=}, {last_comm_buffer_size=}, {find_unused_parameters=}"
        _check_alike(team, [settings, *_described(state)])
        for tensor in state.values():
            broadcast(tensor, members.ranks[0], members)
        model = weakref.proxy(self)
        self._reducer = Reducer(
            {name: p for name, p in layers.named_parameters() if p.dtype.is_floating and p.size},
            team.twin("DataParallel"),
            sizes,
            lambda: not (model._no_sync_depth or model._ran_in_no_sync),
            may_differ=bool(find_unused_parameters),
        )

    def forward(self, *inputs: Any, **kwargs: Any) -> Any:
        is_in_no_sync = self._no_sync_depth > 0
        if (
            self._reducer is not None
            and is_in_no_sync != self._ran_in_no_sync
            and is_grad_enabled()
        ):
            self._ran_in_no_sync = is_in_no_sync
        return self._layers(*inputs, **kwargs)

    def no_sync(self) -> contextlib.AbstractContextManager[None]:
        """A scope whose gradients add up on each rank, until a pass outside it averages them."""

        # In here, so that to_static converts it with this method.
        @contextlib.contextmanager
        def scope() -> Iterator[None]:
            self._no_sync_depth += 1
            try:
                yield
            finally:
                self._no_sync_depth -= 1

        return scope()

    def state_dict(self, *args: Any, **kwargs: Any) -> dict[str, Tensor]:
        """That of the layer which it wraps, so a checkpoint suits both."""
        state = self._layers.state_dict(*args, **kwargs)
        for hook in self._state_dict_hooks.values() if kwargs.get("use_hook", True) else ():
            if (replacement := hook(state)) is not None:
                state = replacement
        return state


def _described(state: dict[str, Tensor]) -> list[str]:
    return [
        f"{name!r}, {each.dtype.name}{each.shape} on {each.place.type}"
        + (" with stop_gradient" if isinstance(each, Parameter) and each.stop_gradient else "")
        for name, each in state.items()
    ]


def _check_alike(team: Team, own: list[str]) -> None:
    said = team.exchange("DataParallel", json.dumps(own).encode())
    for rank, description in zip(team.ranks, said, strict=True):
        if description == said[0]:
            continue
        pairs = itertools.zip_longest(*map(json.loads, (said[0], description)), fillvalue="nothing")
        first, other = next((first, other) for first, other in pairs if first != other)
        raise ValueError(
            f"the ranks' models differ: where rank {team.ranks[0]} has {first}, "
            f"rank {rank} has {other}"
        )
