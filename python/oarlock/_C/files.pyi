from oarlock._device import PlaceLike
from oarlock._dtype import DType
from oarlock._numpy import Array
from oarlock._tensor import Tensor

def view_of_array(array: Array, dtype: DType) -> Tensor: ...
def write_tensors(path: bytes, tensors: dict[str, Tensor], metadata: dict[str, str]) -> None: ...
def read_tensors(
    descriptor: int, path: bytes, place: PlaceLike
) -> tuple[dict[str, Tensor], dict[str, str]]: ...
