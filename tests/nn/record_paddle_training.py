"""Writes data/paddle/training.pdopt with Paddle 3.3.1. Run by hand, from the repository's root."""

import io

import paddle

from tests.nn import training_cases as cases

recorded = {"optimizers": {}, "schedules": {}, "masters": {}}
for name, build in cases.OPTIMIZERS.items():
    model = cases.new_model(paddle)
    optimizer = build(paddle, model.parameters())
    cases.train(paddle, model, optimizer)
    checkpoint = {"weights": model.state_dict(), "state": optimizer.state_dict()}
    paddle.save(checkpoint, stored := io.BytesIO())
    later = cases.train(paddle, model, optimizer)
    recorded["optimizers"][name] = paddle.load(io.BytesIO(stored.getvalue())) | {"later": later}

for name, build in cases.SCHEDULES.items():
    schedule = build(paddle.optimizer.lr)
    recorded["schedules"][name] = [cases.advance(schedule, epoch) for epoch in range(cases.EPOCHS)]

# Paddle has no half-precision updates on the CPU, so this is the state that precedes the first.
for kind in ("SGD", "Adam"):
    model = cases.new_model(paddle).to(dtype="float16")
    optimizer = getattr(paddle.optimizer, kind)(parameters=model.parameters(), multi_precision=True)
    optimizer.helper = paddle.base.layer_helper.LayerHelper(kind)
    optimizer._create_accumulators(
        paddle.static.default_main_program().global_block(), model.parameters()
    )
    for master in optimizer._master_weights.values():
        master.set_value(master + 1e-5)
    recorded["masters"][kind] = {"weights": model.state_dict(), "state": optimizer.state_dict()}

paddle.save(recorded, "tests/nn/data/paddle/training.pdopt")
