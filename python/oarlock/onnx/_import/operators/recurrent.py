"""RNN, GRU and LSTM."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple, cast

from oarlock._dtype import DType
from oarlock.onnx._import.blocks import Number
from oarlock.onnx._import.control import Round, loop
from oarlock.onnx._import.table import converts
from oarlock.onnx._import.values import Array, Datum, arange, full, op, outputs_of

Activation = Callable[[Array], Array]


class _Function(NamedTuple):
    apply: Callable[..., Array]
    defaults: tuple[float, ...] = ()  # For alpha, and then beta.


_ACTIVATIONS = {
    "Relu": _Function(partial(op, "relu")),
    "Tanh": _Function(partial(op, "tanh")),
    "Sigmoid": _Function(partial(op, "sigmoid")),
    "Affine": _Function(partial(op, "scale"), (1.0, 0.0)),
    "LeakyRelu": _Function(partial(op, "leaky_relu"), (0.01,)),
    "ThresholdedRelu": _Function(partial(op, "thresholded_relu"), (1.0,)),
    "ScaledTanh": _Function(lambda x, alpha, beta: op("tanh", x * beta) * alpha, (1.0, 1.0)),
    "HardSigmoid": _Function(partial(op, "hardsigmoid"), (0.2, 0.5)),
    "Elu": _Function(partial(op, "elu"), (1.0,)),
    "Softsign": _Function(partial(op, "softsign")),
    "Softplus": _Function(partial(op, "softplus")),
}
_DIRECTIONS = {"forward": [False], "reverse": [True], "bidirectional": [False, True]}
_USUAL = {"RNN": ["Tanh"], "GRU": ["Sigmoid", "Tanh"], "LSTM": ["Sigmoid", "Tanh", "Tanh"]}


def _activations(names: list[str], alphas: list[float], betas: list[float]) -> list[Activation]:
    """Each takes the next alpha and beta, if it has a use for them."""
    sources = [iter(alphas), iter(betas)]

    def bound(function: _Function) -> Activation:
        settings = list(map(next, sources, function.defaults))
        return lambda x: function.apply(x, *settings)

    return [bound(_ACTIVATIONS[name]) for name in names]


def _parts(x: Array, count: int, axis: int = -1) -> list[Array]:
    size = x.size(axis) // count
    return outputs_of("split", x, [size] * count, axis)


@dataclass
class _Cell:
    """For one direction. Each step is given the input's part of the gates, with its bias."""

    weight: Array
    bias: Array | None
    peepholes: Array | None
    activations: list[Activation]
    clip: float | None
    linear_before_reset: bool

    def _clipped(self, position: int) -> Activation:
        limit, activation = self.clip, self.activations[position]
        return lambda x: activation(op("clip", x, -limit, limit) if limit else x)

    def _from_state(self, hidden: Array) -> Array:
        return op("linear", hidden, self.weight.transpose([1, 0]), self.bias)

    def rnn(self, gates: Array, hidden: Array) -> list[Array]:
        return [self._clipped(0)(gates + self._from_state(hidden))]

    def gru(self, gates: Array, hidden: Array) -> list[Array]:
        gate, squash = self._clipped(0), self._clipped(1)
        update, reset, candidate = _parts(gates, 3)
        own_update, own_reset, own_candidate = _parts(self._from_state(hidden), 3)
        update, reset = gate(update + own_update), gate(reset + own_reset)
        if self.linear_before_reset:
            candidate = squash(candidate + reset * own_candidate)
        else:
            candidate = squash(candidate + _parts(self._from_state(reset * hidden), 3)[2])
        return [(1 - update) * candidate + update * hidden]

    def lstm(self, gates: Array, hidden: Array, memory: Array) -> list[Array]:
        gate, squash = self._clipped(0), self._clipped(1)
        enter, show, keep, candidate = _parts(gates + self._from_state(hidden), 4)
        if self.peepholes:
            to_enter, to_show, to_keep = _parts(self.peepholes, 3)
            enter, keep = enter + to_enter * memory, keep + to_keep * memory
        memory = gate(keep) * memory + gate(enter) * squash(candidate)
        show = show + to_show * memory if self.peepholes else show
        return [gate(show) * self.activations[2](memory), memory]


def _in_our_order(gates: Array) -> Array:
    enter, show, keep, candidate = _parts(gates, 4, axis=0)
    return op("concat", [enter, keep, candidate, show])


def _stepped(
    step: Callable[..., list[Array]],
    gates: Array,
    initial: list[Array],
    running: Array | None,
    is_reversed: bool,
) -> list[Array]:
    count = gates.size(0)

    def body(index: Number, given: list[Datum]) -> Round:
        states, time = cast(list[Array], given), count - 1 - index if is_reversed else index
        following = step(gates.at(0, time), *states)
        if running:
            runs = running.at(0, time).unsqueeze(1)
            following = [op("where", runs, *pair) for pair in zip(following, states, strict=True)]
        return Round(following, following[:1])

    last = loop(count, True, initial, body)
    outputs = op("flip", last.collected[0], [0]) if is_reversed else last.collected[0]
    return [outputs, *cast(list[Array], last.states)]


def _recurrent(
    name: str,
    x: Array,
    input_weights: Array,
    state_weights: Array,
    biases: Array | None = None,
    lengths: Array | None = None,
    hidden: Array | None = None,
    memory: Array | None = None,
    peepholes: Array | None = None,
    *,
    direction: str,
    activation_alpha: list[float] | None = None,
    activation_beta: list[float] | None = None,
    activations: list[str] | None = None,
    clip: float | None = None,
    hidden_size: int | None = None,
    layout: int = 0,
    linear_before_reset: int = 0,
) -> list[Array]:
    reversals, usual = _DIRECTIONS[direction], _USUAL[name]
    names = activations or usual * len(reversals)
    functions = _activations(names, activation_alpha or [], activation_beta or [])
    x = x.moved(1, 0) if layout else x
    size = state_weights.size(2) if hidden_size is None else hidden_size
    running = arange(x.size(0)).unsqueeze(1) < lengths.cast(DType.int64) if lengths else None
    runs = []
    for index, is_reversed in enumerate(reversals):
        own = slice(index * len(usual), (index + 1) * len(usual))
        weight, state_weight = input_weights.at(0, index), state_weights.at(0, index)
        both: list[Any] = _parts(biases.at(0, index), 2) if biases else [None, None]
        bias, state_bias = both
        initial = [
            state.at(int(bool(layout)), index) if state else full([x.size(1), size], 0, x.dtype)
            for state in ([hidden, memory] if name == "LSTM" else [hidden])
        ]
        if name == "LSTM" and names[own] == usual and not (peepholes or clip):
            bias = _in_our_order(bias + state_bias) if biases else None
            gates = op("linear", x, _in_our_order(weight).transpose([1, 0]), bias)
            state_weight = _in_our_order(state_weight)
            runs.append(
                outputs_of("lstm_steps", gates, *initial, state_weight, running, is_reversed)
            )
            continue
        peephole = peepholes.at(0, index) if peepholes else None
        cell = _Cell(
            state_weight, state_bias, peephole, functions[own], clip, bool(linear_before_reset)
        )
        gates = op("linear", x, weight.transpose([1, 0]), bias)
        runs.append(_stepped(getattr(cell, name.lower()), gates, initial, running, is_reversed))
    outputs = op("stack", [run[0] for run in runs], 1)
    if running:
        outputs = op("where", running.unsqueeze(1, 3), outputs, full([], 0, x.dtype))
    states = [op("stack", each, int(bool(layout))) for each in list(zip(*runs, strict=True))[1:]]
    return [outputs.moved(2, 0) if layout else outputs, *states]


_ONLY: dict[str, Any] = {
    "activations": _ACTIVATIONS,
    "direction": _DIRECTIONS,
    "input_forget": (0,),
}
for operator in _USUAL:
    converts(operator, only=_ONLY)(partial(_recurrent, operator))
