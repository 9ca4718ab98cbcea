"""A weight with a hook, and a way to make that hook run."""

from agreement import const

from oarlock import nn


def hooked(hook):
    weight = nn.Parameter(const([1]))
    weight.register_hook(hook)
    return weight


def backward(weight):
    weight.sum().backward()  # here
