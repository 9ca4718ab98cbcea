"""The state of one of Paddle's optimizers, whose keys are like "linear_0.w_0_moment1_0"."""

import math
import re
from collections.abc import Callable, Mapping, Sequence

from oarlock._numpy import np
from oarlock.nn._state import as_tensor_or_array, stored_name
from oarlock.optimizer._entries import Entry, Settings

MASTER = "master_weight"

# The values that one parameter has, such as "moment1" and "beta1_pow_acc".
Accumulators = dict[str, object]


def is_paddle_state(state: Mapping[str, object]) -> bool:
    return all(re.fullmatch(r".+_\d+|master_weights", str(key)) for key in state)


def by_position(
    state: Mapping[str, object],
    entries: Sequence[Entry],
    kinds: Sequence[str],
    counters: Sequence[str],
    steps_taken: Callable[[Accumulators, Settings], int],
) -> dict[str, object]:
    """The same state with our keys, "0.step" and so on.

    Each parameter has the accumulators `kinds`, and `counters`, which only tell its step.
    """
    by_name = _by_name(state, [*kinds, *counters])

    def steps(name: str, index: int) -> int:
        return steps_taken(by_name[name], entries[index].settings)

    converted: dict[str, object] = {f"{index}.step": 0 for index in range(len(entries))}
    for name, index in _positions(list(by_name), entries, steps).items():
        converted[f"{index}.step"] = steps(name, index)
        converted |= {f"{index}.{k}": v for k, v in by_name[name].items() if k not in counters}
    return converted


def counter(accumulators: Mapping[str, object], name: str) -> float:
    """Some optimizers repeat a counter for each element of the parameter."""
    values = as_tensor_or_array(name, accumulators[name]).reshape([-1])
    return float(values[0].item()) if values.shape[0] else 0.0


def exponent(accumulators: Mapping[str, object], bases: Mapping[str, float]) -> int:
    """The n of counters that each hold `base ** n`. Once all underflow, it has no effect."""
    name = max(bases, key=bases.__getitem__)
    power = counter(accumulators, name)
    if not 0 <= power < 1:
        raise ValueError(f"{name} must be from 0 to 1, got {power}")
    if bases[name] == 0:
        return 1
    power = max(power, float(np.finfo(np.float32).tiny))
    # Paddle rounds the base to float32, which adds up to a whole step in some thousands.
    return max(1, round(math.log(power) / math.log(np.float32(bases[name]))))


def steps_before(accumulators: Mapping[str, object], bases: Mapping[str, float]) -> int:
    """The steps taken, where the counters hold the powers for the next one."""
    return max(1, exponent(accumulators, bases) - 1)


def _by_name(state: Mapping[str, object], kinds: Sequence[str]) -> dict[str, Accumulators]:
    # Adadelta's two kinds start with an underscore of their own.
    pattern = re.compile(rf"(.+?)(?:_fp32_master_\d+)?(?:_|__(?=avg_))({'|'.join(kinds)})_\d+")
    by_name: dict[str, Accumulators] = {}
    for key, value in state.items():
        if key == "master_weights" and isinstance(value, Mapping):
            for name, master in value.items():
                by_name.setdefault(name, {})[MASTER] = master
        elif kinds and (match := pattern.fullmatch(key)):
            name, kind = match.groups()
            by_name.setdefault(name, {})[kind] = value
        else:
            raise ValueError(f"it also has {key!r}")
    for name, accumulators in by_name.items():
        for kind in kinds:
            if kind not in accumulators:
                raise ValueError(f"it has no {kind} for {name!r}")
    if kinds and not by_name:
        raise ValueError("it is empty")
    return by_name


def _positions(
    names: Sequence[str], entries: Sequence[Entry], steps: Callable[[str, int], int]
) -> dict[str, int]:
    """Paddle lists the parameters in the order in which they first had a gradient."""
    named: dict[str | None, list[int]] = {}
    for index, entry in enumerate(entries):
        named.setdefault(stored_name(entry.parameter), []).append(index)
    if all(len(named.get(name, ())) == 1 for name in names):
        return {name: named[name][0] for name in names}
    trained = [index for index, entry in enumerate(entries) if not entry.parameter.stop_gradient]
    if len(trained) != len(names) or len(set(map(steps, names, trained))) > 1:
        raise ValueError(
            f"it has state for {len(names)} parameters, which cannot be matched by their order; "
            "give the model Paddle's weights first, which carry their names"
        )
    return dict(zip(names, trained, strict=True))
