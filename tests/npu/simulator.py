"""The simulator's controls, which cc/npu/sim/control.h describes."""

import ctypes

from oarlock import npu

INTERNAL_ERROR = 507899


class Simulator:
    def __init__(self):
        self._library = library = ctypes.CDLL(npu.driver_info().library)
        library.oarlockSimCalls.restype = ctypes.c_int64
        library.oarlockSimCount.restype = ctypes.c_int64
        library.oarlockSimContextsCreated.restype = ctypes.c_int64
        library.oarlockSimFailedFunction.restype = ctypes.c_char_p

    def calls(self, function="*"):
        return self._library.oarlockSimCalls(function.encode())

    def count(self, what):
        return self._library.oarlockSimCount(what.encode())

    def contexts_created(self, device):
        return self._library.oarlockSimContextsCreated(device)

    def fail(self, function, nth=1, code=INTERNAL_ERROR):
        self._library.oarlockSimFail(function.encode(), ctypes.c_int64(nth), code)

    def failed_function(self):
        return self._library.oarlockSimFailedFunction().decode()

    def fault_next_task(self, code):
        self._library.oarlockSimFaultNextTask(code)
