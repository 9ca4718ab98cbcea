"""The state of one of Paddle's optimizers, whose keys are like "linear_0.w_0_moment1_0"."""

import re
from collections.abc import Callable, Mapping, Sequence

from oarlock._tensor import Tensor
from oarlock.nn._state import stored_name

# The values that one parameter has, such as "moment1" and "beta1_pow_acc".
Accumulators = dict[str, object]


def is_paddle_state(state: Mapping[str, object]) -> bool:
    return all(re.fullmatch(r".+_\d+|master_weights", str(key)) for key in state)


def by_position(
    state: Mapping[str, object],
    parameters: Sequence[Tensor],
    kinds: Sequence[str],
    counters: Sequence[str],
    steps_taken: Callable[[Accumulators], int],
) -> dict[str, object]:
    """The same state with our keys, "0.step" and so on.

    Each parameter has the accumulators `kinds`, and `counters`, which only tell its step.
    """
    by_name = _by_name(state, [*kinds, *counters])
    steps = {name: steps_taken(accumulators) for name, accumulators in by_name.items()}
    converted: dict[str, object] = {f"{index}.step": 0 for index in range(len(parameters))}
    for name, index in _positions(steps, parameters).items():
        converted[f"{index}.step"] = steps[name]
        converted.update({f"{index}.{kind}": by_name[name][kind] for kind in kinds})
    return converted


def _by_name(state: Mapping[str, object], kinds: Sequence[str]) -> dict[str, Accumulators]:
    by_name: dict[str, Accumulators] = {}
    for key, value in state.items():
        stem = key.rpartition("_")[0]
        kind = next((kind for kind in kinds if stem.endswith(f"_{kind}")), None)
        if kind is None:
            raise ValueError(f"it also has {key!r}")
        by_name.setdefault(stem.removesuffix(f"_{kind}"), {})[kind] = value
    for name, accumulators in by_name.items():
        for kind in kinds:
            if kind not in accumulators:
                raise ValueError(f"it has no {kind} for {name!r}")
    if kinds and not by_name:
        raise ValueError("it is empty")
    return by_name


def _positions(steps: Mapping[str, int], parameters: Sequence[Tensor]) -> dict[str, int]:
    """Paddle lists the parameters in the order in which they first had a gradient."""
    named: dict[str | None, list[int]] = {}
    for index, parameter in enumerate(parameters):
        named.setdefault(stored_name(parameter), []).append(index)
    if all(len(named.get(name, ())) == 1 for name in steps):
        return {name: named[name][0] for name in steps}
    trained = [index for index, parameter in enumerate(parameters) if not parameter.stop_gradient]
    if len(trained) != len(steps) or len(set(steps.values())) > 1:
        raise ValueError(
            f"it has state for {len(steps)} parameters, which cannot be matched by their order; "
            "give the model Paddle's weights first, which carry their names"
        )
    return dict(zip(steps, trained, strict=True))
