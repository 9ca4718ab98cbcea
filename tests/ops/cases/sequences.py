"""Recurrences, and losses that sum over paths, whose references list every path."""

import itertools

import numpy as np

from oarlock import _ops
from tests.ops.case import case, data, fixed, integers
from tests.ops.cases.layers import softmax


def reduced(losses, reduction):
    return {"mean": np.mean, "sum": np.sum, "none": np.array}[reduction](losses)


def ctc_loss(logits, labels, frames, lengths, blank=0, reduction="mean", zero_infinity=False):
    losses = []
    for n, chances in enumerate(softmax(logits).swapaxes(0, 1)):
        total = sum(
            chances[np.arange(frames[n]), np.array(path, int)].prod()
            for path in itertools.product(range(logits.shape[2]), repeat=frames[n])
            if [c for c, _ in itertools.groupby(path) if c != blank] == [*labels[n, : lengths[n]]]
        )
        losses.append(-np.log(total) if total else 0 if zero_infinity else np.inf)
    return reduced(losses / np.maximum(lengths, 1) if reduction == "mean" else losses, reduction)


def rnnt_loss(x, label, frames, lengths, blank=0, fastemit_lambda=0, reduction="mean"):
    def chance(n, t, u):
        if t == frames[n]:
            return float(u == lengths[n])
        emits = np.exp(x[n, t, u, label[n, u]]) * chance(n, t, u + 1) if u < lengths[n] else 0
        return emits + np.exp(x[n, t, u, blank]) * chance(n, t + 1, u)

    return reduced([-np.log(chance(n, 0, 0)) for n in range(len(x))], reduction)


def gather_tree(ids, parents):
    out = np.empty_like(ids)
    for sample, last in np.ndindex(ids.shape[1:]):
        beam = last
        for step in reversed(range(len(ids))):
            out[step, sample, last] = ids[step, sample, beam]
            beam = parents[step, sample, beam]
    return out


def lstm_steps(gates, hidden, memory, weight, running=None, reverse=False):
    outputs = np.empty([*gates.shape[:2], weight.shape[1]])
    for time in range(len(gates))[:: -1 if reverse else 1]:
        sums = gates[time] + hidden @ weight.T
        admit, keep, _, show = np.split(1 / (1 + np.exp(-sums)), 4, 1)
        new_memory = keep * memory + admit * np.tanh(np.split(sums, 4, 1)[2])
        outputs[time] = show * np.tanh(new_memory)
        goes_on = True if running is None else running[time, :, None]
        hidden = np.where(goes_on, outputs[time], hidden)
        memory = np.where(goes_on, new_memory, memory)
    return outputs, hidden, memory


def lstm_inputs(steps, batch, size):
    states = data(batch, size), data(batch, size, seed=1)
    return data(steps, batch, 4 * size), *states, data(4 * size, size) / size


def only(output):
    """The other outputs then get no gradient."""
    return case(
        "lstm_steps_at_once",
        lambda *args: lstm_steps(*args)[output],
        *lstm_inputs(2, 2, 2),
        call=lambda *args: _ops.lstm_steps_at_once(*args)[output],
    )


FRAMES = data(4, 4, 3)
SPELLINGS = np.array([[1, 2], [2, 2], [1, 9], [9, 9]], "int32")
LENGTHS = np.array([4, 3, 2, 3]), np.array([2, 2, 1, 0])
TOO_FEW = np.array([4, 2, 0, 0]), LENGTHS[1]
RUNNING = np.arange(3)[:, None] < [3, 1, 0]
LATTICE = data(4, 4, 3, 3)

CASES = [
    case("ctc_loss", ctc_loss, FRAMES, SPELLINGS, *LENGTHS),
    case("ctc_loss", ctc_loss, FRAMES, SPELLINGS - 1, *LENGTHS, 2, "none"),
    case("ctc_loss", ctc_loss, FRAMES, SPELLINGS, *TOO_FEW, 0, "sum", zero_infinity=True),
    case("ctc_loss", ctc_loss, FRAMES, SPELLINGS, *TOO_FEW, 0, "none", order=0),
    case("rnnt_loss", rnnt_loss, LATTICE, SPELLINGS, *LENGTHS, fastemit_lambda=0.0),
    case("rnnt_loss", rnnt_loss, LATTICE, SPELLINGS - 1, *LENGTHS, 2, 0.0, "none"),
    case("gather_tree", gather_tree, integers(0, 9, 4, 2, 3), integers(0, 3, 4, 2, 3)),
    case("scale_gradient", lambda x, _: x, data(2, 3), fixed(np.ones(3))),
    case("lstm_steps", lstm_steps, *lstm_inputs(3, 3, 2), RUNNING),
    case("lstm_steps", lstm_steps, *lstm_inputs(3, 3, 2), RUNNING, True),
    case("lstm_steps", lstm_steps, data(2, 3, 8), data(1, 2), data(2), data(8, 2)),
    case("lstm_steps_at_once", lstm_steps, *lstm_inputs(3, 3, 2), RUNNING, True),
    case("lstm_steps_at_once", lstm_steps, *lstm_inputs(2, 0, 2)),
    # Enough for a packed weight with a narrow last panel, and for a block on each thread.
    case("lstm_steps_at_once", lstm_steps, *lstm_inputs(4, 9, 19), tolerance=4),
    only(0),
    only(2),
]
