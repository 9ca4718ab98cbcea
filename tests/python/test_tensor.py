import copy
import pickle
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pytest

import oarlock as ol

DTYPES = [dtype.name for dtype in ol.DType]


@pytest.mark.parametrize(
    ("data", "dtype", "shape"),
    [
        (1.5, ol.float32, []),
        (True, ol.bool, []),
        ([[1, 2]], ol.int64, [1, 2]),
        ([1, 2.5], ol.float32, [2]),
        ([], ol.float32, [0]),
        (range(3), ol.int64, [3]),
        (np.float64(1), ol.float64, []),
        (np.zeros((2, 0), "int32"), ol.int32, [2, 0]),
        (np.arange(6, dtype=">f4").reshape(2, 3).T, ol.float32, [3, 2]),
        ([1, np.float64(2.1)], ol.float64, [2]),
        ([np.float32(1), 2.0], ol.float32, [2]),
        ([np.ones(2), np.zeros(2)], ol.float64, [2, 2]),
    ],
)
def test_to_tensor_infers_dtype_and_shape(data, dtype, shape):
    tensor = ol.to_tensor(data)
    assert (tensor.dtype, tensor.shape) == (dtype, shape)
    np.testing.assert_array_equal(tensor.numpy(), np.asarray(data))


@pytest.mark.parametrize(
    ("data", "dtype", "error", "text"),
    [
        ([[1], [2, 3]], None, ValueError, "differ in length"),
        ("12", None, TypeError, "real numbers"),
        ([None], None, TypeError, "real numbers"),
        ([1j], None, TypeError, "real numbers"),
        (2**70, None, OverflowError, "int64"),
        (2**63, None, OverflowError, "int64"),
        ([300], "uint8", OverflowError, "300"),
        ([float("nan")], "int32", OverflowError, "nan"),
        (np.zeros(1, "uint16"), None, TypeError, "dtype="),
        (1, "float128", TypeError, "float128"),
    ],
)
def test_to_tensor_names_what_is_wrong(data, dtype, error, text):
    with pytest.raises(error, match=text):
        ol.to_tensor(data, dtype)


def test_a_float_in_a_list_does_not_round_its_integers():
    assert ol.to_tensor([2**53 + 1, 1.0], "int64").tolist() == [2**53 + 1, 1]


def test_to_tensor_and_numpy_both_copy():
    array = np.ones(2, "float32")
    tensor = ol.to_tensor(array)
    duplicate = ol.to_tensor(tensor)
    array[0] = tensor.numpy()[1] = duplicate[0] = 5
    assert tensor.tolist() == [1, 1]


@pytest.mark.parametrize(
    ("dtype", "number", "result"),
    [
        ("float64", 0.1, "float64"),
        ("float32", np.float64(2), "float32"),
        ("float32", 2**70, "float32"),
        ("int32", 2, "int32"),
        ("int64", 0.5, "float32"),
        ("bool", 2, "int64"),
    ],
)
def test_numbers_are_weak_on_both_sides(dtype, number, result):
    one = ol.to_tensor([1], dtype)
    for product in (one * number, number * one):
        assert product.dtype.name == result
        assert product.item() == number


def test_operators_leave_strangers_their_turn():
    class Stranger:
        def __radd__(self, other):
            return "mine"

    x = ol.to_tensor([1.0])
    assert x + Stranger() == "mine"
    assert (x == "text") is False
    assert (np.ones(1, "float32") + x).tolist() == [2]
    assert {x: 1}[x] == 1


def test_conversions_need_one_element():
    assert (int(ol.to_tensor([2.9])), float(ol.to_tensor(3)), [4, 5][ol.to_tensor(1)]) == (2, 3, 5)
    assert f"{ol.to_tensor(0.25):.1%}" == "25.0%"
    with pytest.raises(ValueError, match=r"one element.*\[2\]"):
        bool(ol.to_tensor([1, 2]))
    with pytest.raises(TypeError, match="integer"):
        range(ol.to_tensor(1.0))
    with pytest.raises(TypeError, match="0-d"):
        list(ol.to_tensor(1))


@pytest.mark.parametrize(
    ("call", "error", "text"),
    [
        (lambda x: ol.exp([1.0]), TypeError, "exp: 'x' must be a Tensor, got list"),
        (lambda x: ol.exp(), TypeError, "'x' is missing"),
        (lambda x: ol.clip(x, 0, 1, "relu"), TypeError, "at most 3 positional"),
        (lambda x: ol.exp(x, x=x), TypeError, "given twice"),
        (lambda x: ol.sum(x, along=0), TypeError, "no argument 'along'"),
        (lambda x: ol.sum(x, axis=0.5), TypeError, "'axis' must be an integer"),
        (lambda x: ol.reshape(x, [2**64]), OverflowError, "64 bits"),
        (lambda x: ol.reshape(x, [-(2**63)]), OverflowError, "too low"),
        (lambda x: ol.cast(x, []), TypeError, "cast: unknown dtype"),
        (lambda x: ol.add_(1, x), TypeError, "must be a Tensor"),
        (lambda x: ol.exp(ol.Tensor.__new__(ol.Tensor)), ValueError, "never initialised"),
        (lambda x: x + x.to("npu:1"), ValueError, "cpu.*npu:1"),
        (lambda x: x.to("npu:70000"), ValueError, "npu:70000"),
    ],
)
def test_bad_arguments_are_named(call, error, text):
    with pytest.raises(error, match=text):
        call(ol.to_tensor([1.0]))


def test_only_a_shape_may_be_spread():
    assert ol.ones([6]).reshape(2, 3, name="ignored").shape == [2, 3]
    with pytest.raises(TypeError):
        ol.ones([2, 3]).flip(0, 1)


def test_in_place_ops_return_their_target():
    x = ol.to_tensor([1.0, 2.0])
    assert x.add_(x[0]) is x
    assert x.tolist() == [2, 3]


def test_set_value_checks_shape_and_kind():
    x = ol.to_tensor([1.0, 2.0], stop_gradient=False)
    x.set_value(np.array([3, 4]))
    assert x.tolist() == [3, 4]
    with pytest.raises(ValueError, match="shape"):
        x.set_value([1.0])
    with pytest.raises(ValueError, match="gradients"):
        (x * 2).set_value([0, 0])
    with pytest.raises(TypeError, match="do not fit"):
        ol.to_tensor([1]).set_value([0.5])


def test_to_takes_a_device_a_dtype_or_a_tensor():
    x = ol.to_tensor([1.0], stop_gradient=False)
    assert x.to("cpu") is x
    assert x.to("float64").dtype is x.to(np.float64).dtype is ol.float64
    moved = x.to("npu:1", "float64")
    assert (str(moved.place), x.to(moved).place) == ("npu:1", "npu:1")
    moved.backward(moved.detach())
    assert (x.grad.place, x.grad.dtype, x.grad.item()) == ("cpu", ol.float32, 1)


def test_item_sizes():
    assert [ol.DType[name].itemsize for name in DTYPES] == [1, 1, 1, 2, 4, 8, 2, 2, 4, 8]


def test_printing():
    assert repr(ol.to_tensor([[1.5, 2], [3, 4]])) == (
        "Tensor(shape=[2, 2], dtype=float32, place=cpu, stop_gradient=True,\n"
        "       [[1.5, 2. ],\n"
        "        [3. , 4. ]])"
    )
    assert "..." in repr(ol.zeros([100, 100]))
    assert "indices=" in repr(ol.eye(2).to_sparse_coo(2))


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
def test_copies_are_equal_and_apart(dtype, duplicate):
    x = ol.to_tensor([[0, 1], [1, 1]], dtype, stop_gradient="float" not in dtype).T
    y = duplicate(x)
    assert (y.dtype, y.stop_gradient, y.tolist()) == (x.dtype, x.stop_gradient, x.tolist())
    assert y._storage_identity != x._storage_identity


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
def test_sparse_tensors_are_copied(duplicate):
    dense = ol.to_tensor([[0.0, 2], [3, 0]])
    for x in (dense.to_sparse_coo(2), dense.to_sparse_csr()):
        assert duplicate(x).to_dense().tolist() == dense.tolist()


def test_a_stored_pickle_of_format_1_opens():
    x = pickle.loads((Path(__file__).parent / "data" / "tensor_v1.pickle").read_bytes())
    assert (x.dtype, x.stop_gradient, x.tolist()) == (ol.float32, False, [[1, 2], [3, 4.5]])


def test_dlpack_shares_memory_both_ways():
    array = np.arange(12.0).reshape(3, 4)[:, ::2]
    tensor = ol.from_dlpack(array)
    tensor.add_(1)
    assert array[0].tolist() == [1, 3]
    assert np.shares_memory(np.from_dlpack(tensor), array)


def test_dlpack_keeps_its_source_alive_and_then_lets_go():
    array = np.ones(3)
    before = sys.getrefcount(array)
    view = ol.from_dlpack(array)[1:]
    assert sys.getrefcount(array) == before + 1
    del view
    assert sys.getrefcount(array) == before


def test_dlpack_refuses_what_it_cannot_share():
    with pytest.raises(ValueError, match="negative"):
        ol.from_dlpack(np.arange(3.0)[::-1])
    with pytest.raises(BufferError, match="detach"):
        np.from_dlpack(ol.to_tensor([1.0], stop_gradient=False))
    capsule = ol.to_dlpack(ol.to_tensor([2], "bfloat16"))
    assert ol.from_dlpack(capsule).dtype is ol.bfloat16
    with pytest.raises(TypeError, match="unused capsule"):
        ol.from_dlpack(capsule)


def test_a_read_only_array_is_never_written():
    array = np.zeros(2)
    array.flags.writeable = False
    ol.from_dlpack(array).add_(1)
    assert array.tolist() == [0, 0]


def test_numpy_is_imported_only_when_needed():
    script = """if True:
        import sys, oarlock
        (oarlock.nn.Linear(2, 2)(oarlock.ones([1, 2])) * 2).sum().backward()
        assert "numpy" not in sys.modules
        assert oarlock.to_tensor([1, 2])[1].numpy() == 2
    """
    subprocess.run([sys.executable, "-c", script], check=True)


def test_long_kernels_release_the_gil():
    x, ran, go = ol.ones([600, 600]), [], threading.Event()
    other = threading.Thread(target=lambda: go.wait() and ran.append(True))
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)  # Only a release lets the other thread in.
    try:
        other.start()
        go.set()
        for _ in range(1000):
            x @ x
            if ran:
                break
        assert ran
    finally:
        sys.setswitchinterval(interval)
        other.join()
