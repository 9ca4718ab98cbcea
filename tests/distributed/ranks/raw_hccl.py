"""Two ranks call the simulator's HCCL directly, and make the mistakes that it is there to catch."""

import ctypes
from ctypes import byref, c_size_t, c_uint64, c_void_p

import numpy as np
from mpi4py import MPI

from oarlock import npu

FLOAT32, ACL_FLOAT, FLOAT64, SUM, MAX = 4, 0, 10, 0, 2
TO_DEVICE, TO_HOST = 1, 2
PARAMETER, POINTER, NOT_SUPPORTED, AGAIN = 1, 2, 5, 20
RANK = MPI.COMM_WORLD.rank

cann = ctypes.CDLL(npu.driver_info().library)
cann.aclGetRecentErrMsg.restype = ctypes.c_char_p


def made_by(function, *before, after=()):
    handle = c_void_p()
    assert function(*before, byref(handle), *after) == 0
    return handle


def root_info():
    info = ctypes.create_string_buffer(4108)
    assert RANK != 0 or cann.HcclGetRootInfo(info) == 0
    return MPI.COMM_WORLD.bcast(info.raw)


def on_device(values):
    host = np.array(values, "float32")
    size = c_size_t(host.nbytes)
    memory = made_by(cann.aclrtMalloc, after=(size, 0))
    assert cann.aclrtMemcpy(memory, size, host.ctypes, size, TO_DEVICE) == 0
    return memory


def read(memory):
    host = np.zeros(2, "float32")
    assert cann.aclrtMemcpy(host.ctypes, c_size_t(8), memory, c_size_t(8), TO_HOST) == 0
    return host.tolist()


def all_reduce(memory, count=2, kind=FLOAT32, op=SUM, on=None):
    return cann.HcclAllReduce(memory, memory, c_uint64(count), kind, op, communicator, on or stream)


def fault_of(stream):
    return cann.aclGetRecentErrMsg().decode() if cann.aclrtSynchronizeStream(stream) else None


assert cann.aclInit(None) == cann.aclrtSetDevice(0) == 0
assert cann.HcclCommInitRootInfo(2, root_info(), RANK, byref(c_void_p())) == PARAMETER
assert b"two ranks have one device" in cann.aclGetRecentErrMsg()
assert cann.aclrtSetDevice(RANK) == 0
communicator = made_by(cann.HcclCommInitRootInfo, 2, root_info(), RANK)
stream = made_by(cann.aclrtCreateStream)

# Without a wait there is no result, even once the other rank has its own.
x = on_device([1, 2])
assert all_reduce(x) == 0
assert RANK == 1 or fault_of(stream) is None
MPI.COMM_WORLD.Barrier()
assert read(x) == ([1, 2] if RANK == 1 else [2, 4])
assert RANK == 0 or cann.HcclCommDestroy(communicator) == AGAIN
assert fault_of(stream) is None and read(x) == [2, 4]

# ACL's number for float32 is HCCL's for int8.
assert all_reduce(x, kind=ACL_FLOAT) == 0 and fault_of(stream) is None and read(x) != [4, 8]
assert all_reduce(x, kind=27) == PARAMETER
assert all_reduce(x, count=1, kind=FLOAT64) == NOT_SUPPORTED
assert all_reduce(x, count=1 << 20) == POINTER

for difference in ({"count": 1}, {"kind": 2}, {"op": MAX}):
    assert all_reduce(x, **(difference if RANK else {})) == 0
    assert f"rank {1 - RANK} disagrees" in fault_of(stream)

MPI.COMM_WORLD.Barrier()
if RANK == 0:
    assert all_reduce(x) == cann.aclrtFree(x) == 0
    assert "not live device memory" in fault_of(stream)
else:
    other = made_by(cann.aclrtCreateStream)
    assert all_reduce(x) == all_reduce(x, on=other) == 0
    assert "streams that do not wait" in fault_of(other)
