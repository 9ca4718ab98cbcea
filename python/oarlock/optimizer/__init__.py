"""Optimizers. Each updates all its parameters with one fused op."""

from oarlock.optimizer import lr
from oarlock.optimizer._algorithms import SGD, Adam, AdamW, Momentum
from oarlock.optimizer._optimizer import Optimizer, ParameterGroup

__all__ = ["SGD", "Adam", "AdamW", "Momentum", "Optimizer", "ParameterGroup", "lr"]
