"""Optimizers, and in `lr` the schedules of their learning rates."""

import importlib
from typing import TYPE_CHECKING

from oarlock.optimizer import lr
from oarlock.optimizer._algorithms import SGD, Adam, AdamW, Momentum
from oarlock.optimizer._entries import ParameterGroup
from oarlock.optimizer._optimizer import Optimizer

__all__ = [
    "ASGD",
    "LBFGS",
    "SGD",
    "Adadelta",
    "Adagrad",
    "Adam",
    "AdamW",
    "Adamax",
    "Lamb",
    "Momentum",
    "NAdam",
    "Optimizer",
    "ParameterGroup",
    "RAdam",
    "RMSProp",
    "Rprop",
    "lr",
]

if TYPE_CHECKING:
    from oarlock.optimizer._adam_variants import Adamax, Lamb, NAdam, RAdam
    from oarlock.optimizer._adaptive import ASGD, Adadelta, Adagrad, RMSProp, Rprop
    from oarlock.optimizer._lbfgs import LBFGS
else:

    def __getattr__(name):
        """The less common optimizers load at first use."""
        if name in __all__:
            for module in ("_adam_variants", "_adaptive", "_lbfgs"):
                if found := getattr(importlib.import_module(f"{__name__}.{module}"), name, None):
                    return globals().setdefault(name, found)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__():
        return sorted({*globals(), *__all__})
