import pytest

import oarlock as ol
from oarlock import nn


def model():
    return nn.Sequential(nn.Embedding(5, 4, padding_idx=1), nn.Linear(4, 4), nn.GRU(4, 2))


def values(layer):
    return [each.tolist() for each in layer.parameters()]


def test_a_lazy_model_takes_no_memory():
    with ol.LazyGuard():
        layer = nn.Linear(1 << 20, 1 << 20)
    assert layer.weight.shape == [1 << 20, 1 << 20] and layer.weight.trainable
    with pytest.raises(RuntimeError, match="no data"):
        layer.bias.sum()


def test_initialize_gives_the_values_that_it_would_have_had():
    ol.seed(1)
    expected = values(model())
    with ol.LazyGuard():
        lazy = model()
    ol.seed(1)
    for parameter in lazy.parameters() * 2:
        parameter.initialize()
    assert values(lazy) == expected
    lazy(ol.to_tensor([[0, 2]]))[0].sum().backward()
    assert lazy[1].weight.grad.any()


def test_a_state_dict_gives_values_too():
    source, lazy = model(), ol.LazyGuard()(model)()
    lazy.set_state_dict(source.state_dict())
    assert values(lazy) == values(source)


def test_flops_are_counted_as_in_paddle(capsys):
    net = nn.Sequential(
        nn.Conv2D(4, 6, 3, groups=2),
        nn.BatchNorm2D(6),
        nn.LeakyReLU(),
        nn.AvgPool2D(2),
        nn.AdaptiveAvgPool2D(1),
        nn.Flatten(),
        nn.Linear(6, 5),
        nn.Tanh(),
    )
    by_layer = [96 * (18 + 1), 2 * 96, 96, 24, 6 * (4 + 1), 6 * 5]
    assert ol.flops(net, [1, 4, 6, 6]) == sum(by_layer)
    assert "Flatten, Tanh" in capsys.readouterr().out

    def count_tanh(layer, inputs, output):
        layer.total_ops += 100 * output.size

    assert ol.flops(net, [1, 4, 6, 6], {nn.Tanh: count_tanh}, True) == sum(by_layer) + 500
    assert "1,824" in capsys.readouterr().out
    assert net.training and not hasattr(net[7], "total_ops")
