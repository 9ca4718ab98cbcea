"""The simulator refuses what CANN documents as refused, and has CANN's surprises.

The kernels' tests show that its ordinary results are right, by comparing them with the CPU's.
"""

import ctypes
import functools

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from tests.npu.raw_aclnn import BFLOAT16, Machine, RefusedError

pytestmark = pytest.mark.usefixtures("simulator")

ONE = np.float64(1)
CAUSAL = np.triu(np.ones((2048, 2048), bool), 1)


@pytest.fixture(scope="module")
def chip(tmp_path_factory):
    return functools.cache(lambda name: Machine(name, tmp_path_factory.mktemp("simulator")))


def maker(dtype):
    return lambda *shape: np.zeros(shape, dtype)


f32, f16, bf16 = map(maker, [np.float32, np.float16, BFLOAT16])
i8, u8, i32, i64, flags = map(maker, [np.int8, np.uint8, np.int32, np.int64, bool])


def product(make, mode):
    return ["Mm", make(2, 3), make(3, 4), make(2, 4), mode]


def convolution(padding=0, bias=f32, mode=0):
    size = 1 + 2 * padding
    window = [(1,), (padding,), (1,), False, (0,), 1]
    return ["Convolution", f32(1, 1, 1), f32(1, 1, 1), bias(1), *window, f32(1, 1, size), mode]


def convolution_gradient(output_padding):
    x = f32(1, 1, 1)
    window = [(1,), (0,), (1,), False, output_padding, 1]
    return ["ConvolutionBackward", x, x, x, (1,), *window, (True, False, False), 0, x, None, None]


def max_pool(dilation=1, padding=0):
    size = 4 - dilation + 2 * padding
    window = [(2,), (1,), (padding,), (dilation,), False]
    return ["MaxPool2dWithIndices", f16(1, 4, 4), *window, f16(1, size, size), i32(1, size, size)]


def max_pool_gradient(make, places):
    x = make(1, 1, 1)
    return ["MaxPool2dWithIndicesBackward", x, x, places(1, 1, 1), (1,), (), (0,), (1,), False, x]


def avg_pool(make, mode):
    return ["AvgPool2d", make(1, 2, 2), (2,), (2,), (0,), False, True, 0, mode, make(1, 1, 1)]


def batch_norm_gradient(channel):
    x, saved = f16(2, 3), [channel(3), channel(3)]
    wanted = [(True, False, False), x, None, None]
    return ["BatchNormBackward", x, x, channel(3), None, None, *saved, True, 1e-5, *wanted]


def rms_norm(rstd=f32):
    return ["RmsNorm", f16(2, 3), f16(3), 1e-5, f16(2, 3), rstd(2, 1)]


def cross_entropy_gradient(target=i64, smoothing=0.0):
    options = [None, None, None, "sum", -100, smoothing, 0.0]
    return ["CrossEntropyLossGrad", f32(1), f32(2, 3), target(2), *options, f32(2, 3)]


def adamw(parameter, moment=f32, step=0):
    settings = map(ctypes.c_float, [0.5, 0.5, 0.5, 0, 0])
    moments = [moment(*parameter.shape), moment(*parameter.shape), None]
    grad = np.ones_like(parameter)
    return ["ApplyAdamWV2", parameter, *moments, grad, np.array([step]), *settings, False, False]


def attention(value=None, mask=None, mode=0, size=1, bias=None, precise=0):
    x = f32(1, 1, 2, size)
    value = x if value is None else np.array(value, np.float32).reshape(x.shape)
    settings = [None, 0.5, 1.0, 9, 9, 1, "BNSD", precise, mode]
    outputs = [f32(1, 1, 2, 8), f32(1, 1, 2, 8), f32(0), x.copy()]
    return ["FlashAttentionScore", x, x, value, bias, None, None, mask, *settings, *outputs]


def dropout(x, mask_bytes=16, p=0.5, offset=0):
    return ["Dropout", x, p, True, 1, offset, np.zeros_like(x), u8(mask_bytes)]


# For each rule of the 910B, a call that keeps it and one that breaks it.
RULES = {
    "floats are not cast to integers": lambda bad: ["Exp", f32(2), (i32 if bad else f16)(2)],
    "an integer takes an integer alpha": lambda bad: [
        "Adds", i32(2), np.int64(1), ONE if bad else np.int64(1), i32(2)],
    "no negative power of an integer": lambda bad: [
        "PowTensorScalar", i32(2), np.int64(-1 if bad else 2), i32(2)],
    "a condition is bool": lambda bad: ["SWhere", (i32 if bad else u8)(2), f32(), f32(), f32(2)],
    "no masked fill of uint8": lambda bad: [
        "InplaceMaskedFillScalar", (u8 if bad else i8)(2), flags(1), ONE],
    "no erf of int32": lambda bad: ["Erf", (i32 if bad else i64)(2), f32(2)],
    "no sign of rank 0": lambda bad: ["Sign", *[f32() if bad else f32(1)] * 2],
    **{f"{name} keeps the type": lambda bad, name=name: [name, f16(2), (f32 if bad else f16)(2)]
       for name in ["Floor", "Ceil", "Trunc", "Round", "Log10"]},
    "no expm1 of int32": lambda bad: ["Expm1", (i32 if bad else i64)(2), f32(2)],
    "clamp needs a bound": lambda bad: ["Clamp", f32(2), None, None if bad else ONE, f32(2)],
    "no argmax of bool": lambda bad: ["ArgMax", (flags if bad else u8)(2), 0, False, i32()],
    "no repeated axis": lambda bad: ["Amax", f32(2), (0, -1) if bad else (0,), False, f32()],
    "no sort of one bfloat16": lambda bad: [
        "Sort", bf16(1, 2), True, 0 if bad else 1, False, bf16(1, 2), i64(1, 2)],
    "topk is sorted": lambda bad: ["Topk", f32(2), 1, 0, True, not bad, f32(1), i64(1)],
    "a range is not empty": lambda bad: ["Arange", ONE, ONE if bad else 2 * ONE, ONE, f32(1 - bad)],
    "a pad has pairs": lambda bad: ["ConstantPadNd", f32(1), (1,) * (2 + bad), ONE, f32(3)],
    "a mask has whole blocks": lambda bad: dropout(f32(129), 17 if bad else 32),
    "dropout's scale": lambda bad: ["DropoutBackward", f32(1), u8(16), 0.5 if bad else 0.0, f32(1)],
    "slices take a flat index": lambda bad: [
        "IndexSelect", f32(2), 0, i64(1, 1) if bad else i64(1), f32(1)],
    "values have the target's type": lambda bad: [
        "IndexPutImpl", f32(2), [i64(1)], (f16 if bad else f32)(), False, False],
    "padding up to 255": lambda bad: convolution(padding=255 + bad),
    "a bias has the input's type": lambda bad: convolution(bias=f16 if bad else f32),
    "outputPadding is given": lambda bad: convolution_gradient(None if bad else (0,)),
    "pools have no dilation": lambda bad: max_pool(dilation=1 + bad),
    "pools pad half the kernel": lambda bad: max_pool(padding=1 + bad),
    "the pool's gradient is float32": lambda bad: max_pool_gradient(f16 if bad else f32, i32),
    "the pool's places are int32": lambda bad: max_pool_gradient(f32, i64 if bad else i32),
    "averages keep float32": lambda bad: avg_pool(f32 if bad else f16, 1),
    "channels have the gradient's type": lambda bad: batch_norm_gradient(f32 if bad else f16),
    "rstd is float32": lambda bad: rms_norm(f16 if bad else f32),
    "the loss needs weights": lambda bad: [
        "NLLLoss", f32(2, 3), i64(2), None if bad else f32(3), 2, -100, f32(), f32(1)],
    "the gradient's labels are int64": lambda bad: cross_entropy_gradient(i32 if bad else i64),
    "the gradient has no smoothing": lambda bad: cross_entropy_gradient(smoothing=0.1 * bad),
    "moments have the parameter's type": lambda bad: adamw(f16(2), f32 if bad else f16),
    "heads up to 768": lambda bad: attention(size=768 + bad),
    "the causal mask is fixed": lambda bad: attention(mask=flags(2, 2) if bad else CAUSAL, mode=2),
}  # fmt: skip


@pytest.mark.parametrize("rule", RULES)
def test_a_rule_is_enforced_before_anything_is_queued(chip, rule):
    chip("910B").run(*RULES[rule](False))
    with pytest.raises(RefusedError, match=r"^16100[12] simulator: aclnn\w+GetWorkspaceSize"):
        chip("910B").run(*RULES[rule](True))


@pytest.mark.parametrize(
    ("call", "chips"),
    [
        (["Neg", bf16(2), bf16(2)], "910B 950"),
        (product(f32, 0), "910B 950"),
        (product(f32, 3), "910B 950"),
        (product(f32, 1), "910B 950 910 310P"),
        (product(f16, 0), "910B 950 910 310P"),
        (convolution(), "910B 950"),
        (["MaxDim", i32(2), 0, False, i32(), i64()], "950"),
        (max_pool(), "910B 950"),
        (batch_norm_gradient(f32), "950"),
        (rms_norm(), "910B 950 310P"),
        (dropout(f32(2)), "910B 910"),
        (adamw(f32(2)), "910B 950"),
        (attention(), "910B"),
    ],
)
def test_each_chip_takes_only_its_own(chip, call, chips):
    for name in ["910B", "950", "910", "310P"]:
        if name in chips.split():
            chip(name).run(*call)
        else:
            with pytest.raises(RefusedError, match=r"^161002"):
                chip(name).run(*call)


def result(machine, *call):
    machine.run(*call)
    return call[-1].tolist()


def test_convolutions_need_a_format(chip, monkeypatch):
    monkeypatch.setattr(chip("910B"), "formats", {})
    with pytest.raises(RefusedError, match="NCL"):
        chip("910B").run(*convolution())


def test_older_chips_saturate(chip):
    x, y = np.array([1, 0], np.float16), f16(2)
    assert result(chip("910"), "Div", x, y, f16(2)) == [65504, 0]
    assert_array_equal(result(chip("910B"), "Div", x, y, f16(2)), [np.inf, np.nan])


def test_a_scalar_is_rounded_to_float16(chip):
    x, scale = np.array([0.25], np.float16), np.float64(65536)
    assert result(chip("910B"), "Muls", x, scale, f16(1)) == [np.inf]
    assert result(chip("950"), "Muls", x, scale, f16(1)) == [16384]


def test_allowing_less_precision_loses_it(chip):
    x, one = np.array([[2**20 + 1]], np.float32), f32(1, 1) + 1
    for name, mode, expected in [("910B", 0, 2**20 + 1), ("910B", 1, 2**20), ("910", 1, 65504)]:
        out = f32(1, 1)
        chip(name).run("Mm", x, one, out, mode)
        assert out.item() == expected


def test_integers_are_exact_and_wrap(chip):
    big = np.array([2**62 + 1])
    assert result(chip("910B"), "Adds", big, np.int64(2), np.int64(1), i64(1)) == [2**62 + 3]
    assert result(chip("910B"), "Muls", i8(1) + 100, np.int64(2), i8(1)) == [-56]


def test_an_int32_remainder_is_exact_only_as_far_as_float32_is(chip):
    x, y = np.array([2**24 - 1, 2**24 + 1]), np.array([10])
    assert result(chip("910B"), "RemainderTensorTensor", x, y, i32(2)) == [5, 7]
    narrow = x.astype(np.int32), y.astype(np.int32)
    assert result(chip("910B"), "RemainderTensorTensor", *narrow, i32(2)) == [5, 6]


def test_rounding_drops_the_sign_of_zero(chip):
    x = np.array([-0.5, -0.0, -0.75], np.float32)
    assert np.signbit(result(chip("910B"), "Round", x, f32(3))).tolist() == [False, False, True]


def test_a_tangent_is_accurate_only_in_its_range(chip):
    x = np.array([65504, 65505], np.float32)
    assert_allclose(result(chip("910B"), "Tan", x, f32(2)), [np.tan(65504.0), 0], rtol=1e-6)


def test_a_bad_index_reaches_other_memory_and_is_counted(chip):
    machine = chip("910B")
    before = machine.count("rejections")
    (beyond,) = result(machine, "IndexSelect", f32(2), 0, np.array([3]), f32(1))
    assert np.isnan(beyond)  # Fresh memory, past the tensor's end.
    assert machine.count("rejections") == before + 1
    x = np.array([1, 2], np.float32)
    assert result(machine, "Gather", x, 0, np.array([-1]), f32(1)) == [2]
    assert machine.count("rejections") == before + 1
    with pytest.raises(RefusedError, match=r"^507035"):
        machine.run("ScatterAdd", x, 0, np.array([2**40]), x, f32(2))


@pytest.mark.parametrize(("name", "saved"), [("910B", 4), ("950", 0.5)])
def test_batch_norm_weighs_the_new_batch_by_momentum_and_saves_by_chip(chip, name, saved):
    x, mean, variance = np.array([[1], [5]], np.float32), f32(1), f32(1)
    settings = [None, None, mean, variance, True, 0.25, 0.0]
    assert result(chip(name), "BatchNorm", x, *settings, f32(2, 1), f32(1), f32(1)) == [saved]
    assert (mean.item(), variance.item()) == (0.75, 2)


def test_dropout_repeats_at_an_offset_and_writes_no_mask_for_nothing(chip):
    x = f32(128) + 1
    first, again, later = (result(chip("910B"), *dropout(x, offset=n)) for n in [0, 0, 4])
    assert first == again != later
    assert 40 < np.unpackbits(np.array(first, np.uint8)).sum() < 88
    assert result(chip("910B"), *dropout(x, p=0.0)) == [0] * 16


def test_adamw_counts_steps_from_zero(chip):
    parameter = f32(1)
    chip("910B").run(*adamw(parameter, step=0))
    assert parameter.item() == -0.5


def test_attention_is_causal_only_with_a_mask_and_scales_its_bias(chip):
    def attended(**settings):
        return np.ravel(result(chip("910B"), *attention([2, 6], **settings)))

    assert_allclose(attended(mode=2), [4, 4])
    assert_allclose(attended(mode=2, mask=CAUSAL), [2, 4])
    assert_allclose(attended(mask=~flags(2, 2)), [4, 4])
    assert_allclose(attended(mask=~flags(2, 2), precise=2), [0, 0])
    bias = f32(1, 1, 2, 2) + np.log([1, 9], dtype=np.float32)
    assert_allclose(attended(bias=bias), [5, 5], rtol=1e-6)


def test_a_list_takes_its_members_with_it(chip):
    machine = chip("950")
    before = machine.count("descriptors")
    machine.call("aclDestroyTensorList", machine.lower([f32(1), f32(1)]))
    assert machine.count("descriptors") == before


def test_waits_and_copies_are_counted(chip):
    machine = chip("910B")
    kinds = ["host_waits", "copies_to_device", "copies_to_host"]
    before = np.array([machine.count(kind) for kind in kinds])
    machine.run("Neg", f32(1), f32(1))
    assert ([machine.count(kind) for kind in kinds] - before).tolist() == [1, 2, 2]
