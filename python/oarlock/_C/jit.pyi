from oarlock._tensor import Tensor

def run_checks(
    steps: tuple[tuple[int, int, object, int, object], ...],
    wanted: tuple[int, ...],
    args: tuple[object, ...],
    kwargs: dict[str, object],
    /,
) -> tuple[object, ...] | int: ...
def tensor_pattern(tensor: Tensor, /) -> bytes: ...
