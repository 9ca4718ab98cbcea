"""What all optimizers share: the step, its batches of parameters, master weights and state."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from types import MappingProxyType
from typing import Any, ClassVar

from oarlock import _C, _ops
from oarlock._dtype import DType
from oarlock._functions.auto_cast import Casting
from oarlock._ranges import non_negative
from oarlock._tensor import Tensor
from oarlock.autograd import no_grad
from oarlock.nn._clip import GradientClip
from oarlock.nn._state import checked_value
from oarlock.optimizer import _paddle_state
from oarlock.optimizer._entries import (
    Entry,
    Parameters,
    Settings,
    WeightDecay,
    checked_clip,
    checked_settings,
    number_kinds,
    read_entries,
)
from oarlock.optimizer.lr import LRScheduler

_SCHEDULER_KEY = "LR_Scheduler"

Gradients = list[tuple[Entry, Tensor]]


@dataclass(slots=True)
class Batch:
    """Parameters that one call can update."""

    parameters: list[Tensor]  # Or their master weights.
    grads: list[Tensor]
    states: list[list[Tensor]]  # A list for each of the optimizer's `_STATE_NAMES`.
    step: int
    learning_rate: float
    weight_decay: float
    settings: Settings
    entries: list[Entry]


class Optimizer(ABC):
    """The base class. Parameters with `stop_gradient`, or with no `grad`, are left as they are."""

    _STATE_NAMES: tuple[str, ...] = ()
    _PADDLE_COUNTERS: ClassVar[tuple[str, ...]] = ()  # What Paddle stores in place of the step.
    _DECOUPLED_DECAY: ClassVar[bool] = False

    # A subclass sets these before it calls `__init__`.
    _settings: Settings = MappingProxyType({})
    _multi_precision = False

    _groups_clip = False

    def __init__(
        self,
        learning_rate: float | LRScheduler,
        parameters: Parameters | None = None,
        weight_decay: WeightDecay = None,
        grad_clip: GradientClip | None = None,
        name: str | None = None,
    ) -> None:
        if not isinstance(learning_rate, LRScheduler):
            learning_rate = non_negative("learning_rate", learning_rate)
        self._learning_rate = learning_rate
        self._grad_clip = checked_clip("grad_clip", grad_clip)
        self._settings = checked_settings(self._settings)
        self._entries = read_entries(
            parameters, weight_decay, self._settings, decoupled=self._DECOUPLED_DECAY
        )
        self._parameter_list = [entry.parameter for entry in self._entries]
        self._groups_clip = any("grad_clip" in entry.settings for entry in self._entries)

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if "_settings" not in state:  # Release 0.1.0 pickled each as an attribute.
            names = ("momentum", "use_nesterov", "beta1", "beta2", "epsilon")
            self._settings = {name: state[f"_{name}"] for name in names if f"_{name}" in state}
            for entry in self._entries:
                entry.settings = self._settings
            number_kinds(self._entries)

    @abstractmethod
    def _update(self, batch: Batch) -> None: ...

    def step(self) -> None:
        """Updates the parameters from their gradients."""
        with no_grad(), Casting(None):
            self._step(gradients_of(self._entries))

    def minimize(
        self,
        loss: Tensor,
        startup_program: None = None,
        parameters: Iterable[Tensor | str] | None = None,
        no_grad_set: Iterable[Tensor | str] | None = None,
    ) -> tuple[list[object], list[tuple[Tensor, Tensor]]]:
        """`step`, for `parameters` but not `no_grad_set`. As in Paddle, call `backward` first.

        Returns an empty list, where Paddle's static graphs have ops, and (parameter, grad) pairs.
        """
        active = self._chosen("minimize", loss, startup_program, parameters, no_grad_set)
        with no_grad(), Casting(None):
            self._step(active)
        return [], [(entry.parameter, grad) for entry, grad in active]

    def backward(
        self,
        loss: Tensor,
        startup_program: None = None,
        parameters: Iterable[Tensor | str] | None = None,
        no_grad_set: Iterable[Tensor | str] | None = None,
        callbacks: None = None,
    ) -> list[tuple[Tensor, Tensor]]:
        """The (parameter, grad) pairs that `minimize` would use. Call `loss.backward` first."""
        if callbacks is not None:
            raise ValueError("backward: callbacks is for static graphs; leave it out")
        active = self._chosen("backward", loss, startup_program, parameters, no_grad_set)
        return [(entry.parameter, grad) for entry, grad in active]

    def apply_gradients(self, params_grads: Iterable[tuple[Tensor, Tensor | None]]) -> list[object]:
        """`step`, with these gradients for these parameters. Returns an empty list."""
        entries = {id(entry.parameter): entry for entry in self._entries}
        active: Gradients = []
        for parameter, grad in params_grads:
            entry = entries.pop(id(parameter), None)
            if entry is None:
                raise ValueError(
                    "apply_gradients: a parameter is repeated, or is not this optimizer's"
                )
            if grad is not None and not parameter.stop_gradient:
                active.append((entry, checked_value("a gradient", grad, parameter)))
        with no_grad(), Casting(None):
            self._step(active)
        return []

    def _chosen(
        self,
        method: str,
        loss: Tensor,
        startup_program: None,
        parameters: Iterable[Tensor | str] | None,
        no_grad_set: Iterable[Tensor | str] | None,
    ) -> Gradients:
        if not isinstance(loss, Tensor):
            raise TypeError(f"{method}: loss must be a Tensor, got {type(loss).__name__}")
        if startup_program is not None:
            raise ValueError(f"{method}: startup_program is for static graphs; leave it out")
        wanted, unwanted = _keys(parameters), _keys(no_grad_set)
        keys = [_keys([p, getattr(p, "name", p)]) for p in self._parameter_list]
        if not wanted <= set().union(*keys):
            raise ValueError(f"{method}: parameters has one that this optimizer was not given")
        return gradients_of(
            entry
            for entry, own in zip(self._entries, keys, strict=True)
            if (own & wanted or not wanted) and not own & unwanted
        )

    def _step(self, active: Gradients) -> None:
        learning_rate = self.get_lr()
        if self._grad_clip is not None or self._groups_clip:
            active = self._clipped(active)

        groups: dict[tuple[object, ...], Gradients] = {}
        for pair in active:
            entry, grad = pair
            place, dtype, state = grad.place, grad.dtype, entry.state
            if self._STATE_NAMES and (
                not state or state[0].place is not place or state[0].dtype is not dtype
            ):
                self._prepare_state(entry)
            # A tensor's place and dtype are singletons, and `id` is much quicker than their hash.
            groups.setdefault((entry.steps, entry.kind, id(place), id(dtype)), []).append(pair)

        for members in groups.values():
            entries = [entry for entry, _ in members]
            first = entries[0]
            batch = Batch(
                [entry.parameter for entry in entries],
                [grad for _, grad in members],
                list(map(list, zip(*[entry.state for entry in entries], strict=True))),
                first.steps + 1,
                learning_rate * first.rate_factor,
                first.weight_decay,
                first.settings,
                entries,
            )
            if self._multi_precision and self._has_master(first.parameter):
                self._update_masters(batch)
            else:
                self._update(batch if first.regularizer is None else _regularized(batch))
            for entry in entries:
                entry.steps += 1

    def _clipped(self, active: Gradients) -> Gradients:
        """The optimizer's clip covers, together, the groups that have none of their own."""
        by_clip: dict[GradientClip | None, Gradients] = {}
        for entry, grad in active:
            clip = entry.settings.get("grad_clip", self._grad_clip)
            by_clip.setdefault(clip, []).append((entry, grad))
        results: Gradients = []
        for clip, members in by_clip.items():
            pairs = [(entry.parameter, grad) for entry, grad in members]
            clipped = pairs if clip is None else clip(pairs)
            results += [(entry, g) for (entry, _), (_, g) in zip(members, clipped, strict=True)]
        return results

    def _has_master(self, parameter: Tensor) -> bool:
        return self._multi_precision and computed_in(parameter) is not parameter.dtype

    def _update_masters(self, batch: Batch) -> None:
        batch.parameters = [_current_master(entry) for entry in batch.entries]
        batch.grads = [widened(grad) for grad in batch.grads]
        self._update(_regularized(batch))
        for entry, master in zip(batch.entries, batch.parameters, strict=True):
            _ops.copy_(entry.parameter, master)
            entry.master, entry.master_version = master, entry.parameter._version

    def _state_dtype(self, parameter: Tensor) -> DType:
        """float32 for the halves, in which the square of a small gradient would vanish."""
        return computed_in(parameter)

    def _first_state(self, entry: Entry) -> list[Tensor]:
        dtype = self._state_dtype(entry.parameter)
        return [_ops.full_like(entry.parameter, 0.0, dtype) for _ in self._STATE_NAMES]

    def _prepare_state(self, entry: Entry) -> None:
        """Makes a parameter's state, or follows the parameter to another device or dtype."""
        place, dtype = entry.parameter.place, self._state_dtype(entry.parameter)
        entry.state = [tensor.to(place, dtype) for tensor in entry.state] or self._first_state(
            entry
        )

    def clear_grad(self, set_to_zero: bool = True) -> None:
        """Resets every `grad` to zeros or, without `set_to_zero`, to None. Either frees it."""
        _C.autograd.clear_grads(self._parameter_list, bool(set_to_zero))

    clear_gradients = clear_grad

    def zero_grad(self, set_to_none: bool = True) -> None:
        """`clear_grad` under PyTorch's name, and with its default."""
        self.clear_grad(not set_to_none)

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
        state = self._copy_of_state()
        if isinstance(self._learning_rate, LRScheduler):
            state[_SCHEDULER_KEY] = self._learning_rate.state_dict()
        return state

    def _copy_of_state(self) -> dict[str, object]:
        state: dict[str, object] = {}
        for index, entry in enumerate(self._entries):
            state[f"{index}.step"] = entry.steps
            for name, tensor in zip(self._STATE_NAMES, entry.state, strict=False):
                state[f"{index}.{name}"] = _ops.assign(tensor)
            if entry.master is not None and self._has_master(entry.parameter):
                state[f"{index}.{_paddle_state.MASTER}"] = _ops.assign(_current_master(entry))
        return state

    def set_state_dict(self, state_dict: Mapping[str, object]) -> None:
        """Restores what `state_dict` gave, here or in Paddle.

        If that does not fit, it raises and changes nothing.
        """
        if not isinstance(state_dict, Mapping):
            raise TypeError(f"a state dict must be a mapping, got {type(state_dict).__name__}")
        unread = dict(state_dict)
        schedule = unread.pop(_SCHEDULER_KEY, None)
        attributes = self._read_state(unread)
        if isinstance(self._learning_rate, LRScheduler):
            if not isinstance(schedule, Mapping):
                raise ValueError(f"{self._mismatch()}: it has no {_SCHEDULER_KEY!r}")
            self._learning_rate.set_state_dict(schedule)
        vars(self).update(attributes)

    def load_state_dict(self, state_dict: Mapping[str, object]) -> None:
        """Another name for `set_state_dict`."""
        self.set_state_dict(state_dict)

    def _read_state(self, unread: dict[str, object]) -> dict[str, object]:
        """The new values of the attributes that hold the state."""
        if _paddle_state.is_paddle_state(unread):
            unread = self._from_paddle(unread)
        entries = [self._restored(index, unread) for index in range(len(self._entries))]
        if unread:
            raise ValueError(f"{self._mismatch()}: it also has {', '.join(map(repr, unread))}")
        return {"_entries": entries}

    def _from_paddle(self, state: Mapping[str, object]) -> dict[str, object]:
        kinds, counters = self._STATE_NAMES, self._PADDLE_COUNTERS
        try:
            return _paddle_state.by_position(
                state, self._entries, kinds, counters, self._steps_in_paddle
            )
        except ValueError as error:
            raise ValueError(f"{self._mismatch()}: {error}") from None

    def _steps_in_paddle(self, accumulators: Mapping[str, object], settings: Settings) -> int:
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
        state = [
            checked_value(f"{index}.{name}", take(name), like)
            for name, like in zip(self._STATE_NAMES, self._first_state(entry), strict=True)
            if steps or f"{index}.{name}" in unread
        ]
        master, key = None, f"{index}.{_paddle_state.MASTER}"
        if key in unread:
            if not self._has_master(entry.parameter):
                raise ValueError(f"{key!r} needs a half parameter and multi_precision=True")
            master = checked_value(key, unread.pop(key), widened(entry.parameter))
        state = state if steps else []
        return replace(entry, steps=steps, state=state, master=master, master_version=None)

    def _mismatch(self) -> str:
        return f"the state is not that of {type(self).__name__} on {len(self._entries)} parameters"


def gradients_of(entries: Iterable[Entry]) -> Gradients:
    return [
        (entry, grad)
        for entry in entries
        if (grad := entry.parameter.grad) is not None and not entry.parameter.stop_gradient
    ]


def computed_in(tensor: Tensor) -> DType:
    return tensor.dtype._traits["computed_in"]


def widened(tensor: Tensor) -> Tensor:
    """The same memory, or for a half tensor a float32 copy."""
    return tensor.detach().to(dtype=computed_in(tensor))


def _current_master(entry: Entry) -> Tensor:
    """Where something else has written to the parameter since the last step, that value wins."""
    parameter = entry.parameter.detach()
    if entry.master is None:
        return widened(parameter)
    master = entry.master.to(parameter.place)
    if entry.master_version in (None, parameter._version):
        return master
    return _ops.where(master.to(dtype=parameter.dtype) == parameter, master, widened(parameter))


def _regularized(batch: Batch) -> Batch:
    if (regularizer := batch.entries[0].regularizer) is not None:
        pairs = zip(batch.parameters, batch.grads, strict=True)
        batch.grads = [grad + regularizer._gradient(weights) for weights, grad in pairs]
    return batch


def _keys(parameters: Iterable[Tensor | str] | None) -> set[object]:
    listed = () if parameters is None else parameters
    return {each._identity if isinstance(each, Tensor) else each for each in listed}
