import numpy as np
import pytest
from sklearn import metrics

from metacleo.graph.operations import softmax
from metacleo.targets.calibration import Calibration
from metacleo.targets.metrics import Outcome, Scorer
from metacleo.training.score import Score
from metacleo.training.splitting import Splitter


def outcome(classes, rows=400, seed=0):
    """Labels drawn from the probabilities, which are therefore calibrated."""
    rng = np.random.default_rng(seed)
    p = softmax(rng.normal(0, 1.5, (rows, classes)).round(0))
    y = (p.cumsum(axis=1) < rng.random((rows, 1))).sum(axis=1)
    return Outcome(y, rng.uniform(0.5, 2, rows), p, p.argmax(axis=1))


@pytest.mark.parametrize("classes", [2, 4])
def test_metrics_match_scikit_learn(classes):
    o = outcome(classes)
    scorer = Scorer("accuracy", 1 if classes == 2 else None, np.ones(classes, bool))
    weighted = {"sample_weight": o.weights}
    averaged = weighted | {"average": "binary" if classes == 2 else "macro"}
    ranked = (o.y, o.probabilities[:, 1]) if classes == 2 else (np.eye(4)[o.y], o.probabilities)
    expected = {
        "accuracy": metrics.accuracy_score(o.y, o.predicted, **weighted),
        "balanced_accuracy": metrics.balanced_accuracy_score(o.y, o.predicted, **weighted),
        "precision": metrics.precision_score(o.y, o.predicted, **averaged),
        "f1": metrics.f1_score(o.y, o.predicted, **averaged),
        "roc_auc": metrics.roc_auc_score(*ranked, **weighted),
        "average_precision": metrics.average_precision_score(*ranked, **weighted),
        "log_loss": metrics.log_loss(o.y, o.probabilities, **weighted),
        "brier": metrics.brier_score_loss(o.y, o.probabilities, scale_by_half=False, **weighted),
    }
    assert {name: scorer.measure(name, o) for name in expected} == pytest.approx(expected)


@pytest.mark.parametrize("metric", ["accuracy", "f1", "roc_auc", "log_loss"])
def test_the_interval_covers_the_true_value_about_95_times_in_100(metric):
    scorer = Scorer(metric, 1, np.ones(2, bool))
    truth = scorer(outcome(2, 200_000))
    covered = []
    for seed in range(1, 101):
        sample = outcome(2, 200, seed)
        low, high = Score.of(sample, scorer, Splitter(sample.y, None, None, seed)).interval
        covered.append(low <= truth <= high)
    assert 0.88 <= np.mean(covered) <= 0.995


def test_a_perfect_score_on_few_rows_is_still_uncertain():
    y = np.arange(40) % 2
    perfect = Outcome(y, np.ones(40), np.eye(2)[y], y)
    score = Score.of(perfect, Scorer("accuracy", 1, np.ones(2, bool)), Splitter(y, None, None, 0))
    assert (score, score.baseline) == (1, 0.5)
    assert 0.8 < score.interval[0] < 0.91  # Wilson's bound for 40 independent rows
    assert score.interval[1] == 1


def test_calibration_undoes_overconfidence():
    o = outcome(3, 5000)
    sharpened = softmax(2.5 * np.log(o.probabilities))
    calibrated = Calibration.fit(np.ones(sharpened.shape[1]), sharpened, o.y, o.weights)(sharpened)
    assert np.abs(calibrated - o.probabilities).mean() < 0.01
