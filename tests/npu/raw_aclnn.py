"""Calls the simulator's operators on NumPy arrays, with none of oarlock in between."""

import ctypes
import os
import shutil
from unittest import mock

import numpy as np

from oarlock import npu

BFLOAT16 = np.uint16  # NumPy has none, so its bits stand in.
TYPE_CODES = {
    np.float32: 0,
    np.float16: 1,
    np.int8: 2,
    np.int32: 3,
    np.uint8: 4,
    np.int16: 6,
    np.int64: 9,
    np.float64: 11,
    np.bool_: 12,
    BFLOAT16: 27,
}
FORMAT_OF_RANK = {3: 47, 4: 0, 5: 30}
PLAIN_FORMAT = 2
INFERRED_DIRECTION = 4


class RefusedError(Exception):
    pass


def pointer_to(array):
    return array.ctypes.data_as(ctypes.c_void_p)


class Machine:
    """A private copy of the simulator, acting as one chip."""

    def __init__(self, chip, folder):
        self.library = ctypes.CDLL(shutil.copy(npu.driver_info().library, folder / f"{chip}.so"))
        self.library.aclGetRecentErrMsg.restype = ctypes.c_char_p
        self.formats = FORMAT_OF_RANK
        self._uploads = []
        with mock.patch.dict(os.environ, OARLOCK_NPU_SIMULATOR_CHIP=chip):
            self.call("aclInit", None)
        self.call("aclrtSetDevice", 0)

    def count(self, what):
        return self.library.oarlockSimCount(what.encode())

    def call(self, name, *arguments):
        if code := self._function(name, ctypes.c_int)(*map(self._plain, arguments)):
            raise RefusedError(f"{code} {self.library.aclGetRecentErrMsg().decode()}")

    def run(self, operator, *arguments):
        """Arrays are tensors, and are written back. NumPy scalars are aclScalars, tuples are
        integer or bool arrays, and lists are tensor lists."""
        self._uploads = []
        lowered = [self.lower(argument) for argument in arguments]
        size, executor = ctypes.c_uint64(), ctypes.c_void_p()
        self.call(
            f"aclnn{operator}GetWorkspaceSize", *lowered, *map(ctypes.byref, (size, executor))
        )
        self.call(f"aclnn{operator}", self._allocate(size.value), size, executor, None)
        self.call("aclrtSynchronizeStream", None)
        for array, memory in self._uploads:
            self._copy(pointer_to(array), memory, array.nbytes)

    def _function(self, name, result):
        function = self.library[name]
        function.restype = result
        return function

    @staticmethod
    def _plain(value):
        if isinstance(value, int):
            return ctypes.c_int64(value)
        if isinstance(value, float):
            return ctypes.c_double(value)
        return value.encode() if isinstance(value, str) else value

    def _create(self, kind, *arguments):
        create = self._function(f"aclCreate{kind}", ctypes.c_void_p)
        return ctypes.c_void_p(create(*map(self._plain, arguments)))

    def _allocate(self, size):
        memory = ctypes.c_void_p()
        self.call("aclrtMalloc", ctypes.byref(memory), size + 64, 0)
        return memory

    def _copy(self, target, source, size):
        self.call("aclrtMemcpy", target, size, source, size, INFERRED_DIRECTION)

    def lower(self, value):
        if isinstance(value, np.generic):
            return self._create("Scalar", pointer_to(np.array(value)), TYPE_CODES[type(value)])
        if isinstance(value, tuple):
            flags = bool(value) and isinstance(value[0], bool)
            entries = pointer_to(np.array(value, bool if flags else np.int64))
            return self._create("BoolArray" if flags else "IntArray", entries, len(value))
        if isinstance(value, list):
            members = (ctypes.c_void_p * len(value))(*map(self.lower, value))
            return self._create("TensorList", members, len(value))
        if not isinstance(value, np.ndarray):
            return value
        assert value.flags.c_contiguous
        memory = self._allocate(value.nbytes)
        self._copy(memory, pointer_to(value), value.nbytes)
        self._uploads.append((value, memory))
        dims = (pointer_to(np.array(value.shape, np.int64)), value.ndim)
        layout = (None, 0, self.formats.get(value.ndim, PLAIN_FORMAT))
        return self._create("Tensor", *dims, TYPE_CODES[value.dtype.type], *layout, *dims, memory)
