"""Whole training steps: where they run, and what a driver failure in one leaves behind."""

import itertools

import numpy as np
import pytest

import oarlock
from oarlock import nn, npu


class Trainer:
    def __init__(self, place):
        self.place = place
        oarlock.seed(0)
        self.model = nn.Sequential(nn.Linear(4, 8), nn.ReLU(), nn.Linear(8, 3))
        self.model.to(place)
        self.optimizer = oarlock.optimizer.Adam(0.01, parameters=self.model.parameters())
        self.inputs = np.random.default_rng(0).normal(size=(6, 4)).astype(np.float32)

    def step(self, stream=None):
        self.optimizer.clear_grad()
        if stream:
            stream.wait_stream(npu.current_stream(self.place))
        with npu.stream(stream):
            inputs = oarlock.to_tensor(self.inputs, place=self.place)
            labels = oarlock.to_tensor([0, 1, 2, 0, 1, 2], place=self.place)
            loss = nn.functional.cross_entropy(self.model(inputs), labels)
        if stream:
            npu.current_stream(self.place).wait_stream(stream)
        loss.backward()
        self.optimizer.step()
        return loss.item()


@pytest.mark.parametrize("on_side_stream", [False, True])
def test_training_follows_the_cpu_and_stops_allocating(on_side_stream):
    reference, trainer = Trainer("cpu"), Trainer("npu:0")
    stream = npu.Stream() if on_side_stream else None
    losses = [trainer.step(stream) for _ in range(3)]
    warm = npu.memory_stats()["num_device_alloc"]
    losses += [trainer.step(stream) for _ in range(20)]
    assert losses == pytest.approx([reference.step() for _ in losses], rel=1e-4)
    assert npu.memory_stats()["num_device_alloc"] == warm


@pytest.mark.usefixtures("simulator")
def test_training_on_one_device_opens_no_other(run_script):
    output = run_script("""
        from tests.npu.simulator import Simulator
        from tests.npu.test_npu_training import Trainer
        Trainer("npu:1").step(npu.Stream(1))
        npu.empty_cache()
        print([Simulator().contexts_created(device) for device in range(4)])
    """)
    assert output == "[0, 1, 0, 0]\n"


@pytest.mark.usefixtures("simulator")
def test_backward_runs_on_the_forwards_device_and_stream():
    seen = []

    class Spy(oarlock.autograd.PyLayer):
        @staticmethod
        def forward(ctx, x):
            return x * 3

        @staticmethod
        def backward(ctx, grad):
            seen.append(npu.current_stream())
            return grad * 3

    side = npu.Stream(2)
    x = oarlock.to_tensor([1.0, 2.0], place="npu:2", stop_gradient=False)
    with npu.stream(side):
        y = Spy.apply(x).sum()
    y.backward()
    assert (seen, x.grad.tolist()) == ([side], [3.0, 3.0])


@pytest.mark.parametrize("cold_cache", [False, True])
def test_each_driver_call_of_a_step_fails_cleanly_in_turn(simulator, cold_cache):
    trainer, side, outer = Trainer("npu:1"), npu.Stream(1), npu.Stream(3)
    npu.set_device(0)

    def settle():
        trainer.optimizer.clear_grad(set_to_zero=False)
        npu.synchronize(1)
        if cold_cache:
            npu.empty_cache()
        counts = [simulator.count(kind) for kind in ("descriptors", "executors", "streams")]
        return counts, npu.memory_stats(1)["allocation.all.current"]

    failed = set()
    with npu.stream(outer):
        outer.record_event()
        trainer.step(side)
        before = settle()
        for nth in itertools.count(1):
            raised = ""
            simulator.fail("*", nth)
            try:
                trainer.step(side)
                npu.synchronize()
            except npu.DriverError as error:
                raised = error.call
            injected = simulator.failed_function()
            simulator.fail("*", 0)
            assert raised == injected, nth
            assert (npu.current_stream(), npu.current_stream(1)) == (outer, npu.default_stream(1))
            assert settle() == before, (nth, injected)
            if not injected:
                break
            failed.add(injected)
    print(f"{nth - 1} calls of {len(failed)} functions were failed")
    assert failed >= {"aclnnMm", "aclrtMemcpy", "aclrtRecordEvent", "aclrtSetCurrentContext"}
    assert ("aclrtMallocAlign32" in failed) == cold_cache
    assert np.isfinite(trainer.step(side))
