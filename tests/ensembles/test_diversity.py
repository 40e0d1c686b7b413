import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis.extra.numpy import array_shapes, arrays

from metacleo.ensembles.diversity import diversity, residual_diversity
from tests.shared import SHARED, needs_shared


@needs_shared
def test_values_equal_the_reference():
    reference = json.loads((SHARED / "reference" / "fusion.json").read_text())
    expected = reference["diversity"] | {"q_statistic": reference["diversity"]["q_mean_signed"]}
    measured = diversity(np.argmax(reference["train_proba"], axis=2) == reference["train_labels"])
    assert len(measured) == 5
    assert measured == pytest.approx({name: expected[name] for name in measured})


def test_a_lone_member_has_no_diversity():
    assert diversity(np.array([[True, True, True, False]])) == {
        "disagreement": 0,
        "double_fault": 0.25,
        "q_statistic": 1,
        "entropy": 0,
        "kohavi_wolpert": 0,
    }


@given(arrays(bool, array_shapes(min_dims=2, max_dims=2)))
def test_measures_are_bounded_and_variance_follows_from_disagreement(correct):
    measured, members = diversity(correct), len(correct)
    assert all(-1 <= value <= 1 for value in measured.values())
    expected = measured["disagreement"] * (members - 1) / (2 * members)
    assert measured["kohavi_wolpert"] == pytest.approx(expected)


def test_ambiguity_is_what_averaging_gains():
    residuals = np.random.default_rng(0).normal(size=(3, 200)) + np.linspace(-1, 1, 200)
    residuals -= residuals.mean(axis=1, keepdims=True)
    assert residual_diversity(residuals, np.ones(200)) == pytest.approx(
        {
            "ambiguity": residuals.var(axis=0).mean() / np.square(residuals).mean(),
            "residual_correlation": np.corrcoef(residuals)[np.triu_indices(3, 1)].mean(),
        }
    )
