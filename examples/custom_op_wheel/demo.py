"""With oarlock installed, build the package in this folder, then run this file:

    oarlock-gen build --library snake_ops --ops ops.yaml --backward backward.yaml \\
        --forward-sources snake.cc --backward-sources snake_grad.cc
    python demo.py

Or install it, through setup.py: pip install --no-build-isolation .
"""

import snake_ops

import oarlock

x = oarlock.to_tensor([0.0, 0.5, 1.0], stop_gradient=False)
y = snake_ops.snake(x, frequency=2.0)
(slope,) = oarlock.grad([y.sum()], [x], create_graph=True)
assert slope is not None
(curvature,) = oarlock.grad([slope.sum()], [x])
assert curvature is not None
print("snake(x): ", y.numpy().round(3))
print("slope:    ", slope.numpy().round(3))
print("curvature:", curvature.numpy().round(3))
