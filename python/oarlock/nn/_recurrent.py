"""Layers that run cells along sequences. They loop over a size, so they are not `__pure__`."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, Generic, cast

from oarlock import _ops
from oarlock._tensor import Tensor
from oarlock.nn import _nests, functional
from oarlock.nn._basic import StandardLayer, positive_size, probability
from oarlock.nn._cells import (
    GRUCell,
    LSTMCell,
    RNNCellBase,
    SimpleRNNCell,
    StandardCell,
    State,
    is_known,
    shown,
)
from oarlock.nn._containers import LayerList
from oarlock.nn._layer import Layer
from oarlock.nn._nests import Nest, leaves, map_leaves
from oarlock.nn._parameter import OptionalAttr


def _swap_batch_and_time(x: Tensor) -> Tensor:
    return _ops.transpose(x, [1, 0, *range(2, x.ndim)])


def _backwards(x: Tensor) -> Tensor:
    return _ops.flip(x, [0])


def _rows(x: Tensor) -> list[Tensor]:
    """Its rows, last first. Indexing would give each row a gradient as large as `x`."""
    if is_known(x.shape[0]):
        return _ops.unbind(x)[::-1]
    rows, pieces = [], [x]
    while pieces:  # `unbind` needs the count. With halving, the gradients add up to n log n rows.
        piece = pieces.pop()
        half = piece.shape[0] // 2
        if half:
            pieces.append(piece[:half])
            pieces.append(piece[half:])
        else:
            rows.append(piece[0])
    return rows


def _within_lengths(lengths: Tensor, inputs: Tensor, time_major: bool) -> Tensor:
    """Of shape [time, batch]: false for padding."""
    steps, batch = inputs.shape[:2] if time_major else (inputs.shape[1], inputs.shape[0])
    if not isinstance(lengths, Tensor) or lengths.dtype.is_floating:
        raise TypeError("sequence_length must be a Tensor of integers")
    if lengths.ndim != 1 or lengths.shape[0] != batch:
        raise ValueError(
            f"sequence_length must have the shape {shown([batch])}, got {shown(lengths.shape)}"
        )
    times = _ops.arange(0, steps, 1, "int64", inputs.place)
    return _ops.unsqueeze(times, [1]) < _ops.copy_to(lengths, inputs.place)


def _advanced(is_running: Tensor, new: Nest, old: Nest) -> Nest:
    """The states after a step. `is_running` is a column, with a row for each sequence."""

    def pick(new: Tensor, old: Tensor) -> Tensor:
        rows = (
            is_running if new.ndim == 2 else _ops.reshape(is_running, [-1] + [1] * (new.ndim - 1))
        )
        return _ops.where(rows, new, old)

    return map_leaves(pick, new, old)


def _runs_as_written(cell: Layer) -> bool:
    """Whether calling it would run the two halves of a standard cell, and nothing else."""
    has_hooks = cell._forward_pre_hooks or cell._forward_post_hooks
    return not has_hooks and getattr(cell.forward, "__func__", None) is StandardCell.forward


def _scan(
    cell: Layer,
    inputs: Nest,
    states: Nest,
    lengths: Tensor | None,
    options: dict[str, object],
    *,
    time_major: bool,
    is_reverse: bool,
) -> tuple[Nest, Nest]:
    first = leaves(inputs)[0]
    if first.ndim < 2 or first.shape[0 if time_major else 1] == 0:
        raise ValueError(f"inputs need a batch and at least one step, got {shown(first.shape)}")
    for other in leaves(inputs)[1:]:
        if other.shape[:2] != first.shape[:2]:
            raise ValueError(f"inputs differ in batch or length: {shown(first.shape, other.shape)}")
    if states is None:
        states = cast(RNNCellBase, cell).get_initial_states(inputs, batch_dim_idx=int(time_major))
    if not time_major:
        inputs = map_leaves(_swap_batch_and_time, inputs)
    is_standard = _runs_as_written(cell) and not options and first.ndim == 3
    if is_standard and type(cell) is LSTMCell and not cell.proj_size:
        running = None if lengths is None else _within_lengths(lengths, first, time_major)
        hidden, memory = states
        out, hidden, memory = _ops.lstm_steps(
            cell._from_inputs(inputs), hidden, memory, cell.weight_hh, running, is_reverse
        )
        return out if time_major else _swap_batch_and_time(out), (hidden, memory)

    if is_reverse:
        inputs = map_leaves(_backwards, inputs)
    if is_standard:
        standard = cast(StandardCell[Any], cell)
        columns = [standard._from_inputs(inputs)]
        weight = _ops.transpose(standard.weight_hh, [1, 0])

        def step(row: Sequence[Tensor], states: Nest) -> Any:
            return standard._step(row[0], states, weight)
    else:
        columns = leaves(inputs)

        def step(row: Sequence[Tensor], states: Nest) -> Any:
            return cell(_nests.with_leaves(inputs, row), states, **options)

    if lengths is not None:
        is_running = _ops.unsqueeze(_within_lengths(lengths, first, time_major), [2])
        columns.append(_backwards(is_running) if is_reverse else is_running)
    collected = []
    to_come = [_rows(column) for column in columns]
    while to_come[0]:
        row = [rows.pop() for rows in to_come]
        output, new_states = step(row, states)
        states = new_states if lengths is None else _advanced(row[-1], new_states, states)
        collected.append(output)

    outputs = _nests.stack(collected)
    if is_reverse:
        outputs = map_leaves(_backwards, outputs)
    return outputs if time_major else map_leaves(_swap_batch_and_time, outputs), states


class RNN(StandardLayer):
    """Runs `cell` along [batch, time, ...] inputs. Returns all its outputs, and its last states.

    Past its `sequence_length` a sequence's states stay as they are, and its outputs mean nothing.
    Other keywords go to the cell.
    """

    def __init__(self, cell: Layer, is_reverse: bool = False, time_major: bool = False) -> None:
        super().__init__()
        self.cell = cell
        self.is_reverse = is_reverse
        self.time_major = time_major

    def forward(
        self,
        inputs: Nest,
        initial_states: Nest = None,
        sequence_length: Tensor | None = None,
        **kwargs: object,
    ) -> tuple[Nest, Nest]:
        given = inputs, initial_states, sequence_length, kwargs
        return _scan(self.cell, *given, time_major=self.time_major, is_reverse=self.is_reverse)


class BiRNN(StandardLayer):
    """An `RNN` each way, with their outputs joined on the last axis and their states in a pair."""

    def __init__(self, cell_fw: Layer, cell_bw: Layer, time_major: bool = False) -> None:
        super().__init__()
        sizes = [getattr(cell, "input_size", None) for cell in (cell_fw, cell_bw)]
        if None not in sizes and len(set(sizes)) > 1:
            raise ValueError(f"the two cells must have the same input_size, got {sizes}")
        self.cell_fw = cell_fw
        self.cell_bw = cell_bw
        self.time_major = time_major

    def forward(
        self,
        inputs: Nest,
        initial_states: Sequence[Nest] | None = None,
        sequence_length: Tensor | None = None,
        **kwargs: object,
    ) -> tuple[Nest, tuple[Nest, Nest]]:
        if initial_states is not None and len(initial_states) != 2:
            raise ValueError(f"initial_states must be a pair, got {len(initial_states)} items")
        states_fw, states_bw = (None, None) if initial_states is None else initial_states

        def run(cell: Layer, states: Nest, is_reverse: bool) -> tuple[Nest, Nest]:
            given = inputs, states, sequence_length, kwargs
            return _scan(cell, *given, time_major=self.time_major, is_reverse=is_reverse)

        outputs_fw, states_fw = run(self.cell_fw, states_fw, is_reverse=False)
        outputs_bw, states_bw = run(self.cell_bw, states_bw, is_reverse=True)
        outputs = map_leaves(lambda *both: _ops.concat(both, -1), outputs_fw, outputs_bw)
        return outputs, (states_fw, states_bw)


class _Stack(LayerList[RNN | BiRNN], StandardLayer, Generic[State]):
    """Recurrent layers, each of which reads the outputs of the one before."""

    def __init__(
        self,
        make_cell: Callable[[int], StandardCell[State]],
        input_size: int,
        num_layers: int,
        direction: str,
        time_major: bool,
        dropout: float,
        attrs: _CellAttrs,
    ) -> None:
        super().__init__()
        if direction not in ("forward", "bidirect", "bidirectional"):
            raise ValueError(
                f"direction must be forward, bidirect or bidirectional, got {direction!r}"
            )
        self.input_size = input_size
        self.num_layers = positive_size("num_layers", num_layers)
        self.num_directions = 1 if direction == "forward" else 2
        self.time_major = time_major
        self.dropout = probability("dropout", dropout)
        for _ in range(num_layers):
            cell = make_cell(input_size)
            if direction == "forward":
                self.append(RNN(cell, time_major=time_major))
            else:
                self.append(BiRNN(cell, make_cell(input_size), time_major))
            input_size = self.num_directions * cell.weight_hh.shape[1]
        self.hidden_size = cell.hidden_size
        self._state_shape = cell.state_shape
        self._name_parameters(attrs)

    def _name_parameters(self, attrs: _CellAttrs) -> None:
        """Gives each a second name, such as `weight_ih_l0`, as Paddle's checkpoints do.

        Paddle deals the names out in order, so they slip past a projection or a frozen bias.
        """
        kinds = ["weight_ih", "weight_hh"]
        kinds += [bias for bias in ("bias_ih", "bias_hh") if attrs[f"{bias}_attr"] is not False]
        names = [
            f"{kind}_l{level}{suffix}"
            for level in range(self.num_layers)
            for suffix in ("", "_reverse")[: self.num_directions]
            for kind in kinds
        ]
        parameters = dict(self.named_parameters())
        self._paths = dict(zip(names, parameters, strict=False))
        for name, path in self._paths.items():
            setattr(self, name, parameters[path])

    def _set_member(self, name: str, value: object) -> None:
        if path := vars(self).get("_paths", {}).get(name):
            level, cell, kind = path.split(".")
            setattr(getattr(self[int(level)], cell), kind, value)
        super()._set_member(name, value)

    def flatten_parameters(self) -> None:
        """Does nothing: it is for cuDNN, which wants the parameters in one block."""

    def forward(
        self,
        inputs: Tensor,
        initial_states: State | None = None,
        sequence_length: Tensor | None = None,
    ) -> tuple[Tensor, State]:
        if inputs.ndim != 3 or inputs.shape[2] != self.input_size:
            raise ValueError(
                f"{type(self).__name__} takes 3 axes, the last of size {self.input_size}, "
                f"got {shown(inputs.shape)}"
            )
        starts = self._states_of_cells(initial_states, inputs.shape[int(self.time_major)])
        outputs, ends = inputs, []
        for level, layer in enumerate(self):
            if level:
                outputs = functional.dropout(outputs, self.dropout, training=self.training)
            if self.num_directions == 1:
                outputs, end = layer(outputs, starts[level], sequence_length)
                ends.append(end)
            else:
                outputs, pair = layer(outputs, starts[2 * level : 2 * level + 2], sequence_length)
                ends.extend(pair)
        if sequence_length is not None:
            is_real = _within_lengths(sequence_length, inputs, self.time_major)
            is_real = is_real if self.time_major else _swap_batch_and_time(is_real)
            outputs = _ops.where(_ops.unsqueeze(is_real, [2]), outputs, 0.0)
        return outputs, _nests.stack(ends)

    def _states_of_cells(self, states: Nest, batch: int) -> list[Nest]:
        count = self.num_layers * self.num_directions
        if states is None:
            return [None] * count
        shape: Nest = self._state_shape
        sizes = [size for (size,) in shape] if len(shape) > 1 else list(shape)
        parts = leaves(states)
        wanted, found = [[count, batch, size] for size in sizes], [part.shape for part in parts]
        if found != wanted:
            raise ValueError(
                f"initial_states must have the shape {shown(*wanted)}, got {shown(*found)}"
            )
        slices = [_ops.unbind(part) for part in parts]
        return list(slices[0]) if len(parts) == 1 else list(zip(*slices, strict=True))


_CellAttrs = dict[str, Any]


def _cell_attrs(*attrs: OptionalAttr) -> _CellAttrs:
    names = "weight_ih_attr", "weight_hh_attr", "bias_ih_attr", "bias_hh_attr"
    return dict(zip(names, attrs, strict=True))


class SimpleRNN(_Stack[Tensor]):
    """Layers of `SimpleRNNCell`. See `LSTM`; the state is one tensor."""

    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        num_layers: int = 1,
        direction: str = "forward",
        time_major: bool = False,
        dropout: float = 0.0,
        activation: str = "tanh",
        weight_ih_attr: OptionalAttr = None,
        weight_hh_attr: OptionalAttr = None,
        bias_ih_attr: OptionalAttr = None,
        bias_hh_attr: OptionalAttr = None,
        name: str | None = None,
    ) -> None:
        attrs = _cell_attrs(weight_ih_attr, weight_hh_attr, bias_ih_attr, bias_hh_attr)

        def make_cell(size: int) -> SimpleRNNCell:
            return SimpleRNNCell(size, hidden_size, activation, **attrs)

        super().__init__(make_cell, input_size, num_layers, direction, time_major, dropout, attrs)
        self.activation = activation


class LSTM(_Stack[tuple[Tensor, Tensor]]):
    """Layers of `LSTMCell` over [batch, time, features], with `dropout` between them.

    Returns the last layer's outputs, which are zeros past each `sequence_length`, and the last
    states, each of shape [layers * directions, batch, size].
    """

    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        num_layers: int = 1,
        direction: str = "forward",
        time_major: bool = False,
        dropout: float = 0.0,
        weight_ih_attr: OptionalAttr = None,
        weight_hh_attr: OptionalAttr = None,
        bias_ih_attr: OptionalAttr = None,
        bias_hh_attr: OptionalAttr = None,
        proj_size: int = 0,
        name: str | None = None,
    ) -> None:
        attrs = _cell_attrs(weight_ih_attr, weight_hh_attr, bias_ih_attr, bias_hh_attr)

        def make_cell(size: int) -> LSTMCell:
            return LSTMCell(size, hidden_size, proj_size=proj_size, **attrs)

        super().__init__(make_cell, input_size, num_layers, direction, time_major, dropout, attrs)
        self.proj_size = proj_size


class GRU(_Stack[Tensor]):
    """Layers of `GRUCell`. See `LSTM`; the state is one tensor."""

    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        num_layers: int = 1,
        direction: str = "forward",
        time_major: bool = False,
        dropout: float = 0.0,
        weight_ih_attr: OptionalAttr = None,
        weight_hh_attr: OptionalAttr = None,
        bias_ih_attr: OptionalAttr = None,
        bias_hh_attr: OptionalAttr = None,
        name: str | None = None,
    ) -> None:
        attrs = _cell_attrs(weight_ih_attr, weight_hh_attr, bias_ih_attr, bias_hh_attr)

        def make_cell(size: int) -> GRUCell:
            return GRUCell(size, hidden_size, **attrs)

        super().__init__(make_cell, input_size, num_layers, direction, time_major, dropout, attrs)
