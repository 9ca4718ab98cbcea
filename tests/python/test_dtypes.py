"""The table of dtypes, as Python sees it, and what promotion and casts make of it."""

import itertools
import pickle

import numpy as np
import pytest

import oarlock as ol

NUMPY_DTYPES = [dtype.name for dtype in ol.DType if dtype is not ol.bfloat16]
INTEGERS = ["uint8", "int8", "int16", "int32", "int64"]


@pytest.mark.parametrize("name", NUMPY_DTYPES)
def test_traits_agree_with_numpy(name):
    dtype, reference = ol.DType[name], np.dtype(name)
    assert (dtype.itemsize, dtype.is_floating) == (reference.itemsize, reference.kind == "f")
    if name != "bool":
        limits = np.finfo(name) if dtype.is_floating else np.iinfo(name)
        assert dtype._traits["largest"] == limits.max


def promoted(a, b):
    """NumPy's rule within a kind. A float wins over an integer; the two halves give float32."""
    floats = {name for name in (a, b) if "float" in name}
    if len(floats) == 1:
        return floats.pop()
    return np.promote_types(*(name.replace("bfloat16", "float32") for name in (a, b))).name


def test_every_pair_promotes_to_its_least_upper_bound():
    for a, b in itertools.product(ol.DType, repeat=2):
        combined = ol.where(ol.to_tensor(True), ol.ones([1], a), ol.ones([1], b))
        assert combined.dtype.name == promoted(a.name, b.name), (a, b)


@pytest.mark.parametrize("name", INTEGERS)
def test_an_integer_dtype_holds_its_whole_range_and_no_more(name):
    ends = [int(np.iinfo(name).min), int(np.iinfo(name).max)]
    x = ol.to_tensor(ends, name)
    for same in (x, pickle.loads(pickle.dumps(x)), ol.from_dlpack(np.from_dlpack(x))):
        assert (same.dtype.name, same.tolist()) == (name, ends)
    assert [ol.full([], end, name).item() for end in ends] == ends
    assert str(ends[1]) in repr(x)
    for outside in (ends[0] - 1, ends[1] + 1):
        with pytest.raises(OverflowError):
            ol.full([1], outside, name)


@pytest.mark.parametrize("source", NUMPY_DTYPES)
def test_casts_of_rows_and_of_transposes_agree_with_numpy(source):
    array = np.random.default_rng(0).uniform(0, 127, (37, 131)).astype(source)
    x = ol.to_tensor(array)
    for target in NUMPY_DTYPES:
        np.testing.assert_array_equal(x.astype(target).numpy(), array.astype(target), strict=True)
        np.testing.assert_array_equal(x.T.astype(target).numpy(), array.T.astype(target))


def test_every_float16_survives_float32():
    array = np.arange(1 << 16, dtype="uint16").view("float16")
    wide = ol.to_tensor(array).astype("float32")
    np.testing.assert_array_equal(wide.numpy(), array.astype("float32"))
    np.testing.assert_array_equal(wide.astype("float16").numpy(), array)
