from collections.abc import Callable
from typing import final

@final
class FusedStep:
    def __init__(
        self, op: str, settings: tuple[str, ...], get_lr: object, scheduler_call: object
    ) -> None: ...

def backward_or(callback: Callable[..., object], retain_graph: bool, *args: object) -> object: ...
def step_or(
    callback: Callable[..., object], step: FusedStep, optimizer: object, *args: object
) -> object: ...
def clear_grads_of(optimizer: object, set_to_zero: bool) -> None: ...
