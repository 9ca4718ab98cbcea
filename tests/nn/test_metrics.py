import numpy as np
import pytest

import oarlock as ol
from oarlock import metric

SCORES = ol.to_tensor([[0.1, 0.7, 0.2], [0.5, 0.3, 0.2], [0.2, 0.3, 0.5], [0.6, 0.3, 0.1]])
LABELS = ol.to_tensor([1, 1, 0, 0])


@pytest.mark.parametrize("labels", [LABELS, LABELS[:, None], ol.eye(3)[LABELS]])
def test_accuracy_adds_up_over_batches(labels):
    scorer = metric.Accuracy(topk=(1, 2))
    assert scorer.update(scorer.compute(SCORES[:1], labels[:1])) == [1, 1]
    scorer.update(scorer.compute(SCORES[1:], labels[1:]))
    assert (scorer.accumulate(), scorer.name()) == ([0.5, 0.75], ["acc_top1", "acc_top2"])
    scorer.reset()
    assert scorer.accumulate() == [0, 0]


def test_the_function_gives_its_counts_and_converts():
    correct, total = ol.zeros([], "int32"), ol.zeros([], "int32")
    assert metric.accuracy(SCORES, LABELS, 2, correct, total).item() == 0.75
    assert (correct.item(), total.item()) == (3, 4)
    spec = [ol.jit.InputSpec([None, 3]), ol.jit.InputSpec([None], "int64")]
    converted = ol.jit.to_static(lambda x, y: metric.accuracy(x, y), input_spec=spec)
    assert converted(SCORES, LABELS).item() == 0.5


def test_precision_and_recall_share_a_threshold():
    precision, recall = metric.Precision(), metric.Recall()
    for scorer in (precision, recall):
        scorer.update(ol.to_tensor([[0.5], [0.9], [0.2]]), np.array([1, 0, 1]))
        scorer.update(np.array([0.1, 0.8, 0.3]), np.array([1, 1, 0]))
    assert (precision.accumulate(), recall.accumulate()) == (2 / 3, 2 / 4)


def test_auc_counts_ties_as_half():
    scorer, chances = metric.Auc(), np.array([0.0, 0.4, 0.4, 1.0])
    scorer.update(np.stack([1 - chances, chances], 1), np.array([[0], [0], [1], [1]]))
    assert scorer.accumulate() == 3.5 / 4


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: metric.accuracy(SCORES, LABELS[:1]), "do not match"),
        (lambda: metric.Precision().update([2.5], [1]), "probabilities"),
        (lambda: metric.Recall().update([0.5], [-1]), "0 or 1"),
        (lambda: metric.Auc().update([0.5], [1]), r"\[samples, 2\]"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(ValueError, match=message):
        call()
