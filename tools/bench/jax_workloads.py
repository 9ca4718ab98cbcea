"""The rows that JAX runs, as pure functions under `jax.jit`."""

from collections.abc import Sequence
from typing import Any

from tools.bench.frameworks import Array, Work


def chain(jax: Any, x: Any, y: Any) -> Work:
    formula = jax.jit(lambda x, y: jax.numpy.tanh(x * y + 1) * x - y * 0.5)
    return lambda: formula(x, y).block_until_ready()


def perceptron_step(
    jax: Any, layers: Sequence[tuple[Array, Array]], inputs: Any, labels: Any
) -> Work:
    """Cross entropy and Adam, with the state updated in place."""
    jnp, each = jax.numpy, jax.tree.map

    def loss_of(weights: Any, x: Any, labels: Any) -> Any:
        for weight, bias in weights[:-1]:
            x = jax.nn.relu(x @ weight + bias)
        weight, bias = weights[-1]
        return -jnp.take_along_axis(
            jax.nn.log_softmax(x @ weight + bias), labels[:, None], 1
        ).mean()

    def update(state: Any, x: Any, labels: Any) -> Any:
        weights, means, squares, steps = state
        loss, gradients = jax.value_and_grad(loss_of)(weights, x, labels)
        steps += 1
        means = each(lambda mean, grad: 0.9 * mean + 0.1 * grad, means, gradients)
        squares = each(lambda square, grad: 0.999 * square + 0.001 * grad**2, squares, gradients)
        rate, correction = 1e-3 / (1 - 0.9**steps), 1 - 0.999**steps

        def moved(weight: Any, mean: Any, square: Any) -> Any:
            return weight - rate * mean / (jnp.sqrt(square / correction) + 1e-8)

        return (each(moved, weights, means, squares), means, squares, steps), loss

    compiled = jax.jit(update, donate_argnums=0)
    start = each(jnp.array, layers)
    state = (start, each(jnp.zeros_like, start), each(jnp.zeros_like, start), jnp.float32(0))

    def step() -> Any:
        nonlocal state
        state, loss = compiled(state, inputs, labels)
        return loss.block_until_ready()

    return step
