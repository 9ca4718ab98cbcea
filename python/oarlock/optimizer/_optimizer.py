"""What all optimizers share: parameter groups, state, and batching parameters into one call."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from numbers import Real
from typing import ClassVar, Required, TypedDict, cast

from oarlock import _C, _ops
from oarlock._dtype import DType
from oarlock._tensor import Tensor
from oarlock.autograd import no_grad
from oarlock.nn._clip import GradientClip
from oarlock.nn._state import checked_value
from oarlock.optimizer import _paddle_state
from oarlock.optimizer.lr import LRScheduler

_SCHEDULER_KEY = "LR_Scheduler"


class ParameterGroup(TypedDict, total=False):
    """Parameters with settings of their own. `learning_rate` multiplies the optimizer's."""

    params: Required[Iterable[Tensor]]
    learning_rate: float
    weight_decay: float


Parameters = Iterable[Tensor] | Iterable[ParameterGroup]


@dataclass(slots=True)
class Entry:
    """One parameter, its settings and its state."""

    parameter: Tensor
    rate_factor: float
    weight_decay: float
    steps: int = 0
    state: list[Tensor] = field(default_factory=list)


@dataclass(slots=True)
class Batch:
    """Parameters that one call can update."""

    parameters: list[Tensor]
    grads: list[Tensor]
    states: list[list[Tensor]]  # A list for each of the optimizer's `_STATE_NAMES`.
    step: int
    learning_rate: float
    weight_decay: float


class Optimizer(ABC):
    """The base class. Parameters with `stop_gradient`, or with no `grad`, are left as they are."""

    _STATE_NAMES: ClassVar[tuple[str, ...]] = ()
    _PADDLE_COUNTERS: ClassVar[tuple[str, ...]] = ()  # What Paddle stores in place of the step.

    def __init__(
        self,
        learning_rate: float | LRScheduler,
        parameters: Parameters | None,
        weight_decay: float | None,
        grad_clip: GradientClip | None,
    ) -> None:
        if not isinstance(learning_rate, LRScheduler):
            learning_rate = non_negative("learning_rate", learning_rate)
        if not isinstance(grad_clip, GradientClip | None):
            raise TypeError(f"grad_clip must be one of nn.ClipGradBy..., got {grad_clip!r}")
        self._learning_rate = learning_rate
        self._grad_clip = grad_clip
        decay = 0.0 if weight_decay is None else non_negative("weight_decay", weight_decay)
        self._entries = _entries(parameters, decay)
        self._parameter_list = [entry.parameter for entry in self._entries]

    @abstractmethod
    def _update(self, batch: Batch) -> None: ...

    def step(self) -> None:
        """Updates the parameters from their gradients."""
        with no_grad():
            self._step(self.get_lr())

    def _step(self, learning_rate: float) -> None:
        active = [
            (entry, grad)
            for entry in self._entries
            if (grad := entry.parameter.grad) is not None and not entry.parameter.stop_gradient
        ]
        if self._grad_clip is not None:
            clipped = self._grad_clip([(entry.parameter, grad) for entry, grad in active])
            active = [(entry, pair[1]) for (entry, _), pair in zip(active, clipped, strict=True)]

        groups: dict[tuple[object, ...], list[tuple[Entry, Tensor]]] = {}
        for pair in active:
            entry, grad = pair
            place, dtype, state = grad.place, grad.dtype, entry.state
            if not state or state[0].place is not place or state[0].dtype is not dtype:
                self._prepare_state(entry)
            # A tensor's place and dtype are singletons, and `id` is much quicker than their hash.
            key = (entry.steps, entry.rate_factor, entry.weight_decay, id(place), id(dtype))
            groups.setdefault(key, []).append(pair)

        for members in groups.values():
            entries = [entry for entry, _ in members]
            first = entries[0]
            self._update(
                Batch(
                    [entry.parameter for entry in entries],
                    [grad for _, grad in members],
                    [[entry.state[i] for entry in entries] for i in range(len(first.state))],
                    first.steps + 1,
                    learning_rate * first.rate_factor,
                    first.weight_decay,
                )
            )
            for entry in entries:
                entry.steps += 1

    def _prepare_state(self, entry: Entry) -> None:
        """Makes a parameter's state, or follows the parameter to another device or dtype."""
        parameter = entry.parameter
        if entry.state:
            entry.state = [t.to(parameter.place, _state_dtype(parameter)) for t in entry.state]
        else:
            entry.state = [_zero_state(parameter) for _ in self._STATE_NAMES]

    def clear_grad(self, set_to_zero: bool = True) -> None:
        """Resets every `grad` to zeros or, without `set_to_zero`, to None. Either frees it."""
        _C.autograd.clear_grads(self._parameter_list, bool(set_to_zero))

    def get_lr(self) -> float:
        """The learning rate of the next step."""
        rate = self._learning_rate
        return rate if isinstance(rate, float) else rate()

    def set_lr(self, value: float) -> None:
        """Sets the learning rate, unless a scheduler does."""
        if isinstance(self._learning_rate, LRScheduler):
            raise RuntimeError("set_lr: this optimizer's learning rate is set by a scheduler")
        self._learning_rate = non_negative("learning_rate", value)

    def set_lr_scheduler(self, scheduler: LRScheduler) -> None:
        """Makes `scheduler` set the learning rate from now on."""
        if not isinstance(scheduler, LRScheduler):
            raise TypeError(f"expected an LRScheduler, got {type(scheduler).__name__}")
        self._learning_rate = scheduler

    def state_dict(self) -> dict[str, object]:
        """A copy of the state, keyed by each parameter's position: "0.step", "0.moment1", ..."""
        state: dict[str, object] = {}
        for index, entry in enumerate(self._entries):
            state[f"{index}.step"] = entry.steps
            for name, tensor in zip(self._STATE_NAMES, entry.state, strict=False):
                state[f"{index}.{name}"] = _ops.assign(tensor)
        if isinstance(self._learning_rate, LRScheduler):
            state[_SCHEDULER_KEY] = self._learning_rate.state_dict()
        return state

    def set_state_dict(self, state_dict: Mapping[str, object]) -> None:
        """Restores what `state_dict` gave, here or in Paddle.

        If that does not fit, it raises and changes nothing.
        """
        if not isinstance(state_dict, Mapping):
            raise TypeError(f"a state dict must be a mapping, got {type(state_dict).__name__}")
        unread = dict(state_dict)
        schedule = unread.pop(_SCHEDULER_KEY, None)
        if _paddle_state.is_paddle_state(unread):
            unread = self._from_paddle(unread)
        entries = [self._restored(index, unread) for index in range(len(self._entries))]
        if unread:
            raise ValueError(f"{self._mismatch()}: it also has {', '.join(map(repr, unread))}")
        if isinstance(self._learning_rate, LRScheduler):
            if not isinstance(schedule, Mapping):
                raise ValueError(f"{self._mismatch()}: it has no {_SCHEDULER_KEY!r}")
            self._learning_rate.set_state_dict(schedule)
        self._entries = entries

    def _from_paddle(self, state: Mapping[str, object]) -> dict[str, object]:
        kinds, counters = self._STATE_NAMES, self._PADDLE_COUNTERS
        try:
            return _paddle_state.by_position(
                state, self._parameter_list, kinds, counters, self._steps_in_paddle
            )
        except ValueError as error:
            raise ValueError(f"{self._mismatch()}: {error}") from None

    def _steps_in_paddle(self, accumulators: Mapping[str, object]) -> int:
        """How many steps Paddle took. Where no update depends on that, any count above 0 does."""
        return 1

    def _restored(self, index: int, unread: dict[str, object]) -> Entry:
        def take(name: str) -> object:
            if f"{index}.{name}" not in unread:
                raise ValueError(f"{self._mismatch()}: it has no '{index}.{name}'")
            return unread.pop(f"{index}.{name}")

        entry, steps = self._entries[index], take("step")
        if type(steps) is not int or steps < 0:
            raise ValueError(f"'{index}.step' must be a count, got {steps!r}")
        names = [name for name in self._STATE_NAMES if steps or f"{index}.{name}" in unread]
        like = _zero_state(entry.parameter)
        state = [checked_value(f"{index}.{name}", take(name), like) for name in names]
        return replace(entry, steps=steps, state=state if steps else [])

    def _mismatch(self) -> str:
        return f"the state is not that of {type(self).__name__} on {len(self._entries)} parameters"


def _state_dtype(parameter: Tensor) -> DType:
    """float32 for the halves, in which the square of a small gradient would vanish."""
    return parameter.dtype._traits["computed_in"]


def _zero_state(parameter: Tensor) -> Tensor:
    return _ops.full_like(parameter, 0.0, _state_dtype(parameter))


def non_negative(name: str, value: object) -> float:
    if isinstance(value, bool) or not isinstance(value, Real):
        raise TypeError(f"{name} must be a number, got {type(value).__name__}")
    if not 0 <= float(value) < math.inf:
        raise ValueError(f"{name} must be finite and not negative, got {value}")
    return float(value)


def _entries(parameters: Parameters | None, weight_decay: float) -> list[Entry]:
    if parameters is None or isinstance(parameters, Tensor | Mapping | set):
        raise TypeError(
            "parameters must be a list, such as model.parameters(), or a list of groups"
        )
    entries: list[Entry] = []
    for item in parameters:
        group = item if isinstance(item, Mapping) else {"params": [item]}
        entries += _group_entries(group, weight_decay)
    if not entries:
        raise ValueError("parameters is empty, so there is nothing to optimize")
    if len({entry.parameter._identity for entry in entries}) < len(entries):
        raise ValueError("a parameter is listed twice, and would be updated twice")
    return entries


def _group_entries(group: Mapping[str, object], weight_decay: float) -> Iterable[Entry]:
    if "params" not in group or not group.keys() <= ParameterGroup.__annotations__.keys():
        raise ValueError(
            "a parameter group has 'params', and may have 'learning_rate' and 'weight_decay'; "
            f"got {list(group)}"
        )
    decay = non_negative("weight_decay", group.get("weight_decay", weight_decay))
    members = group["params"]
    for parameter in [members] if isinstance(members, Tensor) else cast(Iterable[object], members):
        if not isinstance(parameter, Tensor):
            raise TypeError(f"a parameter must be a Tensor, got {type(parameter).__name__}")
        if not parameter.is_leaf:
            raise ValueError("a parameter must be a leaf, but this one is the result of an op")
        factor = group.get("learning_rate", getattr(parameter, "learning_rate", 1.0))
        yield Entry(parameter, non_negative("learning_rate", factor), decay)
