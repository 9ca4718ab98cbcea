"""A gradient penalty on a whole network. tests/ops checks each op's higher orders alone."""

import numpy as np
import pytest
from gradient_tools import leaf

import oarlock
from oarlock import nn
from oarlock.nn import functional as F


class Critic(nn.Layer):
    def __init__(self):
        super().__init__()
        self.features = nn.Sequential(
            nn.Conv2D(2, 4, 3, padding=1),
            nn.BatchNorm2D(4),
            nn.GELU(),
            nn.MaxPool2D(2),
            nn.Conv2D(4, 4, 2, groups=2),
            nn.AvgPool2D(2, 1),
            nn.AdaptiveAvgPool2D([2, 3]),
        )
        self.encoder = nn.TransformerEncoderLayer(6, 2, 8, dropout=0.0, activation="gelu")
        self.head = nn.Sequential(nn.Linear(6, 5), nn.Silu(), nn.Linear(5, 3))

    def forward(self, images):
        return self.head(self.encoder(self.features(images).flatten(2)).mean(1))


def penalty(critic, images):
    x = leaf(images, critic.parameters()[0].dtype)
    loss = F.cross_entropy(critic(x), oarlock.to_tensor([0, 2, 1]), reduction="sum")
    (slope,) = oarlock.grad(loss, x, create_graph=True)
    return (slope.flatten(1).norm(axis=1) - 1).square().mean()


@pytest.mark.parametrize("convert", [lambda layer: layer, oarlock.jit.to_static])
def test_its_gradient_matches_finite_differences(convert):
    oarlock.seed(0)
    generator = np.random.default_rng(0)
    critic, images = convert(Critic().to(dtype="float64")), generator.normal(size=(3, 2, 10, 10))
    penalty(critic, images).backward()
    for name, parameter in critic.named_parameters():
        if parameter.stop_gradient:
            continue
        point, direction = parameter.numpy(), generator.normal(size=parameter.shape)
        values = []
        for step in (1e-6, -1e-6, 0):
            parameter.set_value(point + step * direction)
            values.append(penalty(critic, images).item())
        expected = pytest.approx((values[0] - values[1]) / 2e-6, rel=1e-5, abs=1e-7)
        assert np.sum(parameter.grad.numpy() * direction) == expected, name
