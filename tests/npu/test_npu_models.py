"""Whole models train and decode on the device, with falling back switched off."""

import subprocess
from pathlib import Path

import pytest

import oarlock
from oarlock import jit, npu
from tests.npu.models import Decoder, Encoder, Llama, MobileNet, ResNet, Trainer

MODELS = [ResNet, MobileNet, Encoder, Llama]
PROMPT = [[3, 1, 4]]
SPEC = [jit.InputSpec([1, None], "int64", "tokens"), jit.InputSpec([], "int64", "count")]


def losses(trainer, steps=4):
    return [trainer.step().item() for _ in range(steps)]


@pytest.mark.parametrize(
    ("half", "tolerance"), [(None, 1e-4), ("float16", 0.01), ("bfloat16", 0.05)]
)
@pytest.mark.parametrize("kind", MODELS)
def test_training_matches_the_cpu(kind, half, tolerance):
    expected = losses(Trainer(kind, "cpu", half))
    assert expected[-1] < 0.9 * expected[0]
    assert losses(Trainer(kind, "npu:0", half)) == pytest.approx(expected, rel=tolerance)


@pytest.mark.parametrize("half", [None, "bfloat16"])
@pytest.mark.parametrize("kind", MODELS)
def test_a_step_neither_waits_nor_copies(kind, half, simulator):
    trainer = Trainer(kind, "npu:0", half, **({"dropout": 0.1} if kind is Encoder else {}))
    trainer.labels = trainer.labels + 0  # So that the host does not know them.
    before = simulator.calls("aclrtMemcpy"), simulator.calls("aclrtSynchronizeStream")
    npu.set_sync_debug_mode("error")
    try:
        loss = trainer.step()
    finally:
        npu.set_sync_debug_mode("off")
    assert (simulator.calls("aclrtMemcpy"), simulator.calls("aclrtSynchronizeStream")) == before
    assert loss.item() > 0


def test_loss_scaling_skips_the_steps_that_overflow():
    def train(place):
        trainer = Trainer(Llama, place, "float16")
        scaler = oarlock.amp.GradScaler(
            init_loss_scaling=2.0**22, decr_every_n_nan_or_inf=1, decr_ratio=2.0**-6
        )
        seen = []
        for _ in range(5):
            loss = trainer.loss()
            scaler.scale(loss).backward()
            scaler.step(trainer.optimizer)
            scaler.update()
            trainer.optimizer.clear_grad()
            seen.append(loss.item())
        return seen

    found = train("npu:0")
    assert found[0] == found[1] > found[-1]
    assert found == pytest.approx(train("cpu"), rel=0.01)


@pytest.fixture(scope="module")
def decoded():
    """A Llama that has learnt enough to vary its words, and what it decodes on the CPU."""
    trainer = Trainer(Llama, "cpu")
    losses(trainer, 10)
    decoder = Decoder(trainer.model).eval()
    tokens = decoder(oarlock.to_tensor(PROMPT), 6).tolist()
    assert len(set(tokens[0][3:])) > 2
    return decoder, tokens


@pytest.mark.parametrize("converted", [False, True])
def test_the_llama_decodes(decoded, converted):
    reference, expected = decoded
    decoder = Decoder(Llama()).eval()
    decoder.set_state_dict(reference.state_dict())
    with oarlock.device_guard("npu:0"):
        decoder.to("npu:0")
        decode = jit.to_static(decoder.forward, SPEC) if converted else decoder
        tokens = decode(oarlock.to_tensor(PROMPT), oarlock.to_tensor(6))
    assert (tokens.place, tokens.tolist()) == ("npu:0", expected)


def test_the_llama_decodes_in_oarlock_run(decoded, tmp_path):
    decoder, expected = decoded
    program, inputs, outputs = (
        tmp_path / name for name in ("llama", "in.safetensors", "out.safetensors")
    )
    jit.save(decoder, str(program), SPEC)
    oarlock.save({"tokens": oarlock.to_tensor(PROMPT), "count": oarlock.to_tensor(6)}, inputs)
    runner = Path(oarlock.__file__).parent / "bin" / "oarlock-run"
    command = [runner, program, "--device", "npu"]
    command += ["--input", inputs, "--output", outputs]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    assert (result.returncode, result.stderr) == (0, "")  # A fallback would warn.
    assert oarlock.load(outputs)["output"].tolist() == expected


@pytest.mark.usefixtures("simulator")
@pytest.mark.parametrize("chip", ["910", "310P", "950"])
def test_other_chips_train_without_a_refusal(chip, run_script):
    output = run_script(
        """
        from tests.npu.models import Llama, MobileNet, Trainer
        from tests.npu.simulator import Simulator
        npu.set_cpu_fallback("error")
        npu.set_float32_precision("reduced")
        for kind in (MobileNet, Llama):
            pair = Trainer(kind, "cpu"), Trainer(kind, "npu")
            print(max(abs(pair[0].step().item() - pair[1].step().item()) for _ in range(3)) < 0.02)
        print(Simulator().count("rejections"))
        """,
        OARLOCK_NPU_SIMULATOR_CHIP=chip,
    )
    assert output.split() == ["True", "True", "0"]
