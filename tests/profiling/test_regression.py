import numpy as np
import pytest
from scipy.stats import spearmanr
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import LeaveOneOut, cross_val_predict
from sklearn.neighbors import KNeighborsRegressor
from sklearn.preprocessing import minmax_scale

from metacleo.columns.table import Table
from metacleo.profiling.complexity.regression import regression_complexity


def measures(X, y):
    table = Table(X, np.empty((len(X), 0), np.int32), (), tuple("abc"[: X.shape[1]]), ())
    found = regression_complexity(table, y).measures
    return {name.removeprefix("regression."): value for name, value in found.items()}


def test_the_measures_agree_with_independent_values():
    rng = np.random.default_rng(0)
    X = minmax_scale(rng.normal(size=(80, 3)))
    y = minmax_scale(np.sin(4 * X[:, 0]) + X[:, 1] + rng.normal(0, 0.1, 80))
    correlations = np.abs(spearmanr(X, y).statistic[-1, :-1])
    errors = LinearRegression().fit(X, y).predict(X) - y
    nearest = cross_val_predict(KNeighborsRegressor(1), X, y, cv=LeaveOneOut())
    expected = {
        "C1": correlations.max(),
        "C2": correlations.mean(),
        "L1": np.abs(errors).mean(),
        "L2": np.square(errors).mean(),
        "S3": np.square(nearest - y).mean(),
        "T2": 80 / 3,
    }
    found = measures(X, y)
    assert {name: found[name] for name in expected} == pytest.approx(expected)
    assert 0 < found["C3"] < 1
    assert 0 < found["C4"] < 1


def test_a_straight_line_is_as_easy_as_can_be():
    line = np.arange(50.0)
    found = measures(line[:, None], -2 * line)
    assert [found[name] for name in ("C3", "C4", "L1", "L3")] == pytest.approx([0] * 4, abs=1e-9)
    assert (found["S1"], found["S2"]) == pytest.approx((1 / 50, 1 / 50))
    assert found["S4"] <= (0.5 / 49) ** 2
