"""NumPy, imported at first use, since it takes longer to import than all of oarlock.

The aliases are for annotations, which would otherwise be that first use.
"""

from typing import TYPE_CHECKING, Any, TypeAlias

__all__ = [
    "Array",
    "ArrayLike",
    "IntegerArray",
    "NumpyDType",
    "NumpyInteger",
    "NumpyReal",
    "RealArray",
    "np",
]

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import ArrayLike, NDArray

    NumpyDType: TypeAlias = np.dtype[np.generic] | type[np.generic]
    NumpyInteger: TypeAlias = np.integer | np.bool_  # As Python's bool is an int.
    NumpyReal: TypeAlias = NumpyInteger | np.floating

    Array: TypeAlias = NDArray[Any]
    IntegerArray: TypeAlias = NDArray[NumpyInteger]
    RealArray: TypeAlias = NDArray[NumpyReal]
else:

    class _Deferred:
        def __getattr__(self, name: str) -> object:
            import numpy

            vars(self)[name] = value = getattr(numpy, name)
            return value

    np = _Deferred()
    NumpyDType = NumpyInteger = NumpyReal = Any
    Array = ArrayLike = IntegerArray = RealArray = Any
