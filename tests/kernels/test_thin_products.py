"""Products of few rows, whose loops are chosen by their sizes and by how the weight lies."""

import numpy as np
import pytest

import oarlock
from oarlock.nn import functional as F


@pytest.fixture(params=[1, 3])
def threads(request):
    before = oarlock.get_num_threads()
    oarlock.set_num_threads(request.param)
    yield
    oarlock.set_num_threads(before)


@pytest.mark.usefixtures("threads")
@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("shape", [(33, 67), (577, 193), (301, 531), (37, 4111), (4101, 70)])
def test_they_match_numpy(dtype, shape):
    random = np.random.default_rng(0)
    # Whole numbers, so that the order of the sums cannot show.
    weight, bias = (random.integers(-4, 5, size).astype(dtype) for size in (shape, shape[1]))
    for stored in (oarlock.to_tensor(weight), oarlock.to_tensor(weight.T.copy()).t()):
        for rows in (1, 2, 3, 4, 5, 6, 8, 13, 16, 23, 64):
            x = random.integers(-4, 5, (rows, shape[0])).astype(dtype)
            np.testing.assert_array_equal((oarlock.to_tensor(x) @ stored).numpy(), x @ weight)
            out = F.fused_linear_activation(
                oarlock.to_tensor(x), stored, oarlock.to_tensor(bias), "relu"
            )
            np.testing.assert_array_equal(out.numpy(), np.maximum(x @ weight + bias, 0))
