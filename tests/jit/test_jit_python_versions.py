"""What rests on parts of CPython that differ between its versions."""

import oarlock as ol
from oarlock import jit
from oarlock.jit._rewrite.usage import Usage

SCALE = 2.0


def test_a_guarded_layer_in_a_class_is_converted_and_watched():
    class Signed(ol.nn.Layer):
        factor = 3.0

        def forward(self, x):
            return x * self.factor if x.sum() > 0 else -x

    layer = Signed()

    class Holder:
        guarded = ol.no_grad(layer)

    function = jit.to_static(lambda x: Holder().guarded(x))
    x = ol.to_tensor([1.0], stop_gradient=False)
    assert [function(x).item(), function(-x).item()] == [3, 1]
    layer.factor = 5.0
    assert function(x).item() == 5
    assert function(x).stop_gradient


def test_the_names_that_a_class_body_loads_are_noted():
    offset = 1.0

    def function():
        class Settings:
            scale, shift = SCALE, offset

    usage = Usage(function.__code__)
    assert "SCALE" in usage.globals.loaded
    assert "offset" in usage.cells.loaded
