"""A script that passes NumPy's values to ops. mypy must accept it, and it must run."""

import numpy as np

import oarlock

x = oarlock.ones(np.full(2, 2, np.int32))
assert x.reshape(np.array([4, 1])).shape == [4, 1]  # An array whose dtype mypy cannot tell.
assert x.reshape([np.int64(1), 4]).shape == [1, 4]
assert x.sum(axis=np.zeros(1, np.uint8), keepdim=np.True_).shape == [1, 2]
assert x.sum(axis=np.intp(1), keepdim=oarlock.to_tensor(False)).shape == [2]
assert x.scale(np.float32(2), np.int32(1)).sum().item() == 12
assert oarlock.add(x, np.ones(2, np.float32)).sum().item() == 8
assert oarlock.multiply(x, np.zeros(2, np.bool_)).sum().item() == 0
assert x[np.zeros(3, np.int64), np.ones(1, np.int32)].shape == [3]
assert x[np.ones(2, np.bool_)].shape == [2, 2]
