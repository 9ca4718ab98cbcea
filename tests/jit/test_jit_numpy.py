"""`.numpy()`, and NumPy's functions of sizes and items, give NumPy's values and types."""

import math
import subprocess
from pathlib import Path

import numpy as np
import pytest
from agreement import agree, const, ints, refused

import oarlock as ol
from oarlock import jit, nn
from oarlock.jit._tracing.language.numpy_values import _FORMULAS, _OPS

RUNNER = Path(ol.__file__).parent / "bin" / "oarlock-run"
ANY_LENGTH = [jit.InputSpec([None], "float64")]
VECTORS = [(const([1, -2, 3]),), (const([-4, 2.5]),), (const([0.5, 2, 2, 7]),)]


def same(got, expected):
    assert type(got) is type(expected)
    assert (got.dtype, got.shape) == (expected.dtype, expected.shape)
    np.testing.assert_allclose(got, expected, rtol=2e-6 if got.dtype != "float16" else 2e-3)


@pytest.mark.parametrize("ufunc", [*_OPS, *_FORMULAS], ids=lambda ufunc: ufunc.__name__)
@pytest.mark.parametrize("dtype", ["bool", "int32", "float32"])
def test_ufuncs(ufunc, dtype):
    def f(a, b):
        return ufunc(*(a.numpy(), b.numpy())[: ufunc.nin])

    args = ol.to_tensor([-3, 0, 1, 7]).astype(dtype), ol.to_tensor([2, 1, 1, 3]).astype(dtype)
    try:
        with np.errstate(all="ignore"):
            expected = f(*args)
    except TypeError:
        with pytest.raises(TypeError):
            jit.to_static(f)(*args)
    else:
        same(jit.to_static(f)(*args), expected)


@pytest.mark.parametrize(
    "use",
    [
        lambda a: a.sum(),
        lambda a: a.mean(0),
        lambda a: np.max(a, axis=1, keepdims=True),
        lambda a: a.argmax(),
        lambda a: np.prod(a),
        lambda a: (a > 1).sum() + (a > 1).max(),
        lambda a: a[1, -1] * 0.1,
        lambda a: a[:, ::-1][0],
        lambda a: a[a > 1],
        lambda a: a[0, 0, ...],
        lambda a: a.T.flatten(),
        lambda a: a.reshape(-1, 1).squeeze(),
        lambda a: np.round(a / 2),
        lambda a: np.round(a / 3, 2),
        lambda a: np.clip(a, 0, 2.5),
        lambda a: np.where(a > 1, a, 0),
        lambda a: a.astype("int64") + np.arange(2),
        lambda a: np.array([a[0, 0], 2]),
        lambda a: np.float32(a[0, 1].item()) / 0,
        lambda a: np.arange(9.0)[int(a[0, 0])],
        lambda a: a < 2**40,
        lambda a: a[0, 0].squeeze()[()],
        lambda a: np.sign(a * 0.0 / (a - 5)),
        lambda a: 1.0 / (a * -1.0 % 1),
        lambda a: a // (a - 5) + a % (a - 5),
        lambda a: np.isclose(a, 5.1, atol=0.2) | np.allclose(a, a[0]),
        lambda a: np.array(np.shape(a)),
    ],
)
@pytest.mark.parametrize("dtype", ["int32", "float32"])
def test_what_arrays_do(use, dtype):
    f = jit.to_static(lambda x: use(x.numpy()))
    for values in ([[1, 5], [-3, 2]], [[4, -1], [7, 7]]):
        x = ol.to_tensor(values, dtype)
        with np.errstate(all="ignore"):
            same(f(x), use(x.numpy()))
    assert f.trace_count == 1


def as_condition(x):
    if x.mean().numpy() > 0 and not np.any(x.numpy() == 7):
        return x + 1
    return x - 1 if x.numpy()[0] else x


def as_index(x):
    best = x.argmax().numpy()
    return x[best] + x[: best + 1].sum() + [1.0, 2.0, 3.0, 4.0][best] + x[x.numpy() > 0].sum()


def as_bound(x):
    for i in range(x.astype("int64").numpy()[-1]):
        x = x + i
    return x + ol.ones([(x > 0).sum().numpy()], "float64").sum()


def as_loop(x):
    total, kept = 0, []
    for value in x.numpy():
        if value > 0:
            total += value
            kept.append(value)
    return x * total + ol.to_tensor(kept, "float64").sum() + len(x.numpy())


def as_counter(x):
    count = x[:1].numpy()
    while count < 5:
        count += 2
        x = x * 2
    return x + count


def of_sizes(x):
    n = x.shape[0]
    return x / np.sqrt(n) + np.log2(n) * math.log2(n) + int(np.ceil(n / 2)) + np.prod([n, 2])


def of_items(x):
    top = x.max().item()
    return ol.to_tensor([np.exp(-top), math.tanh(top), np.maximum(top, 3), x[0], round(top, 1)])


def cropped(x):
    return nn.functional.pad(x, [0, 3 - x.shape[0]])


EVERYDAY = [as_condition, as_index, as_bound, as_loop, as_counter, of_sizes, of_items, cropped]


def run_everywhere(function, specs, calls, folder):
    """Compare eager calls with those of the loaded program, and with oarlock-run."""
    jit.save(function, folder / "model", specs)
    loaded = jit.load(folder / "model")
    for args in calls:
        expected = function(*args).numpy()
        np.testing.assert_allclose(loaded(*args).numpy(), expected, 1e-5, 1e-6)
        names = [spec.name for spec in loaded.input_spec]
        ol.save(dict(zip(names, args, strict=True)), str(folder / "in"))
        subprocess.run(
            [RUNNER, "model", "--input", "in", "--output", "out"], cwd=folder, check=True
        )
        np.testing.assert_allclose(
            ol.load(str(folder / "out"))["output"].numpy(), expected, 1e-5, 1e-6
        )


@pytest.mark.parametrize("function", EVERYDAY)
def test_everyday_code_converts_and_saves(function, tmp_path):
    agree(function, VECTORS, input_spec=ANY_LENGTH)
    run_everywhere(function, ANY_LENGTH, VECTORS, tmp_path)


@pytest.mark.parametrize("dtype", ["float32", "bool", "int64"])
@pytest.mark.parametrize("kind", ["attention", "layer", "encoder"])
def test_attention_with_a_mask(kind, dtype, tmp_path):
    ol.seed(0)
    layer = nn.TransformerEncoderLayer(4, 2, 8, dropout=0.0)
    layers = {
        "attention": layer.self_attn,
        "layer": layer,
        "encoder": nn.TransformerEncoder(layer, 2),
    }

    def f(x, mask):
        return layers[kind](x, attn_mask=mask) if kind == "attention" else layers[kind](x, mask)

    calls = [(ol.randn([1, n, 4]), ol.tril(ol.ones([n, n])).astype(dtype)) for n in (2, 3)]
    specs = [jit.InputSpec([1, None, 4]), jit.InputSpec([None, None], dtype)]
    agree(f, calls, input_spec=specs)
    run_everywhere(f, specs, calls, tmp_path)


def test_a_trained_mask_gets_its_gradient():
    attention = nn.MultiHeadAttention(4, 2)
    x, mask = ol.randn([1, 3, 4]), ol.randn([3, 3])
    trained = ol.to_tensor(mask, stop_gradient=False)
    agree(lambda x, mask: attention(x, attn_mask=mask), [(x, mask), (x, trained)])


def test_an_array_is_a_copy_that_its_aliases_share():
    def f(x):
        array = x.numpy()
        alias, copy = array, np.array(array)
        x.add_(1)
        array[0] = 9
        array *= 2
        return alias.tolist(), copy.tolist(), x

    agree(f, VECTORS[:1])


def test_arrays_and_scalars_print_as_in_eager(capsys):
    def f(x):
        print(x.numpy(), x.numpy()[0], f"{x.mean().numpy():.2f}", [x.numpy().max()])

    x = ol.to_tensor([0.1, 0.2])
    f(x)
    expected = capsys.readouterr().out
    jit.to_static(f)(x)
    assert capsys.readouterr().out == expected


@pytest.mark.parametrize(
    "use",
    [
        lambda a: bool(a),
        lambda a: range(a),
        lambda a: len(a[0, ...]),
        lambda a: a[5],
        lambda a: a.no_such_thing,
    ],
)
def test_numpys_errors_are_raised(use):
    with pytest.raises((ValueError, TypeError, IndexError, AttributeError)) as expected:
        use(np.array([1, 2]))
    with pytest.raises(expected.type):
        jit.to_static(lambda x: use(x.numpy()))(ints([1, 2]))


def writes_to_a_view(x):
    array = x.numpy()
    array[:1][0] = 5  # here
    return array


@pytest.mark.parametrize(
    "function",
    [
        lambda x: np.sort(x.numpy()),  # here
        lambda x: x.numpy().cumsum(),  # here
        lambda x: x.numpy().sum(dtype="float32"),  # here
        lambda x: np.add.reduce(x.numpy()),  # here
        lambda x: str(x.numpy()),  # here
        writes_to_a_view,
    ],
)
def test_the_rest_of_numpy_is_refused(function):
    with refused("ops|a copy"):
        jit.to_static(function)(const([2, 1]))


def assign_at_a_string(array):
    array[[1, "a"]] = 0


@pytest.mark.parametrize(
    "misuse",
    [
        lambda array: array[[1, "a"]],
        lambda array: array[[None]],
        lambda array: array[2**70],
        lambda array: array[[0, 1], [0, 1, 0]],
        assign_at_a_string,
        lambda array: array.argmax(axis=(0, 1)),
        lambda array: array.sum(axis=[0]),
        lambda array: array.sum(axis=(0, 5)),
        lambda array: np.isclose(array, "a"),
    ],
)
def test_misuse_raises_what_numpy_does(misuse):
    agree(lambda x: misuse(x.numpy()), [(const([[1, 2], [3, 4]]),)], traces=0, raises=True)


def storing_a_quotient(array):
    whole = array.astype("int64")
    whole[0] = array[0] / array[0]
    return whole


@pytest.mark.parametrize(
    "use",
    [
        lambda array: array[2],
        lambda array: array.reshape(2, -1),
        lambda array: array + array[:2],
        lambda array: array[2:].max(),
        lambda array: array.item(),
        lambda array: 2 ** array.astype("int64"),
        storing_a_quotient,
    ],
)
@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_an_error_that_only_a_run_finds_has_numpys_class(use):
    calls = [*VECTORS, (const([0]),)]
    agree(lambda x: use(x.numpy()), calls, raises=True, input_spec=ANY_LENGTH)


def test_a_size_that_turns_out_to_be_0_is_refused():
    f = jit.to_static(lambda x, size: x.numpy().reshape(int(size), -1))
    assert f(const([1, 2]), ints(2)).shape == (2, 1)
    with pytest.raises(jit.ConversionError):
        f(const([1, 2]), ints(0))
