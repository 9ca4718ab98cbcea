"""The members of Paddle's Tensor that oarlock lacks, with what to use in their place.

Each is a descriptor, since a `__getattr__` would slow every look-up on a tensor.
"""

from typing import NoReturn

from oarlock._tensor import Tensor

COMPLEX = "There are no complex dtypes. Keep the parts in two tensors, or use NumPy"

_ADVICE = {
    "angle as_complex as_real cdouble cfloat complex128 complex64 conj eig eigvals imag is_complex "
    "isreal istft polar real stft view_as_complex view_as_real": COMPLEX,
    "cuda is_cuda pin_memory": 'The devices are "cpu" and "npu". Use to(device), and read place',
    "block_diag broadcast_shape broadcast_shapes broadcast_tensors concat create_parameter stack": (
        "Its first argument is no tensor. Use the function of that name in oarlock"
    ),
    "multiplex": "Its first argument is no tensor. Use oarlock.multiplex",
    "create_tensor": "Use oarlock.empty",
    "layout type": "Use is_sparse, and dtype",
    "num_shard placements process_mesh": "No tensor is spread over processes. Use the whole tensor",
    "block get_map_tensor get_selected_rows get_tensor is_selected_rows reconstruct_from_ rows "
    "set_string_list set_tensor set_vocab value": (
        "A tensor has no inner variable. Read it with numpy, and write it with set_value or set_"
    ),
}
ADVICE = {name: advice for names, advice in _ADVICE.items() for name in names.split()}


class LeftOut:
    """Not supported. Reading it raises an error that says what to use."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __get__(self, tensor: object, owner: type | None = None) -> NoReturn:
        raise AttributeError(f"Tensor.{self._name} is not supported. {ADVICE[self._name]}")


def install() -> None:
    for name in ADVICE:
        setattr(Tensor, name, LeftOut(name))
