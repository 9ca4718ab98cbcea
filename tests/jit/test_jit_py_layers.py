"""Objects that a converted function hands to a `PyLayer`."""

import types

import pytest
from agreement import agree, agree_over, refused, var

import oarlock as ol
from oarlock import jit


def test_a_py_layer_gets_the_objects_themselves_as_they_are_then():
    class Scale(ol.autograd.PyLayer):
        @staticmethod
        def forward(context, x, settings):
            context.settings = settings
            return x * settings.forward

        @staticmethod
        def backward(context, grad):
            return grad * context.settings.backward

    def scenario(convert):
        settings, x = types.SimpleNamespace(forward=1, backward=1), var([1])

        def f(x):
            settings.forward = 3
            return Scale.apply(x, settings)

        y = convert(f)(x)
        settings.backward = 5
        y.sum().backward()
        yield y, x.grad

    agree_over(scenario)


class Keeping(ol.autograd.PyLayer):
    @staticmethod
    def forward(context, x, notes):
        context.notes = notes
        return x * 1

    @staticmethod
    def backward(context, grad):
        context.notes["scale"] += 1
        return grad * context.notes["scale"]


def changed_later(x):
    y = Keeping.apply(x, notes := {"scale": 1})  # here
    notes["scale"] = 5
    return y


def returned(x):
    return Keeping.apply(x, notes := {"scale": 1}), notes  # here


def read_after_backward(x):
    y = Keeping.apply(x, notes := {"scale": 1})
    y.sum().backward()  # here
    return notes["scale"]


@pytest.mark.parametrize("f", [changed_later, returned, read_after_backward])
def test_sharing_a_new_object_with_a_py_layer_is_refused(f):
    with refused("a dict that the call made"):
        jit.to_static(f)(var([1]))


def test_a_py_layer_may_keep_an_object_that_is_left_to_it():
    agree(lambda x: Keeping.apply(x, {"scale": 1}))
