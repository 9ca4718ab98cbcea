"""After `oarlock-gen build`, run this file with Python or with pytest."""

import mine as ops
import oarlock
from oarlock.testing import check_op


def test_add_cube():
    x = oarlock.to_tensor([[-1.0, 0.5, 2.0], [1.5, -0.5, 1.0]])
    assert ops.add_cube(x, 2.0).tolist() == [[-3.0, 0.75, 18.0], [8.25, -0.75, 3.0]]
    check_op(ops.add_cube, x, weight=0.5)


if __name__ == "__main__":
    test_add_cube()
    print("passed")
