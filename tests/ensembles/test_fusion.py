import json
import pickle

import numpy as np
import pytest
from scipy.special import softmax
from sklearn.metrics import log_loss

from metacleo.ensembles.fusion import FUSIONS
from metacleo.errors import MetaCLEOError
from tests.shared import SHARED, needs_shared

ALL = list(FUSIONS)
THESIS = [name for name in ALL if not name.endswith(("_weights", "_stacking"))]
TRAINED = [name for name in ALL if FUSIONS[name].trained]


def outputs(skills, rows, classes, seed=0):
    """Probabilities of members with independent errors, and the true classes."""
    rng = np.random.default_rng(seed)
    y = rng.integers(classes, size=rows)
    signal = np.multiply.outer(skills, np.eye(classes)[y])
    return softmax(signal + rng.normal(size=signal.shape), axis=2), y


@needs_shared
@pytest.mark.parametrize("name", THESIS)
def test_labels_equal_pusions(name):
    reference = json.loads((SHARED / "reference" / "fusion.json").read_text())
    assert set(reference["methods"]) == set(THESIS)
    method = reference["methods"][name]
    y = np.array(reference["train_labels"])
    fusion = FUSIONS[name]().fit(np.array(reference["train_proba"]), y, np.ones(len(y)))
    labels = fusion.fuse(np.array(reference["test_proba"])).argmax(axis=1)
    expected = np.array(method.get("argmax_labels", method["pusion_labels"]))
    expected[method["tie_rows"]] = -1
    np.testing.assert_array_equal(labels[expected >= 0], expected[expected >= 0])


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", ALL)
@pytest.mark.parametrize("members", [1, 4])
@pytest.mark.parametrize("crisp", [False, True])
@pytest.mark.parametrize("fitted_on", [[0], [0, 2]])
def test_supports_are_distributions_when_classes_are_absent(name, members, crisp, fitted_on):
    probabilities, y = outputs([2] * members, 40, 4)
    if crisp:
        probabilities = np.eye(4, dtype=np.float32)[probabilities.argmax(axis=2)]
    rows = np.isin(y, fitted_on)
    weights = np.arange(rows.sum(), dtype=float)
    supports = FUSIONS[name]().fit(probabilities[:, rows], y[rows], weights).fuse(probabilities)
    assert supports.shape == (40, 4)
    assert supports.min() >= 0
    np.testing.assert_allclose(supports.sum(axis=1), 1)


@pytest.mark.parametrize("name", ALL)
def test_many_classes_are_fused_no_worse_than_one_member_and_row_by_row(name):
    probabilities, y = outputs([3] * 5, 3000, 30)
    fusion = FUSIONS[name]().fit(probabilities[:, :2500], y[:2500], np.ones(2500))
    new, truth = probabilities[:, 2500:], y[2500:]
    supports = fusion.fuse(new)
    assert (supports.argmax(axis=1) == truth).mean() > (new[0].argmax(axis=1) == truth).mean()
    reloaded = pickle.loads(pickle.dumps(fusion))
    np.testing.assert_allclose(reloaded.fuse(new[:, 70:71]), supports[70:71], atol=1e-9)


@pytest.mark.parametrize("name", TRAINED)
def test_weights_decide_which_rows_are_learned_from(name):
    # The first member is right on the first half of the rows, the second on the other half.
    y = np.tile([0, 1], 100)
    first = np.eye(2)[np.r_[y[:100], 1 - y[100:]]] * 0.8 + 0.1
    probabilities = np.stack([first, 1 - first])
    for heavy, weights in [(slice(100), [1, 0]), (slice(100, 200), [0, 1])]:
        fusion = FUSIONS[name]().fit(probabilities, y, np.repeat(weights, 100) * 1e-3)
        np.testing.assert_array_equal(fusion.fuse(probabilities).argmax(axis=1)[heavy], y[heavy])


def test_a_tied_vote_goes_to_the_likelier_class():
    probabilities = np.array([[[0.9, 0.1], [0.6, 0.4]], [[0.4, 0.6], [0.1, 0.9]]])
    assert FUSIONS["macro_majority_vote"]().fuse(probabilities).argmax(axis=1).tolist() == [0, 1]


def test_greedy_weights_favour_the_good_member():
    probabilities, y = outputs([0, 4, 0], 500, 3)
    weights = FUSIONS["greedy_weights"]().fit(probabilities, y, np.ones(500)).weights
    assert weights[1] > 0.9
    assert weights.sum() == pytest.approx(1)


def test_stacking_does_not_overfit_a_hundred_classes_on_few_rows():
    probabilities, y = outputs([3, 3, 1, 0, 0], 2200, 100)
    fusion = FUSIONS["logistic_stacking"]().fit(probabilities[:, :200], y[:200], np.ones(200))
    new = probabilities[:, 200:]
    assert log_loss(y[200:], fusion.fuse(new)) < log_loss(y[200:], new[:2].mean(axis=0)) / 2


def test_signed_stacking_subtracts_the_error_that_a_weak_member_shares():
    rng = np.random.default_rng(0)
    truth, noise = rng.normal(size=(2, 20_000))
    y = (2 * truth + rng.logistic(size=len(truth)) > 0).astype(int)
    scores = np.array([2 * truth + noise, truth + noise])
    members = softmax(np.stack([0 * scores, scores], axis=2), axis=2)
    fusion = FUSIONS["signed_stacking"]().fit(members[:, :15_000], y[:15_000])
    assert fusion.slopes[1] < -0.5
    loss, alone = (log_loss(y[15_000:], p[15_000:]) for p in (fusion.fuse(members), members[0]))
    assert loss < 0.93 * alone


def test_a_misspelt_method_names_the_closest():
    with pytest.raises(MetaCLEOError, match="borda_count"):
        FUSIONS["borda"]
