"""Sparse tensors from their parts."""

from oarlock import _ops
from oarlock._device import PlaceLike
from oarlock._dtype import DType, DTypeLike
from oarlock._numpy import np
from oarlock._op_types import Ints
from oarlock._tensor import Tensor
from oarlock._tensor.from_data import TensorData, to_tensor

__pure__ = True


def _values(data: TensorData, dtype: DTypeLike | None, place: PlaceLike | None) -> Tensor:
    return data.to(place, dtype) if isinstance(data, Tensor) else to_tensor(data, dtype, place)


def _indices(data: TensorData, values: Tensor) -> Tensor:
    if isinstance(data, Tensor):
        return data.to(values.place)
    array = np.asarray(data)
    integral = array.size == 0 or array.dtype.kind in "iu"
    return to_tensor(array, DType.int64 if integral else None, values.place)


def _extent(indices: Tensor) -> int:
    return max(int(_ops.max(indices)) + 1, 0) if indices.size else 0


def _finished(tensor: Tensor, stop_gradient: bool) -> Tensor:
    if not stop_gradient and tensor.stop_gradient:
        tensor.stop_gradient = False
    return tensor


def sparse_coo_tensor(
    indices: TensorData,
    values: TensorData,
    shape: Ints | None = None,
    dtype: DTypeLike | None = None,
    place: PlaceLike | None = None,
    stop_gradient: bool = True,
) -> Tensor:
    """A COO tensor from `indices` [sparse axes, entries] and `values` [entries, dense axes...].

    `shape` defaults to the smallest that holds the entries. Gradients reach `values` if it is a
    tensor that takes them; otherwise `stop_gradient=False` makes the result a leaf that does.
    """
    stored = _values(values, dtype, place)
    coordinates = _indices(indices, stored)
    if shape is None:
        rows = _ops.unbind(coordinates) if coordinates.ndim == 2 else []
        shape = [*map(_extent, rows), *stored.shape[1:]]
    return _finished(_ops.sparse_coo_tensor(coordinates, stored, shape), stop_gradient)


def sparse_csr_tensor(
    crows: TensorData,
    cols: TensorData,
    values: TensorData,
    shape: Ints | None = None,
    dtype: DTypeLike | None = None,
    place: PlaceLike | None = None,
    stop_gradient: bool = True,
) -> Tensor:
    """A CSR matrix whose row `i` has the entries `crows[i]:crows[i + 1]` of `cols` and `values`.

    The other arguments are as for `sparse_coo_tensor`.
    """
    stored = _values(values, dtype, place)
    starts, columns = _indices(crows, stored), _indices(cols, stored)
    if shape is None:
        shape = [max(starts.size - 1, 0), _extent(columns)]
    return _finished(_ops.sparse_csr_tensor(starts, columns, stored, shape), stop_gradient)
