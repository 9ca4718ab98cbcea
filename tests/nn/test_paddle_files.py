"""The samples are from record_paddle_files.py."""

import argparse
import contextlib
import os
import pickle
import random
from pathlib import Path

import numpy as np
import pytest

import oarlock
from oarlock import nn, optimizer

SAMPLES = Path(__file__).parent / "data" / "paddle"
GRID = [[0, 1, 2], [3, 4, 5]]


@pytest.fixture
def load_bytes(tmp_path):
    def load(content):
        path = tmp_path / "file.pdparams"
        path.unlink(missing_ok=True)  # Some file systems flush a file that is overwritten.
        path.write_bytes(content)
        return oarlock.load(path)

    return load


@pytest.mark.parametrize("protocol", [2, 3, 4])
def test_nested_values_of_every_dtype_load(protocol):
    loaded = oarlock.load(SAMPLES / f"nested_{protocol}.pdparams")
    assert len(loaded["dtypes"]) == 10
    for name, tensor in loaded["dtypes"].items():
        assert tensor.dtype.name == name
        assert tensor.tolist() == np.array(GRID, bool if name == "bool" else int).tolist()
    transposed, number, empty = loaded["shapes"]
    assert (transposed.t().tolist(), number.tolist(), empty.shape) == (GRID, 4, [0, 3])
    label, grid = loaded["pair"]
    assert (label, grid.tolist(), loaded["dense"].tolist()) == ("label", GRID, GRID)
    assert loaded["notes"] == {"epoch": 3, "loss": 0.5, (1, "größe"): [None, True, 2**70, {4}]}


def test_a_split_parameter_is_joined_on_the_default_device():
    with oarlock.device_guard("npu:1"):
        loaded = oarlock.load(SAMPLES / "split.pdparams")
    assert {key: each.tolist() for key, each in loaded.items()} == {"big": GRID, "small": GRID[0]}
    assert (loaded["big"].dtype, loaded["big"].place) == (oarlock.bfloat16, "npu:1")


@pytest.mark.parametrize("protocol", [2, 3, 4])
def test_arrays_in_any_order_and_shared_values_load(protocol, load_bytes):
    grid, shared = np.array(GRID), [b"\xff\0", frozenset([1])]
    small = [np.array([1], "uint8"), np.array([1], "uint8"), grid[:0], grid[:0]]
    arrays = [grid, grid, np.asfortranarray(grid), grid.astype(">f4"), *small]
    loaded = load_bytes(pickle.dumps({"arrays": arrays, "a": shared, "b": shared}, protocol))
    assert [tensor.tolist() for tensor in loaded["arrays"]] == [each.tolist() for each in arrays]
    assert loaded["a"] == shared and loaded["a"] is loaded["b"]


def test_a_file_from_numpy_1_loads(load_bytes):
    content = pickle.dumps(np.array(GRID), 2).replace(b"numpy._core", b"numpy.core")
    assert load_bytes(content).tolist() == GRID


class Call:
    def __init__(self, function, *arguments):
        self.recipe = function, arguments

    def __reduce__(self):
        return self.recipe


def test_nothing_that_a_file_names_is_called(load_bytes, tmp_path):
    folder = str(tmp_path / "made")
    with pytest.raises(ValueError, match=r"refers to posix\.mkdir"):
        load_bytes(pickle.dumps({"w": Call(os.mkdir, folder)}, 4))
    with pytest.raises(ValueError, match=r"calls builtins\.eval"):
        load_bytes(pickle.dumps(Call(eval, f"__import__('os').mkdir({folder!r})", {}), 4))
    assert not os.path.exists(folder)


@pytest.mark.parametrize(
    ("value", "message"),
    [
        (argparse.Namespace(), r"refers to argparse\.Namespace"),
        (np.array([1, "a"], object), "'w' holds an array of unsupported dtype O8"),
        (np.ones(1, "uint32"), "'w' holds an array of unsupported dtype uint32"),
        (Call(tuple, ("w_0", np.array(["a"]))), "'w' holds an array of unsupported dtype U1"),
        ((1, (np.ndarray,)), r"'w' holds numpy\.ndarray"),
        ({((1,),): 2}, "a key must be"),
    ],
    ids=["object", "objects", "dtype", "tensor", "class", "key"],
)
def test_anything_else_is_refused_by_name(value, message, load_bytes):
    with pytest.raises(ValueError, match=message):
        load_bytes(pickle.dumps({"w": value}, 4))


def test_a_small_file_cannot_unpack_to_a_huge_value(load_bytes):
    members = list(range(1000))
    with pytest.raises(ValueError, match="far more than its own size"):
        load_bytes(pickle.dumps([Call(set, members) for _ in range(1000)], 4))


@pytest.mark.parametrize("name", ["nested_2.pdparams", "nested_4.pdparams", "split.pdparams"])
def test_damage_is_a_value_error_or_nothing(name, load_bytes):
    content, generator = (SAMPLES / name).read_bytes(), random.Random(0)
    for _ in range(60):
        at = generator.randrange(len(content))
        with pytest.raises(ValueError, match=r"file\.pdparams"):
            load_bytes(content[:at])
        with contextlib.suppress(ValueError):
            load_bytes(content[:at] + generator.randbytes(1) + content[at + 1 :])
    with pytest.raises(ValueError, match="exactly one value"):
        load_bytes(content * 2)


class Net(nn.Layer):
    def __init__(self):
        super().__init__()
        # In another order than in Paddle, and all of one shape, so that only names can match them.
        self.second = nn.Linear(2, 2, weight_attr="a", bias_attr=oarlock.ParamAttr("b"))
        self.first = nn.Linear(2, 2, weight_attr="c", bias_attr=oarlock.ParamAttr("d"))
        self.unused = nn.Linear(2, 2, weight_attr="e", bias_attr=oarlock.ParamAttr("f"))

    def forward(self, x):
        return self.second(self.first(x).tanh())


def resume_and_compare(kind, model, parameters):
    schedule = optimizer.lr.ExponentialDecay(0.05, 0.9)
    resumed = getattr(optimizer, kind)(schedule, parameters=parameters)
    resumed.set_state_dict(oarlock.load(SAMPLES / f"{kind}.pdopt"))
    for _ in range(3):
        model(oarlock.to_tensor([[1.0, 2.0], [-1.0, 0.5]])).square().sum().backward()
        resumed.step()
        resumed.clear_grad()
        schedule.step()
    for key, expected in oarlock.load(SAMPLES / f"{kind}_later.pdparams").items():
        np.testing.assert_allclose(model.state_dict()[key].numpy(), expected.numpy(), atol=1e-5)


@pytest.mark.parametrize("kind", ["SGD", "Momentum", "Adam", "AdamW"])
def test_training_goes_on_as_it_did_in_paddle(kind):
    model = Net()
    assert model.set_state_dict(oarlock.load(SAMPLES / f"{kind}.pdparams")) == ([], [])
    resume_and_compare(kind, model, model.parameters())


def test_without_names_parameters_are_matched_by_order_or_not_at_all():
    model, weights = Net(), oarlock.load(SAMPLES / "Adam.pdparams")
    model.set_state_dict({key: tensor.numpy() for key, tensor in weights.items()})
    with pytest.raises(ValueError, match="weights first"):
        resume_and_compare("Adam", model, model.parameters())
    resume_and_compare("Adam", model, [*model.first.parameters(), *model.second.parameters()])


@pytest.mark.parametrize("steps", [1, 999, 50_000])
def test_the_step_is_found_from_the_power_of_beta(steps):
    power = np.full(steps + 1, 0.999, "float32").cumprod()[-1:]
    values = {"moment1": np.ones(1), "moment2": np.ones(1), "beta1_pow_acc": np.zeros(1)}
    state = {f"w_{kind}_0": value for kind, value in (values | {"beta2_pow_acc": power}).items()}
    adam = optimizer.Adam(parameters=[oarlock.create_parameter([1])])
    adam.set_state_dict(state)
    assert adam.state_dict()["0.step"] == steps


@pytest.mark.parametrize(
    ("kind", "change", "message"),
    [
        ("Momentum", {}, "also has 'linear_7.w_0_moment1_0'"),
        ("SGD", {}, "also has"),
        ("Adam", {"master_weights": 1}, "also has 'master_weights'"),
        ("Adam", {"extra_moment1_0": np.ones(1)}, "no moment2 for 'extra'"),
    ],
)
def test_the_state_of_another_optimizer_is_refused(kind, change, message):
    target = getattr(optimizer, kind)(parameters=Net().parameters())
    with pytest.raises(ValueError, match=message):
        target.set_state_dict(oarlock.load(SAMPLES / "Adam.pdopt") | change)


class ForeignTensor:
    """Like Paddle's and PyTorch's, it lends its memory only once it is detached and on the host."""

    def __init__(self, tensor):
        self.tensor = tensor

    def detach(self):
        return ForeignTensor(self.tensor.detach())

    def cpu(self):
        return ForeignTensor(self.tensor.cpu())

    def __dlpack__(self, **options):
        return self.tensor.__dlpack__(**options)


def test_another_library_s_tensors_are_taken():
    source = oarlock.to_tensor(GRID, "bfloat16", "npu:0", stop_gradient=False)
    layer = nn.Linear(2, 3, bias_attr=False)
    layer.set_state_dict({"weight": ForeignTensor(source)})
    assert layer.weight.tolist() == GRID
    momentum = optimizer.Momentum(parameters=layer.parameters())
    momentum.set_state_dict({"linear_0.w_0_velocity_0": ForeignTensor(source)})
    assert momentum.state_dict()["0.velocity"].tolist() == GRID
