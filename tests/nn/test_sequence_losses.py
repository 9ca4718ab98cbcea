"""What finite differences cannot check of the losses over paths, and decoding."""

import itertools

import numpy as np
import pytest

import oarlock as ol
from oarlock import nn
from oarlock.nn import functional

LABELS = ol.to_tensor([[1, 2], [2, 2]])


def leaf(*shape):
    return ol.to_tensor(np.random.default_rng(0).normal(size=shape), stop_gradient=False)


def ctc_gradient(x, frames, **options):
    loss = functional.ctc_loss(x, LABELS, ol.to_tensor(frames), ol.to_tensor([2, 2]), **options)
    return ol.grad(loss, x)[0].numpy()


def test_norm_by_times_divides_the_gradient():
    x = leaf(5, 2, 3)
    expected = ctc_gradient(x, [5, 4]) / [[5], [4]]
    np.testing.assert_allclose(ctc_gradient(x, [5, 4], norm_by_times=True), expected)


def test_padding_and_impossible_labels_get_no_gradient():
    x = leaf(5, 2, 3)
    with ol.no_grad():
        x[4] = np.nan
        x[0, 0, 2] = -np.inf
    gradient = ctc_gradient(x, [4, 2])
    assert np.isfinite(gradient).all()
    assert gradient[:4, 0].any()
    assert not gradient[4].any()
    assert not gradient[:, 1].any()


@pytest.mark.parametrize(
    ("frames", "lengths", "blank", "classes", "message"),
    [
        ([6, 5], [2, 2], 0, 3, "input_lengths must be from 0 to 5, got 6"),
        ([5, 5], [2, -1], 0, 3, "label_lengths must be from 0 to 2, got -1"),
        ([5, 5], [2, 2], 3, 3, "blank must be one of the 3 classes"),
        ([5, 5], [2, 2], 0, 2, "labels must be from 0 to 1, got 2"),
    ],
)
def test_bad_ctc_arguments(frames, lengths, blank, classes, message):
    with pytest.raises((IndexError, ValueError), match=message):
        nn.CTCLoss(blank)(leaf(5, 2, classes), LABELS, ol.to_tensor(frames), ol.to_tensor(lengths))


def test_fastemit_scales_the_gradient_of_the_labels():
    x, one = leaf(1, 1, 2, 3), ol.to_tensor([1])
    loss = functional.rnnt_loss(x, one[None], one, one, fastemit_lambda=0.5)
    assert loss.item() == pytest.approx(-(x[0, 0, 0, 1] + x[0, 0, 1, 0]).item())
    assert ol.grad(loss, x)[0].tolist() == [[[[0, -1.5, 0], [-1, 0, 0]]]]


def test_a_wide_enough_beam_finds_the_most_likely_sequences():
    ol.seed(0)
    embed, cell, head = nn.Embedding(3, 4), nn.LSTMCell(4, 4), nn.Linear(4, 3)
    first = ol.randn([2, 4]), ol.randn([2, 4])

    def score(sample, ids):
        states, total = tuple(state[sample : sample + 1] for state in first), 0
        for before, chosen in itertools.pairwise([0, *ids]):
            if before == 1:  # The end token.
                return total if set(ids[ids.index(1) :]) == {1} else -np.inf
            out, states = cell(embed(ol.to_tensor([before])), states)
            total += functional.log_softmax(head(out))[0, chosen].item()
        return total

    decoder = nn.BeamSearchDecoder(cell, 0, 1, 9, embed, head)
    ids, states, lengths = nn.dynamic_decode(decoder, first, 2, return_length=True)
    for sample in range(2):
        every = itertools.product(range(3), repeat=3)
        best = sorted(every, key=lambda ids, sample=sample: -score(sample, ids))[:9]
        assert ids[sample].T.tolist() == [list(each) for each in best]
        assert lengths[sample].tolist() == [[*each[:2], 1].index(1) + 1 for each in best]
        scores = [score(sample, each) for each in best]
        np.testing.assert_allclose(states.log_probs[sample].numpy(), scores, 1e-5)


class Countdown:
    def initialize(self, inits):
        return None, inits, inits == 0

    def step(self, time, inputs, states, by):
        return states + time, states - by, None, states == by


@pytest.mark.parametrize(("impute", "last"), [(False, [-2, 0]), (True, [0, 0])])
def test_a_decoder_of_one_s_own(impute, last):
    outputs, states, lengths = nn.dynamic_decode(
        Countdown(), ol.to_tensor([2, 4]), impute_finished=impute, return_length=True, by=2
    )
    assert (outputs.tolist(), lengths.tolist()) == ([[2, 1], [4, 3]], [1, 2])
    assert states.tolist() == last


def test_beam_search_converts():
    ol.seed(0)
    decoder = nn.BeamSearchDecoder(nn.GRUCell(4, 8), 0, 1, 3, nn.Embedding(3, 4), nn.Linear(8, 3))

    def search(first):
        return nn.dynamic_decode(decoder, first, 4)[0]

    first = ol.randn([2, 8])
    assert ol.jit.to_static(search)(first).tolist() == search(first).tolist()
