from oarlock._tensor import Tensor

def run_checks(
    checks: tuple[bytes, tuple[object, ...], tuple[int, ...]],
    args: tuple[object, ...],
    kwargs: dict[str, object],
    /,
) -> tuple[object, ...] | int: ...
def tensor_pattern(tensor: Tensor, /) -> bytes: ...
