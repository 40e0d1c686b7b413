from importlib.resources import files

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_wine, make_classification

from benchmarks.predicted_complexity_regressors import dwnn_weights
from metacleo import complexity
from metacleo.profiling.complexity.exact import COSTLY_MEASURES
from metacleo.profiling.complexity.model import MODEL_FILE, ComplexityModel, shipped_model


@pytest.mark.parametrize("classes", [2, 8])
def test_predictions_are_near_the_exact_values_of_an_unseen_table(classes):
    X, y = make_classification(3000, 12, n_informative=6, n_classes=classes, random_state=1)
    errors = (complexity(X, y, predicted=True) - complexity(X, y)).abs()
    assert errors[list(COSTLY_MEASURES)].mean() < 0.03
    assert errors.drop(list(COSTLY_MEASURES)).max() == 0


def test_a_table_that_the_pilot_sees_whole_gets_its_exact_values():
    X, y = load_wine(return_X_y=True)
    errors = (complexity(X, y, predicted=True) - complexity(X, y)).abs()
    assert errors.drop(["L3", "N4", "T1"]).max() < 1e-9  # those three depend on the rows' order


def test_a_fitted_model_learns_a_drift_and_survives_json():
    rng = np.random.default_rng(0)
    pilots = pd.DataFrame(rng.uniform(0.3, 0.7, (300, len(shipped_model().inputs))))
    pilots.columns = shipped_model().inputs
    exact = pilots.assign(N3=pilots["N3"] - 0.2 * pilots["row_shortfall"])
    stored = ComplexityModel.fit(pilots[:250], exact[:250]).model_dump_json()
    predicted = ComplexityModel.model_validate_json(stored).predict(pilots[250:])
    assert (predicted - exact[250:]).abs().max().max() < 0.03


def test_the_shipped_model_is_small():
    assert len((files("metacleo.profiling.complexity") / MODEL_FILE).read_bytes()) < 5_000_000


def test_dwnn_weighs_seven_neighbours_by_the_distance_of_the_eighth():
    [weights] = dwnn_weights(np.array([[0, 1, 1, 1, 1, 1, 2, 2.0]]))
    expected = [1, *[np.exp(-(0.767**2) / 2)] * 5, np.exp(-(1.534**2) / 2), 0]
    assert weights == pytest.approx(expected, abs=1e-3)
