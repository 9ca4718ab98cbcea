from collections.abc import Iterable
from typing import Any, TypedDict, type_check_only

from oarlock._device import PlaceLike
from oarlock._dtype import DType, DTypeLike
from oarlock._tensor import Tensor

class UnknownValueError(ValueError): ...

class UnknownNumber:
    def __init__(self, dtype: DTypeLike) -> None: ...
    @property
    def dtype(self) -> DType: ...

@type_check_only
class ArgumentSchema(TypedDict):
    name: str
    type: str
    optional: bool
    promoted: bool
    has_default: bool
    default: Any
    dtypes: list[DType]

@type_check_only
class OutputSchema(TypedDict):
    name: str
    is_list: bool
    writes: int | None
    views: int | None

@type_check_only
class OpSchema(TypedDict):
    arguments: list[ArgumentSchema]
    outputs: list[OutputSchema]
    random: bool
    side_effects: bool
    element_wise: bool
    formula: str | None

def set_tracer(tracer: object) -> Any: ...
def get_tracer() -> Any: ...
def ask(method: str, *arguments: object) -> Any: ...
def announce_read(tensor: Tensor, what: str) -> Any: ...
def placeholder(shape: Iterable[int | None], dtype: DTypeLike, place: PlaceLike) -> Tensor: ...
def infer(name: str, arguments: tuple[object, ...]) -> tuple[Any, ...]: ...
def op_schema(name: str) -> OpSchema: ...
def op_names() -> list[str]: ...
