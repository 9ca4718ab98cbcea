"""Generating sequences a step at a time, and the beam search that chooses among them."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Literal, NamedTuple, Protocol, overload

from oarlock import _ops
from oarlock._tensor import Tensor
from oarlock.nn import _nests
from oarlock.nn._basic import positive_size
from oarlock.nn._nests import Nest, leaves, map_leaves

__pure__ = ["_Outputs", "_States"]

_UNLIKELY = -1e9  # The log-probability of a beam that is not wanted.


class _Decoder(Protocol):
    """It may also have `finalize` and `tracks_own_finished`, as `BeamSearchDecoder` has."""

    def initialize(self, inits: Nest, /) -> tuple[Nest, Nest, Tensor]: ...
    def step(
        self, time: Tensor, inputs: Nest, states: Nest, /
    ) -> tuple[Nest, Nest, Nest, Tensor]: ...


class _Outputs(NamedTuple):
    scores: Tensor
    predicted_ids: Tensor
    parent_ids: Tensor


class _States(NamedTuple):
    cell_states: Nest
    log_probs: Tensor
    finished: Tensor
    lengths: Tensor


class BeamSearchDecoder:
    """For `dynamic_decode`: keeps the `beam_size` most likely sequences of each sample.

    Ids go through `embedding_fn` to `cell`, and its outputs through `output_fn` to give logits.
    The cell sees the batch and the beams as one axis.
    """

    OutputWrapper = _Outputs
    StateWrapper = _States
    tracks_own_finished = True

    def __init__(
        self,
        cell: Callable[..., tuple[Nest, Nest]],
        start_token: int,
        end_token: int,
        beam_size: int,
        embedding_fn: Callable[[Tensor], Nest] | None = None,
        output_fn: Callable[[Nest], Tensor] | None = None,
    ) -> None:
        self.cell = cell
        self.start_token = start_token
        self.end_token = end_token
        self.beam_size = positive_size("beam_size", beam_size)
        self.embedding_fn = embedding_fn
        self.output_fn = output_fn

    @staticmethod
    def tile_beam_merge_with_batch(x: Tensor, beam_size: int) -> Tensor:
        """Repeats each sample for each beam, for a tensor that the cell holds itself."""
        return _merged(_for_each_beam(x, beam_size))

    def initialize(self, initial_cell_states: Nest) -> tuple[Nest, _States, Tensor]:
        """The first inputs and states, and which beams have finished."""
        first = leaves(initial_cell_states)[0]
        ids = _ops.full([first.shape[0], self.beam_size], self.start_token, "int64", first.place)
        # The beams are alike, so all but one must lose the first step.
        is_spare = _ops.arange(0, self.beam_size, 1, "int64", first.place) > 0
        log_probs = _ops.masked_fill(_ops.zeros_like(ids, "float32"), is_spare, _UNLIKELY)
        finished = _ops.zeros_like(ids, "bool")
        cell_states = map_leaves(lambda x: _for_each_beam(x, self.beam_size), initial_cell_states)
        states = _States(cell_states, log_probs, finished, _ops.zeros_like(ids))
        return self._embedded(ids), states, finished

    def step(
        self, time: Tensor, inputs: Nest, states: _States, **kwargs: object
    ) -> tuple[_Outputs, _States, Nest, Tensor]:
        """The step's outputs, the next states and inputs, and which beams have finished."""
        results = self.cell(*map_leaves(_merged, (inputs, states.cell_states)), **kwargs)
        outputs, cell_states = map_leaves(
            lambda x: _ops.unflatten(x, 0, [-1, self.beam_size]), results
        )
        logits = outputs if self.output_fn is None else self.output_fn(outputs)
        classes = logits.shape[-1]
        # A beam that has finished goes on with the end token, at no cost.
        is_end = _ops.arange(0, classes, 1, "int64", logits.place) == self.end_token
        ending = _ops.masked_fill(_ops.zeros_like(is_end, "float32"), ~is_end, _UNLIKELY)
        gains = _ops.where(_ops.unsqueeze(states.finished, 2), ending, _ops.log_softmax(logits))
        totals = _ops.flatten(gains + _ops.unsqueeze(states.log_probs, 2), 1)
        scores, places = _ops.topk(totals, self.beam_size)
        parents, ids = places // classes, places % classes

        samples = _ops.unsqueeze(_ops.arange(0, parents.shape[0], 1, "int64", parents.place), 1)
        cell_states, finished, lengths = map_leaves(
            lambda x: x[samples, parents], (cell_states, states.finished, states.lengths)
        )
        lengths = lengths + _ops.cast(~finished, "int64")
        finished = finished | (ids == self.end_token)
        following = _States(cell_states, scores, finished, lengths)
        return _Outputs(scores, ids, parents), following, self._embedded(ids), finished

    def finalize(
        self, outputs: _Outputs, final_states: _States, sequence_lengths: Tensor | None
    ) -> tuple[Tensor, _States]:
        """The ids of each last beam, [time, batch, beams], and the states."""
        return _ops.gather_tree(outputs.predicted_ids, outputs.parent_ids), final_states

    def _embedded(self, ids: Tensor) -> Nest:
        return ids if self.embedding_fn is None else self.embedding_fn(ids)


def _for_each_beam(x: Tensor, beams: int) -> Tensor:
    return _ops.tile(_ops.unsqueeze(x, 1), [1, beams, *[1] * (x.ndim - 1)])


def _merged(x: Tensor) -> Tensor:
    return _ops.flatten(x, 0, 1)


def _unless_finished(finished: Tensor, new: Nest, old: Nest) -> Nest:
    def pick(new: Tensor, old: Tensor) -> Tensor:
        rows = _ops.reshape(finished, [*finished.shape, *[1] * (new.ndim - finished.ndim)])
        return _ops.where(rows, old, new)

    return map_leaves(pick, new, old)


@overload
def dynamic_decode(
    decoder: _Decoder,
    inits: Nest = None,
    max_step_num: int | None = None,
    output_time_major: bool = False,
    impute_finished: bool = False,
    is_test: bool = False,
    return_length: Literal[False] = False,
    **kwargs: object,
) -> tuple[Nest, Nest]: ...
@overload
def dynamic_decode(
    decoder: _Decoder,
    inits: Nest = None,
    max_step_num: int | None = None,
    output_time_major: bool = False,
    impute_finished: bool = False,
    is_test: bool = False,
    *,
    return_length: Literal[True],
    **kwargs: object,
) -> tuple[Nest, Nest, Tensor]: ...
@overload
def dynamic_decode(
    decoder: _Decoder,
    inits: Nest = None,
    max_step_num: int | None = None,
    output_time_major: bool = False,
    impute_finished: bool = False,
    is_test: bool = False,
    return_length: bool = False,
    **kwargs: object,
) -> tuple[Any, ...]: ...
def dynamic_decode(
    decoder: _Decoder,
    inits: Nest = None,
    max_step_num: int | None = None,
    output_time_major: bool = False,
    impute_finished: bool = False,
    is_test: bool = False,
    return_length: bool = False,
    **kwargs: object,
) -> tuple[Any, ...]:
    """Calls `decoder.step` until every sequence has finished, or `max_step_num` + 1 times.

    Returns the outputs of all the steps, the last states and, with `return_length`, the lengths.
    `impute_finished` keeps the states of a sequence that has finished, unless the decoder
    `tracks_own_finished`. `is_test` cannot change a result. Other keywords go to `step`.
    """
    inputs, states, finished = decoder.initialize(inits)
    lengths = _ops.zeros_like(finished, "int64")
    collected: list[Nest] = []
    while not collected or not finished.all():
        time = _ops.full([1], len(collected), "int64", finished.place)
        outputs, following, inputs, ended = decoder.step(time, inputs, states, **kwargs)
        if getattr(decoder, "tracks_own_finished", False):
            lengths = getattr(following, "lengths", lengths)
        else:
            lengths = lengths + _ops.cast(~finished, "int64")
            if impute_finished:
                following = _unless_finished(finished, following, states)
            ended = ended | finished
        states, finished = following, ended
        collected.append(outputs)
        if max_step_num is not None and len(collected) > max_step_num:
            break

    outputs = _nests.stack(collected)
    if hasattr(decoder, "finalize"):
        outputs, states = decoder.finalize(outputs, states, lengths)
    if not output_time_major:
        outputs = map_leaves(lambda x: _ops.swapaxes(x, 0, 1), outputs)
    return (outputs, states, lengths) if return_length else (outputs, states)
