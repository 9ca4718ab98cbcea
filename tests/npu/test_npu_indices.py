"""A bad index never reaches other memory, and is reported without an extra wait."""

import pytest

import oarlock
from oarlock import npu
from oarlock.nn import functional as F

# Each takes a [3, 3] tensor and three indices.
USES = {
    "embedding": lambda x, ids: F.embedding(ids, x),
    "index": lambda x, ids: x[:, ids],
    "index_select": lambda x, ids: x.index_select(ids),
    "gather_nd": lambda x, ids: x.gather_nd(ids.unsqueeze(1)),
    "take_along_axis": lambda x, ids: x.take_along_axis(ids.unsqueeze(1), 1),
    "put_along_axis": lambda x, ids: x.put_along_axis(ids.unsqueeze(1), 2.0, 1),
    "scatter": lambda x, ids: oarlock.scatter(x, ids, x, overwrite=False),
    "one_hot": lambda x, ids: F.one_hot(ids, 3) * x,
    "cross_entropy": F.cross_entropy,
    "nll_loss": F.nll_loss,
}
each_use = pytest.mark.parametrize("use", USES.values(), ids=USES)
each_bad_index = pytest.mark.parametrize("bad", [3, -4, 2**40])


@pytest.fixture
def x():
    return oarlock.to_tensor([[1.0, 2.0, 3.0]] * 3, place="npu:0", stop_gradient=False)


def on_device(values):
    return oarlock.to_tensor(values, place="npu:0")


@each_use
@each_bad_index
def test_an_index_from_the_host_is_refused_at_once(use, bad, x):
    with pytest.raises(IndexError, match=str(bad)):
        use(x, on_device([0, bad, 1]))


@each_use
@each_bad_index
def test_a_computed_index_is_reported_once_at_the_next_wait(use, bad, x):
    ids = on_device([0, bad, 1]) + 0
    out = use(x, ids)
    out.sum().backward()
    with pytest.raises(IndexError, match="an earlier op on the NPU"):
        out.numpy()
    assert x.grad.shape == [3, 3]
    npu.synchronize(0)


@pytest.mark.parametrize("write", [lambda ids: ids.add_(5), lambda ids: ids.set_value(ids + 5)])
def test_what_the_host_knew_of_indices_ends_with_a_write(write, x):
    good, bad = on_device([0, 1]), on_device([-5, -4])
    write(good), write(bad)
    assert F.embedding(bad, x).tolist() == [[1, 2, 3]] * 2
    F.embedding(good, x)
    with pytest.raises(IndexError, match="an earlier op"):
        npu.synchronize(0)


def test_checks_do_not_pile_up_and_the_first_failure_is_kept(x):
    good = on_device([0, 1]) + 0
    x[good + 5]
    held = npu.memory_allocated(0)
    for _ in range(10):
        x[good]
    assert npu.memory_allocated(0) == held
    with pytest.raises(IndexError, match="an earlier op"):
        npu.synchronize(0)


def test_a_check_on_another_stream_is_reported(x):
    ids, side = on_device([7]) + 0, npu.Stream(0)
    side.wait_stream(npu.current_stream(0))
    with npu.stream(side):
        out = x[ids]
    npu.current_stream(0).wait_stream(side)
    with pytest.raises(IndexError, match="an earlier op"):
        out.tolist()


def test_other_values_are_checked_in_the_same_way():
    divisors = on_device([2, 0])
    with pytest.raises(ZeroDivisionError, match="integer division by zero"):
        divisors // divisors
    with pytest.raises(ZeroDivisionError, match="an earlier op"):
        (divisors % (divisors + 0)).tolist()
    with pytest.raises(ValueError, match="probabilities from 0 to 1"):
        F.binary_cross_entropy(on_device([1.5]), on_device([1.0])).item()
