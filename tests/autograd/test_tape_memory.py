import numpy as np
import pytest
from gradient_tools import leaf

from oarlock import _C, grad

SIZE = 4 << 20


@pytest.fixture
def x():
    return leaf(np.ones(SIZE // 8))


def buffers_since(start):
    return round((_C.host_memory_stats()["in_use"] - start) / SIZE)


def test_an_input_needed_only_for_its_shape_is_freed(x):
    start = _C.host_memory_stats()["in_use"]
    total = ((x + x) + x).sum()
    assert buffers_since(start) == 0
    total.backward()
    assert x.grad[0].item() == 3.0


def test_backward_frees_saved_tensors_while_the_output_lives(x):
    start = _C.host_memory_stats()["in_use"]
    total = x.exp().sin().sum()
    assert buffers_since(start) == 1
    grad(total, x)
    assert buffers_since(start) == 0


def test_a_tensor_that_comes_to_depend_on_its_own_reader_is_freed(x):
    start = _C.host_memory_stats()["in_use"]
    hidden = x + x
    hidden.add_(hidden.sin())
    hidden[:10].scale_(2.0)
    assert buffers_since(start) == 1
    del hidden
    assert buffers_since(start) == 0


def test_the_tape_does_not_keep_a_dead_leaf_or_its_gradient():
    start = _C.host_memory_stats()["in_use"]
    x = leaf(np.ones(SIZE // 8))
    total = x.sum()
    total.backward()
    assert buffers_since(start) == 2
    del x
    total.backward()
    assert buffers_since(start) == 0
