"""The C interface as a program that was built against its first version sees it: with no header."""

import ctypes
import enum
from ctypes import POINTER, c_char_p, c_int, c_int32, c_int64, c_size_t, c_uint64, c_void_p
from pathlib import Path

import numpy as np

import oarlock

PATH = Path(oarlock.__file__).parent / "lib" / "liboarlock_c.so"
TYPE_CODES = {"i": 0, "u": 1, "f": 2, "b": 6}


class Status(enum.IntEnum):
    OK = 0
    INVALID_ARGUMENT = 1
    BAD_FILE = 2
    FAILED = 3
    CANCELLED = 4
    OUT_OF_MEMORY = 5
    BUSY = 6


class DLTensor(ctypes.Structure):
    _fields_ = (
        ("data", c_void_p),
        ("device_type", c_int32),
        ("device_id", c_int32),
        ("ndim", c_int32),
        ("code", ctypes.c_uint8),
        ("bits", ctypes.c_uint8),
        ("lanes", ctypes.c_uint16),
        ("shape", POINTER(c_int64)),
        ("strides", POINTER(c_int64)),
        ("byte_offset", c_uint64),
    )

    @classmethod
    def over(cls, array, **changes):
        sizes = c_int64 * array.ndim
        fields = {
            "data": array.ctypes.data,
            "device_type": 1,
            "ndim": array.ndim,
            "code": TYPE_CODES[array.dtype.kind],
            "bits": 8 * array.itemsize,
            "lanes": 1,
            "shape": sizes(*array.shape),
            "strides": sizes(*(stride // array.itemsize for stride in array.strides)),
        }
        tensor = cls(**fields | changes)
        tensor.array = array
        return tensor

    def tolist(self):
        kind = next(kind for kind, code in TYPE_CODES.items() if code == self.code)
        array = np.empty(self.shape[: self.ndim], f"{kind}{self.bits // 8}")
        ctypes.memmove(array.ctypes.data, self.data, array.nbytes)
        return array.tolist()


Receiver = ctypes.CFUNCTYPE(c_int, c_void_p, c_char_p, POINTER(DLTensor))
_NAME, _TENSOR, _HANDLE = POINTER(c_char_p), POINTER(DLTensor), POINTER(c_void_p)

# Each with its result, and then its parameters.
FUNCTIONS = {
    "abi_version": (ctypes.c_uint32,),
    "last_error": (c_char_p,),
    "set_threads": (Status, c_int32),
    "set_seed": (Status, c_uint64),
    "load_ops": (Status, c_char_p),
    "program_load": (Status, c_char_p, c_char_p, _HANDLE),
    "program_free": (None, c_void_p),
    "program_summary": (c_char_p, c_void_p),
    "program_input_count": (c_size_t, c_void_p),
    "program_input": (Status, c_void_p, c_size_t, _NAME, _TENSOR),
    "program_output_count": (c_size_t, c_void_p),
    "program_output": (Status, c_void_p, c_size_t, _NAME),
    "program_reset": (Status, c_void_p),
    "call_create": (Status, c_void_p, _HANDLE),
    "call_free": (None, c_void_p),
    "call_run": (Status, c_void_p, _TENSOR, c_size_t, Receiver, c_void_p),
    "call_cancel": (None, c_void_p),
    "call_output_count": (c_size_t, c_void_p),
    "call_output": (Status, c_void_p, c_size_t, _NAME, _TENSOR),
}


class Library:
    def __init__(self):
        library = ctypes.CDLL(PATH)
        for name, (result, *parameters) in FUNCTIONS.items():
            function = library[f"oarlock_{name}"]
            function.restype, function.argtypes = result, parameters
            setattr(self, name, function)
