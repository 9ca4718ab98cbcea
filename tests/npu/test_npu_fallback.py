"""When a call leaves the device, and what the user is told."""

import numpy as np
import pytest

import oarlock
from oarlock import npu

REFUSED = 161002


def test_a_call_falls_back_with_one_warning_or_fails():
    x = oarlock.to_tensor([0.5], place="npu:0")
    with pytest.raises(NotImplementedError, match=r"no npu kernel 'cumprod' exists.*switched off"):
        x.cumprod(0)
    npu.set_cpu_fallback("warn")
    npu.reset_cpu_fallback_counts()
    with pytest.warns(RuntimeWarning, match="falls back") as warnings:
        results = [x.cumprod(0), x.cumprod(0), oarlock.exp(x.astype("float64"))]
    assert len(warnings) == 2
    assert "'exp' takes these arguments (it takes no float64)" in str(warnings[1].message)
    assert npu.cpu_fallback_counts() == {"cumprod": 2, "exp": 1}
    assert [r.place for r in results] == ["npu:0"] * 3
    assert [r.item() for r in results] == pytest.approx([0.5, 0.5, np.exp(0.5)])


def test_too_many_axes_are_the_reason():
    with pytest.raises(NotImplementedError, match="at most 8 axes, not 9"):
        oarlock.ones([1] * 9).to("npu:0").exp()


def test_a_refusal_falls_back_without_harming_an_in_place_target(simulator):
    x = oarlock.ones([2]).to("npu:0")
    npu.set_cpu_fallback("warn")
    npu.reset_cpu_fallback_counts()
    simulator.fail("aclnnAddsGetWorkspaceSize", code=REFUSED)
    with pytest.warns(RuntimeWarning, match=r"'scale' takes these arguments \(aclnnAdds refused"):
        assert x.scale_(3.0, 1.0).tolist() == [4, 4]


def test_a_refusal_in_the_middle_of_an_update_is_an_error(simulator):
    params = [oarlock.ones([2]).to("npu:0") for _ in range(2)]
    grads = [param.clone() for param in params]
    npu.set_cpu_fallback("warn")
    simulator.fail("aclnnAddGetWorkspaceSize", nth=2, code=REFUSED)
    with pytest.raises(RuntimeError, match="only some tensors were updated"):
        oarlock._ops.sgd_(params, grads, 0.5)
    assert [param.tolist() for param in params] == [[0.5, 0.5], [1, 1]]


@pytest.mark.usefixtures("simulator")
def test_a_missing_operator_is_named_or_done_without(run_script):
    output = run_script(
        """
        from tests.npu.models import Llama, Trainer
        npu.set_cpu_fallback("error")
        pair = Trainer(Llama, "cpu"), Trainer(Llama, "npu")
        print(max(abs(pair[0].step().item() - pair[1].step().item()) for _ in range(3)) < 1e-4)
        try:
            oarlock.ones([2]).to("npu").erf()
        except NotImplementedError as error:
            print("this CANN has no aclnnErf" in str(error))
        """,
        OARLOCK_NPU_SIMULATOR_HIDE="aclnnErf,aclnnApplyAdamWV2,aclnnRmsNormGrad,"
        "aclnnFlashAttentionScoreGrad,optional",
    )
    assert output.split() == ["True", "True"]


@pytest.mark.usefixtures("simulator")
@pytest.mark.parametrize("chip", ["910", "310P"])
def test_an_older_chip_rounds_float32_only_if_allowed(chip, run_script):
    output = run_script(
        """
        import warnings
        warnings.showwarning = lambda message, *_: print(message)
        x = oarlock.to_tensor([[1 + 2.0**-12]], place="npu")
        print((x @ x).item() > 1)
        npu.set_float32_precision("reduced")
        print((x @ x).item() > 1)
        print(oarlock.ones([], "bfloat16").to("npu").exp().item())
        """,
        OARLOCK_NPU_SIMULATOR_CHIP=chip,
    )
    advice, full, reduced, no_bfloat16, value = output.splitlines()
    assert 'set_float32_precision("reduced")' in advice
    assert "has no bfloat16" in no_bfloat16
    assert (full, reduced, value) == ("True", "False", "2.71875")


def test_the_precision_is_checked():
    with pytest.raises(ValueError, match="'full' or 'reduced'"):
        npu.set_float32_precision("half")
    assert npu.get_float32_precision() == "full"
