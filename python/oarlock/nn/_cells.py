"""Cells: one step of a recurrent network."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Generic, TypeAlias, TypeVar

from oarlock import _ops
from oarlock._dtype import DTypeLike
from oarlock._tensor import Tensor
from oarlock.nn._basic import StandardLayer, positive_size
from oarlock.nn._nests import Nest, leaves
from oarlock.nn._parameter import OptionalAttr, Parameter
from oarlock.nn.initializer import Constant, Uniform

__pure__ = True

Shapes: TypeAlias = Sequence[int] | Sequence["Shapes"] | dict[str, "Shapes"]
DTypes: TypeAlias = DTypeLike | Sequence["DTypes"] | dict[str, "DTypes"]
State = TypeVar("State")


class RNNCellBase(StandardLayer):
    """The base of cells. `forward(inputs, states)` returns the outputs and the new states."""

    @property
    def state_shape(self) -> Shapes:
        """The shape of each state without its batch axis, nested as the states are."""
        raise NotImplementedError(
            f"{type(self).__name__} must define state_shape, or be given its first states"
        )

    @property
    def state_dtype(self) -> DTypes:
        """One dtype for all the states, or one for each. By default, the layer's."""
        return self._dtype

    def get_initial_states(
        self,
        batch_ref: Nest,
        shape: Shapes | None = None,
        dtype: DTypes | None = None,
        init_value: float = 0.0,
        batch_dim_idx: int = 0,
    ) -> Nest:
        """States full of `init_value`, for the batch on axis `batch_dim_idx` of `batch_ref`."""
        reference = leaves(batch_ref)[0]

        def filled(shape: Nest, dtype: Nest) -> Nest:
            def part(key: int | str) -> Nest:
                is_nested = isinstance(dtype, tuple | list | dict)
                return filled(shape[key], dtype[key] if is_nested else dtype)

            if isinstance(dtype, tuple | list) and len(dtype) == 1:
                return filled(shape, dtype[0])
            if isinstance(shape, dict):
                return {key: part(key) for key in shape}
            if shape and isinstance(shape[0], tuple | list | dict):
                return type(shape)([part(index) for index in range(len(shape))])
            sizes = shape[1:] if shape and shape[0] == -1 else shape
            batch = reference.shape[batch_dim_idx]
            return _ops.full([batch, *sizes], init_value, dtype, reference.place)

        return filled(
            self.state_shape if shape is None else shape,
            self.state_dtype if dtype is None else dtype,
        )


class StandardCell(RNNCellBase, Generic[State]):
    """A cell in two halves, so that `RNN` can run the first on a whole sequence at once."""

    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        weight_ih_attr: OptionalAttr,
        weight_hh_attr: OptionalAttr,
        bias_ih_attr: OptionalAttr,
        bias_hh_attr: OptionalAttr,
        name: str | None,
        *,
        gates: int,
        proj_size: int = 0,
    ) -> None:
        super().__init__(name)
        self.input_size = positive_size("input_size", input_size)
        self.hidden_size = positive_size("hidden_size", hidden_size)
        if not 0 <= proj_size < hidden_size:
            raise ValueError(f"proj_size must be from 0 to {hidden_size - 1}, got {proj_size}")
        rows = gates * hidden_size
        self.weight_ih = self._parameter([rows, input_size], weight_ih_attr)
        self.weight_hh = self._parameter([rows, proj_size or hidden_size], weight_hh_attr)
        self.bias_ih = self._parameter([rows], bias_ih_attr, is_bias=True)
        self.bias_hh = self._parameter([rows], bias_hh_attr, is_bias=True)

    def _parameter(self, shape: list[int], attr: OptionalAttr, is_bias: bool = False) -> Parameter:
        if attr is not False:
            bound = self.hidden_size**-0.5
            return self.create_parameter(shape, attr, None, is_bias, Uniform(-bound, bound))
        # Paddle keeps such a parameter, frozen, so its checkpoints have the key.
        frozen = self.create_parameter(shape, Constant(0.0 if is_bias else 1.0), None, is_bias)
        frozen.trainable = False
        return frozen

    @property
    def state_shape(self) -> Shapes:
        return (self.hidden_size,)

    @property
    def state_dtype(self) -> DTypes:
        return self.weight_hh.dtype

    def forward(self, inputs: Tensor, states: State | None = None) -> tuple[Tensor, State]:
        if inputs.ndim != 2:
            raise ValueError(f"{type(self).__name__} takes [batch, features], got {inputs.shape}")
        if states is None:
            states = self.get_initial_states(inputs)
        return self._step(self._from_inputs(inputs), states, _transposed(self.weight_hh))

    def _from_inputs(self, inputs: Tensor) -> Tensor:
        """The part of the gates that does not depend on the states."""
        return _ops.linear(inputs, _transposed(self.weight_ih), self.bias_ih + self.bias_hh)

    def _step(self, gates: Tensor, states: State, weight: Tensor) -> tuple[Tensor, State]:
        """Takes what `_from_inputs` gave, and the transpose of `weight_hh`."""
        raise NotImplementedError


def _transposed(weight: Tensor) -> Tensor:
    return _ops.transpose(weight, [1, 0])


def is_known(size: int) -> bool:
    """False for a size that only a converted program knows. Only a pure function can tell."""
    return type(size) is int


def shown(*shapes: Sequence[int]) -> str:
    """For a message, with None for a size that only a program knows, so that it can be saved."""
    return " and ".join(
        str([size if is_known(size) else None for size in shape]) for shape in shapes
    )


class SimpleRNNCell(StandardCell[Tensor]):
    """Elman's cell: `activation`, tanh or relu, of a linear map of the input and the state."""

    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        activation: str = "tanh",
        weight_ih_attr: OptionalAttr = None,
        weight_hh_attr: OptionalAttr = None,
        bias_ih_attr: OptionalAttr = None,
        bias_hh_attr: OptionalAttr = None,
        name: str | None = None,
    ) -> None:
        if activation not in ("tanh", "relu"):
            raise ValueError(f"activation must be tanh or relu, got {activation!r}")
        attrs = weight_ih_attr, weight_hh_attr, bias_ih_attr, bias_hh_attr
        super().__init__(input_size, hidden_size, *attrs, name, gates=1)
        self.activation = activation

    def _step(self, gates: Tensor, states: Tensor, weight: Tensor) -> tuple[Tensor, Tensor]:
        total = gates + _ops.matmul(states, weight)
        hidden = _ops.tanh(total) if self.activation == "tanh" else _ops.relu(total)
        return hidden, hidden


class LSTMCell(StandardCell[tuple[Tensor, Tensor]]):
    """Long short-term memory, whose states are the output and the memory.

    The weights' rows are the input gate, the forget gate, the candidate and the output gate.
    With `proj_size`, `weight_ho` maps the output down to that size.
    """

    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        weight_ih_attr: OptionalAttr = None,
        weight_hh_attr: OptionalAttr = None,
        bias_ih_attr: OptionalAttr = None,
        bias_hh_attr: OptionalAttr = None,
        proj_size: int = 0,
        name: str | None = None,
    ) -> None:
        attrs = weight_ih_attr, weight_hh_attr, bias_ih_attr, bias_hh_attr
        super().__init__(input_size, hidden_size, *attrs, name, gates=4, proj_size=proj_size)
        self.proj_size = proj_size
        if proj_size:
            self.weight_ho = self._parameter([hidden_size, proj_size], weight_hh_attr)

    @property
    def state_shape(self) -> Shapes:
        return (self.proj_size or self.hidden_size,), (self.hidden_size,)

    def _step(
        self, gates: Tensor, states: tuple[Tensor, Tensor], weight: Tensor
    ) -> tuple[Tensor, tuple[Tensor, Tensor]]:
        hidden, memory = states
        admit, keep, candidate, show = _ops.chunk(gates + _ops.matmul(hidden, weight), 4, 1)
        memory = _ops.sigmoid(keep) * memory + _ops.sigmoid(admit) * _ops.tanh(candidate)
        hidden = _ops.sigmoid(show) * _ops.tanh(memory)
        if self.proj_size:
            hidden = _ops.matmul(hidden, self.weight_ho)
        return hidden, (hidden, memory)


class GRUCell(StandardCell[Tensor]):
    """A gated recurrent unit. The weights' rows are the reset gate, update gate and candidate."""

    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        weight_ih_attr: OptionalAttr = None,
        weight_hh_attr: OptionalAttr = None,
        bias_ih_attr: OptionalAttr = None,
        bias_hh_attr: OptionalAttr = None,
        name: str | None = None,
    ) -> None:
        attrs = weight_ih_attr, weight_hh_attr, bias_ih_attr, bias_hh_attr
        super().__init__(input_size, hidden_size, *attrs, name, gates=3)

    def _from_inputs(self, inputs: Tensor) -> Tensor:
        # Without `bias_hh`, part of which the reset gate scales.
        return _ops.linear(inputs, _transposed(self.weight_ih), self.bias_ih)

    def _step(self, gates: Tensor, states: Tensor, weight: Tensor) -> tuple[Tensor, Tensor]:
        sizes = [2 * self.hidden_size, self.hidden_size]
        gates, candidate = _ops.split(gates, sizes, 1)
        state_gates, recalled = _ops.split(_ops.linear(states, weight, self.bias_hh), sizes, 1)
        reset, update = _ops.chunk(_ops.sigmoid(gates + state_gates), 2, 1)
        candidate = _ops.tanh(candidate + reset * recalled)
        hidden = (states - candidate) * update + candidate
        return hidden, hidden
