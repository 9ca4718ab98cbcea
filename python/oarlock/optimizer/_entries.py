"""An optimizer's `parameters`, read into one entry for each parameter."""

from __future__ import annotations

import copy
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Required, TypedDict

from oarlock._ranges import below_one, non_negative, up_to_one
from oarlock._tensor import Tensor
from oarlock.nn._clip import GradientClip
from oarlock.regularizer import L2Decay, WeightDecayRegularizer

WeightDecay = float | WeightDecayRegularizer | None
Settings = Mapping[str, Any]  # The arguments of an optimizer that a group may replace.


class ParameterGroup(TypedDict, total=False):
    """Parameters with settings of their own. `learning_rate` multiplies the optimizer's.

    The keys after `grad_clip` are for the optimizers that have an argument of that name.
    """

    params: Required[Iterable[Tensor]]
    learning_rate: float
    weight_decay: WeightDecay
    grad_clip: GradientClip | None
    beta1: float | Tensor
    beta2: float | Tensor
    centered: bool
    epsilon: float | Tensor
    exclude_from_weight_decay_fn: Callable[[Tensor], bool] | None
    initial_accumulator_value: float
    lamb_weight_decay: float
    lazy_mode: bool
    momentum: float
    momentum_decay: float
    rescale_grad: float
    rho: float
    use_nesterov: bool


Parameters = Iterable[Tensor] | Iterable[ParameterGroup]


@dataclass(slots=True)
class Entry:
    """One parameter, its settings and its state."""

    parameter: Tensor
    rate_factor: float
    weight_decay: float  # What the update rule applies itself.
    steps: int = 0
    state: list[Tensor] = field(default_factory=list)
    settings: Settings = field(default_factory=dict)
    regularizer: WeightDecayRegularizer | None = None  # Added to the gradient before the rule.
    kind: int = 0  # The same for entries whose settings let one call update them.
    master: Tensor | None = None  # The float32 values of a half parameter.
    master_version: int | None = None  # The parameter's, when it was last rounded from `master`.

    def __setstate__(self, state: tuple[None, dict[str, Any]]) -> None:
        """A pickle may lack the fields that have defaults."""
        _, slots = state
        Entry.__init__(self, **slots)


def checked_clip(name: str, clip: object) -> GradientClip | None:
    if not isinstance(clip, GradientClip | None):
        raise TypeError(f"{name} must be one of nn.ClipGradBy..., got {clip!r}")
    return clip


def _flag(name: str, value: object) -> bool:
    return bool(value)


def _function(name: str, value: object) -> object:
    if value is not None and not callable(value):
        raise TypeError(f"{name} must be callable, got {type(value).__name__}")
    return value


_CHECKS: dict[str, Callable[[str, object], object]] = {
    "beta1": below_one,
    "beta2": below_one,
    "rho": up_to_one,
    "centered": _flag,
    "lazy_mode": _flag,
    "use_nesterov": _flag,
    "exclude_from_weight_decay_fn": _function,
    # A copy, since a clip covers all the parameters that have that very object.
    "grad_clip": lambda name, clip: copy.copy(checked_clip(name, clip)),
}


def checked_settings(settings: Settings) -> dict[str, Any]:
    return {
        name: _CHECKS.get(name, non_negative)(name, x.item() if isinstance(x, Tensor) else x)
        for name, x in settings.items()
    }


def read_entries(
    parameters: Parameters | None, weight_decay: WeightDecay, settings: Settings, *, decoupled: bool
) -> list[Entry]:
    """`decoupled` says that the rule's own decay is not an L2 penalty."""
    if parameters is None or isinstance(parameters, Tensor | Mapping | set):
        raise TypeError(
            "parameters must be a list, such as model.parameters(), or a list of groups"
        )
    entries: list[Entry] = []
    for item in parameters:
        group: Mapping[str, Any] = item if isinstance(item, Mapping) else {"params": [item]}
        own_settings = _group_settings(group, settings)
        for parameter in _members(group):
            factor = group.get("learning_rate", getattr(parameter, "learning_rate", 1.0))
            entry = Entry(parameter, non_negative("learning_rate", factor), 0.0)
            entry.settings = own_settings
            _choose_decay(entry, group, weight_decay, decoupled=decoupled)
            entries.append(entry)
    if not entries:
        raise ValueError("parameters is empty, so there is nothing to optimize")
    if len({entry.parameter._identity for entry in entries}) < len(entries):
        raise ValueError("a parameter is listed twice, and would be updated twice")
    number_kinds(entries)
    return entries


def number_kinds(entries: Iterable[Entry]) -> None:
    """Must follow any change to the entries' settings."""
    kinds: dict[object, int] = {}
    for entry in entries:
        key = (entry.rate_factor, entry.weight_decay, entry.regularizer, id(entry.settings))
        entry.kind = kinds.setdefault(key, len(kinds))


def _group_settings(group: Mapping[str, Any], settings: Settings) -> Settings:
    replaceable = ["grad_clip", *settings]
    optional = ["learning_rate", "weight_decay", *replaceable]
    if "params" not in group or not group.keys() <= {"params", *optional}:
        raise ValueError(
            f"a parameter group has 'params', and may have {', '.join(map(repr, optional))}; "
            f"got {list(group)}"
        )
    replaced = {name: group[name] for name in replaceable if name in group}
    return {**settings, **checked_settings(replaced)} if replaced else settings


def _members(group: Mapping[str, Any]) -> Iterator[Tensor]:
    members = group["params"]
    for parameter in [members] if isinstance(members, Tensor) else members:
        if not isinstance(parameter, Tensor):
            raise TypeError(f"a parameter must be a Tensor, got {type(parameter).__name__}")
        if not parameter.is_leaf:
            raise ValueError("a parameter must be a leaf, but this one is the result of an op")
        yield parameter


def _choose_decay(
    entry: Entry, group: Mapping[str, Any], default: WeightDecay, *, decoupled: bool
) -> None:
    own = getattr(entry.parameter, "regularizer", None)
    decay = group.get("weight_decay", default if decoupled or own is None else own)
    if decoupled:
        entry.regularizer = own
    elif isinstance(decay, L2Decay):
        decay = decay._coeff
    elif isinstance(decay, WeightDecayRegularizer):
        entry.regularizer, decay = decay, None
    entry.weight_decay = 0.0 if decay is None else non_negative("weight_decay", decay)
