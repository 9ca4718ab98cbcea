"""Finding the op that makes a NaN or an infinity, and seeing which dtype each op ran in."""

import collections
import contextlib
import enum
from collections.abc import Iterator, Sequence

from oarlock import _C
from oarlock._dtype import DType
from oarlock._functions import flags as _flags
from oarlock._functions.nan_check import Checker as _Checker
from oarlock._functions.op_names import shown_name, table_names
from oarlock._numpy import np
from oarlock._tensor import Tensor
from oarlock._tensor.from_data import to_tensor

__all__ = [
    "DebugMode",
    "TensorCheckerConfig",
    "check_numerics",
    "collect_operator_stats",
    "disable_operator_stats_collection",
    "disable_tensor_checker",
    "enable_operator_stats_collection",
    "enable_tensor_checker",
]

_COLUMNS = {DType.float16: "float16", DType.bfloat16: "bfloat16", DType.float32: "float32"}


class DebugMode(enum.Enum):
    """What a NaN or an infinity does: raise RuntimeError, or print its message."""

    CHECK_NAN_INF_AND_ABORT = 0
    CHECK_NAN_INF = 1


class TensorCheckerConfig:
    """What `enable_tensor_checker` is to check.

    The lists name forward ops, and cover their gradients. `debug_step` is a range `[start, end)` of
    the calls of `enable_tensor_checker` with this object, counted from 0. `stack_height_limit` is
    how many of the user's frames a message shows.
    """

    def __init__(
        self,
        enable: bool,
        debug_mode: DebugMode = DebugMode.CHECK_NAN_INF_AND_ABORT,
        output_dir: None = None,
        checked_op_list: Sequence[str] | None = None,
        skipped_op_list: Sequence[str] | None = None,
        debug_step: Sequence[int] | None = None,
        stack_height_limit: int = 1,
    ) -> None:
        if output_dir is not None:
            raise NotImplementedError("messages are raised or printed: leave output_dir out")
        if debug_step is not None and (len(debug_step) != 2 or debug_step[0] >= debug_step[1]):
            raise ValueError(f"debug_step must be [start, end], in order, got {debug_step}")
        if stack_height_limit < 0:
            raise ValueError(f"stack_height_limit must not be negative, got {stack_height_limit}")
        self._enable, self._step = enable, 0
        self._steps = None if debug_step is None else range(*debug_step)
        self._checker = _Checker(
            raises=_raises(debug_mode),
            checked=frozenset(map(shown_name, table_names(checked_op_list or ()))),
            skipped=frozenset(map(shown_name, table_names(skipped_op_list or ()))),
            frames=stack_height_limit,
        )


def _raises(debug_mode: DebugMode) -> bool:
    return DebugMode(debug_mode) is DebugMode.CHECK_NAN_INF_AND_ABORT


def enable_tensor_checker(checker_config: TensorCheckerConfig) -> None:
    """Checks the results of ops from here on, in every thread, if this step is one to check."""
    config = checker_config
    is_due = config._steps is None or config._step in config._steps
    config._step += 1
    _flags.set_checker(config._checker if config._enable and is_due else None)


def disable_tensor_checker() -> None:
    _flags.set_checker(None)


def check_numerics(
    tensor: Tensor,
    op_type: str,
    var_name: str,
    debug_mode: DebugMode = DebugMode.CHECK_NAN_INF_AND_ABORT,
) -> tuple[Tensor, Tensor]:
    """Checks one tensor, under the two names.

    Returns its counts of NaN, infinities and zeros, and its maximum, minimum and mean.
    """
    values = tensor.numpy()
    counts = [int(each.sum()) for each in (np.isnan(values), np.isinf(values), values == 0)]
    nans, infinities, _ = counts
    if nans or infinities:
        problem = f"{var_name} of {op_type} has {nans} NaN and {infinities} infinite"
        _Checker(_raises(debug_mode)).complain(problem)
    with np.errstate(all="ignore"):
        summary = [values.max(), values.min(), values.mean(dtype=float)] if values.size else [0] * 3
    return to_tensor(counts, place=tensor.place), to_tensor(summary, "float32", tensor.place)


def enable_operator_stats_collection() -> None:
    """Starts to count the calls of each op, by the dtype of its first floating tensor."""
    _C.observers.start_recording(waits_for_devices=False)


def disable_operator_stats_collection() -> None:
    """Stops counting, and prints the table."""
    counts: dict[str, collections.Counter[str]] = collections.defaultdict(collections.Counter)
    for event in _C.observers.stop_recording():
        suffix = "_grad" if event.phase is _C.observers.Phase.BACKWARD else ""
        column = "other" if event.dtype is None else _COLUMNS.get(event.dtype, "other")
        counts[shown_name(event.name) + suffix][column] += 1
    columns = [*_COLUMNS.values(), "other"]
    print(f"{'Op':40}" + "".join(f"{column:>10}" for column in columns))
    for name, calls in sorted(counts.items()):
        print(f"{name:40}" + "".join(f"{calls[column]:10}" for column in columns))


@contextlib.contextmanager
def collect_operator_stats() -> Iterator[None]:
    """Prints, at the end of the block, how often each op ran in each dtype."""
    enable_operator_stats_collection()
    try:
        yield
    finally:
        disable_operator_stats_collection()
