"""Optimizers and schedules that are built alike here and in Paddle. `lib` is either package."""

import numpy as np

STEPS = 8  # Before the checkpoint, and again after it. RAdam changes its rule at the sixth.
EPOCHS = 14


def make(kind, *args, **options):
    return lambda lib, ps: getattr(lib.optimizer, kind)(*args, parameters=ps, **options)


def grouped(kind, group, **options):
    def build(lib, ps):
        groups = [{"params": ps[:1]}, {"params": ps[1:], **group}]
        return getattr(lib.optimizer, kind)(0.02, parameters=groups, **options)

    return build


def penalised(kind, **options):
    def build(lib, ps):
        ps[0].regularizer = lib.regularizer.L1Decay(0.3)
        ps[1].regularizer = lib.regularizer.L2Decay(0.2)
        return getattr(lib.optimizer, kind)(0.02, parameters=ps, weight_decay=0.1, **options)

    return build


OPTIMIZERS = {
    "sgd_l1": lambda lib, ps: lib.optimizer.SGD(0.02, ps, lib.regularizer.L1Decay(0.2)),
    "sgd_group_clip": lambda lib, ps: grouped(
        "SGD", {"grad_clip": lib.nn.ClipGradByGlobalNorm(0.5)}
    )(lib, ps),
    "momentum_own_penalties": penalised("Momentum"),
    "momentum_groups": grouped("Momentum", {"momentum": 0.5, "use_nesterov": True}),
    "adam_amsgrad": make("Adam", 0.1, 0.8, 0.5, weight_decay=0.1, amsgrad=True),
    "adam_groups": grouped("Adam", {"beta1": 0.5, "beta2": 0.9, "learning_rate": 2.0}),
    "adamw_amsgrad": make("AdamW", 0.1, 0.8, 0.5, weight_decay=0.1, amsgrad=True),
    "adamw_own_penalties": penalised("AdamW"),
    "adagrad": make("Adagrad", 0.1, 0.01, weight_decay=0.1, initial_accumulator_value=0.5),
    "adadelta": make("Adadelta", 0.5, 0.01, 0.8, weight_decay=0.1),
    "adamax": make("Adamax", 0.05, 0.8, 0.9, 0.01, weight_decay=0.1),
    "asgd": make("ASGD", 0.02, 3, weight_decay=0.1),
    "lamb": make("Lamb", 0.05, 0.1, exclude_from_weight_decay_fn=lambda p: p.ndim == 1),
    "lamb_always_adapt": make("Lamb", 0.05, 0.0, 0.8, 0.9, 0.01, always_adapt=True),
    "nadam": make("NAdam", 0.05, 0.8, 0.9, 0.01, 0.5, weight_decay=0.1),
    "radam": make("RAdam", 0.02, 0.8, 0.9, 0.01, weight_decay=0.1),
    "rmsprop": make("RMSProp", 0.02, 0.8, 0.01, weight_decay=0.1),
    "rmsprop_centered": make("RMSProp", 0.02, 0.8, 0.01, 0.5, True),
    "rprop": make("Rprop", 0.05, (0.01, 0.1), etas=(0.4, 1.3)),
    "lbfgs": make("LBFGS", 0.1, 2, history_size=3),
    "lbfgs_wolfe": make("LBFGS", 1.0, 2, 20, history_size=2, line_search_fn="strong_wolfe"),
    "lbfgs_wolfe_short": make("LBFGS", 0.001, 1, line_search_fn="strong_wolfe"),
    "lbfgs_wolfe_long": make("LBFGS", 30.0, 1, line_search_fn="strong_wolfe"),
}


def new_model(lib):
    """Three parameters."""
    model = lib.nn.Sequential(lib.nn.Linear(2, 3), lib.nn.Linear(3, 1, bias_attr=False))
    generator = np.random.default_rng(0)
    for parameter in model.parameters():
        parameter.set_value(generator.normal(size=parameter.shape).astype("float32"))
    return model.to(dtype="float64")


def train(lib, model, optimizer, steps=STEPS):
    generator = np.random.default_rng(1)
    x, y = (lib.to_tensor(generator.normal(size=[24, width])) for width in (2, 1))

    def closure():
        optimizer.clear_grad()
        loss = (model[1](model[0](x).tanh()) - y).square().mean()
        loss.backward()
        return loss

    for _ in range(steps):
        if isinstance(optimizer, lib.optimizer.LBFGS):
            optimizer.step(closure)
        else:
            closure()
            optimizer.step()
    return np.concatenate([parameter.numpy().ravel() for parameter in model.parameters()])


SCHEDULES = {
    "noam": lambda lr: lr.NoamDecay(16, 4, 2.0),
    "piecewise": lambda lr: lr.PiecewiseDecay([2, 5], [3, 0.5, 0.1]),
    "natural_exp": lambda lr: lr.NaturalExpDecay(0.5, 0.2, last_epoch=3),
    "inverse_time": lambda lr: lr.InverseTimeDecay(0.5, 0.2),
    "polynomial": lambda lr: lr.PolynomialDecay(0.5, 6, 0.1, 2.0),
    "polynomial_cycle": lambda lr: lr.PolynomialDecay(0.5, 4, cycle=True),
    "linear": lambda lr: lr.LinearLR(0.5, 6, 0.2, 0.8),
    "multiplicative": lambda lr: lr.MultiplicativeDecay(0.5, lambda epoch: 1 - 0.5 / epoch),
    "warmup": lambda lr: lr.LinearWarmup(lr.LinearLR(0.5, 6), 3, 0.0, 0.5),
    "one_cycle": lambda lr: lr.OneCycleLR(0.5, EPOCHS),
    "three_phases": lambda lr: lr.OneCycleLR(0.5, EPOCHS, 5, 0.01, 0.25, "linear", True),
    "cyclic": lambda lr: lr.CyclicLR(0.1, 0.5, 3),
    "cyclic_halving": lambda lr: lr.CyclicLR(0.1, 0.5, 2, 3, "triangular2"),
    "cyclic_fading": lambda lr: lr.CyclicLR(0.1, 0.5, 2, mode="exp_range", exp_gamma=0.9),
    "cyclic_by_cycle": lambda lr: lr.CyclicLR(0.1, 0.5, 2, scale_fn=lambda cycle: 1 / cycle),
    "cyclic_by_step": lambda lr: lr.CyclicLR(
        0.1, 0.5, 2, scale_fn=lambda step: step / 9, scale_mode="iterations"
    ),
    "restarts": lambda lr: lr.CosineAnnealingWarmRestarts(0.5, 4, eta_min=0.1),
    "longer_restarts": lambda lr: lr.CosineAnnealingWarmRestarts(0.5, 2, 2),
    "plateau": lambda lr: lr.ReduceOnPlateau(1.0, "min", 0.5, 1, 0.1, cooldown=2, min_lr=0.2),
    "plateau_max": lambda lr: lr.ReduceOnPlateau(1.0, "max", 0.5, 0, 0.3, "abs", epsilon=0.05),
}
METRICS = [4.0, 3.9, 3.0, 2.9, 2.8, 5.0, 1.0, 5.2, 2.9, 5.6, 2.0, 2.0, 2.0, 2.0]


def advance(schedule, epoch):
    """Returns the rate of the epoch that it ends."""
    rate = schedule()
    schedule.step(*([METRICS[epoch]] if type(schedule).__name__ == "ReduceOnPlateau" else []))
    return rate
