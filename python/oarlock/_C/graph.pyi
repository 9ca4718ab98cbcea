from typing import TypedDict, final, type_check_only

from oarlock._device import PlaceLike
from oarlock._dtype import DType
from oarlock._tensor import Tensor

UNDEFINED: object

@final
class Program:
    def __call__(self, *inputs: object) -> tuple[object, ...]: ...
    def source(self) -> str: ...
    def captured_tensors(self) -> tuple[Tensor, ...]: ...
    def save(
        self,
        path: bytes,
        inputs: list[tuple[str, DType, list[int | None]]],
        outputs: list[str],
        nesting: str,
        weights: list[tuple[str, str, Tensor]],
        device: PlaceLike,
    ) -> None: ...

@type_check_only
class Description(TypedDict):
    inputs: list[tuple[str, DType, list[int | None]]]
    weights: list[tuple[str, str, Tensor]]
    output_count: int
    nesting: str

@final
class SavedProgram:
    def __call__(self, *inputs: object) -> tuple[object, ...]: ...
    def describe(self) -> Description: ...
    def reset_state(self) -> None: ...
    def with_weights(self, weights: list[Tensor]) -> SavedProgram: ...

def compile(main: object, value_class: type, optimize: bool) -> Program: ...
def load(path: bytes, device: PlaceLike) -> SavedProgram: ...
