import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import datasets

from metacleo import complexity
from tests.shared import SHARED, needs_shared, shared_task

pytestmark = pytest.mark.filterwarnings("error")


@needs_shared
@pytest.mark.parametrize("name", ["iris", "wine", "breast_cancer", "ionosphere", "credit-g"])
def test_values_equal_ecols(name):
    reference = pd.read_csv(SHARED / "reference" / "complexity.csv", index_col="measure")
    reference = reference[reference["dataset"] == name]
    loader = getattr(datasets, f"load_{name}", None)
    found = complexity(*(loader(return_X_y=True) if loader else shared_task(name)))
    errors = (found[reference.index] - reference["value"]).abs()
    assert errors[~(errors <= reference["tolerance"])].to_dict() == {}


def test_a_table_small_enough_to_work_by_hand():
    found = complexity([[0], [1], [5], [4], [7], [8]], list("aaabbb"))
    expected = {"F2": 1 / 8, "F3": 2 / 6, "F4": 2 / 6, "N1": 4 / 6, "N3": 2 / 6, "T2": 1 / 6}
    expected |= {"N2": 11 / (11 + 14), "LSC": 1 - 10 / 36, "T4": 1, "C1": 0, "C2": 0}
    assert found[list(expected)].to_dict() == pytest.approx(expected)
    assert len(found) == 22


def by_definition(numbers, categories, y):
    """Some distance measures, written as plainly as their definitions."""
    rows = len(y)
    d = (np.abs(numbers[:, None] - numbers) / np.ptp(numbers, axis=0)).sum(axis=2)
    d += categories[:, None] != categories
    same = y[:, None] == y
    near = np.zeros((rows, rows), bool)
    np.put_along_axis(near, d.argsort(kind="stable")[:, : int(0.15 * rows) + 1], True, axis=1)
    graph = ((near | near.T) & same & (d > 0)).astype(float)
    degrees = graph.sum(axis=1)
    hubs = np.abs(np.linalg.eigh(graph * d)[1][:, -1])
    return {
        "N3": np.mean(y[(d + np.diag(np.full(rows, np.inf))).argmin(axis=1)] != y),
        "LSC": 1 - np.mean(d < np.where(same, np.inf, d).min(axis=1)[:, None]),
        "Density": 1 - graph.sum() / (rows * (rows - 1)),
        "ClsCoef": 1 - np.sum(graph @ graph * graph) / (degrees @ (degrees - 1)),
        "Hubs": 1 - np.mean(hubs / hubs.max()),
    }


@pytest.mark.parametrize(("rows", "classes"), [(900, 2), (300, 12)])
def test_mixed_columns_with_ties_and_duplicates_follow_the_definitions(rows, classes):
    rng = np.random.default_rng(0)
    numbers, categories = rng.integers(9, size=(rows, 3)), rng.choice(list("abc"), rows)
    y = np.where(rng.random(rows) < 0.5, 0, rng.integers(classes, size=rows))
    found = complexity(pd.DataFrame(numbers).assign(kind=categories), y)
    expected = by_definition(numbers, categories, y)
    assert found[list(expected)].to_dict() == pytest.approx(expected, abs=1e-7)


def test_duplicates_of_another_class_are_borderline():
    found = complexity([[0], [0], [1], [1], [2], [2]], [0, 1] * 3)
    assert found[["N1", "N2", "N3", "T1", "LSC"]].tolist() == [1] * 5


def test_gaps_take_the_median_and_the_commonest_category():
    X = pd.DataFrame({"x": [1, 2, 3, 7, 9, 3.0], "kind": list("aabbaa")})
    gappy = X.copy()
    gappy.iloc[-1] = None
    pd.testing.assert_series_equal(complexity(gappy, [0, 1] * 3), complexity(X, [0, 1] * 3))


def test_constant_and_counting_columns_are_measured():
    X = pd.DataFrame({"id": range(60), "same": 1, "kind": list("abc") * 20})
    found = complexity(X, [0] * 30 + [1] * 30)
    assert found["T2"] == pytest.approx(5 / 60)
    assert found["F3"] == 0


def test_a_long_table_is_sampled_and_says_so():
    X, y = datasets.make_blobs([3000] * 9 + [300], 2, random_state=0)
    with pytest.warns(UserWarning, match="sample of 5,000 of the 27,300 rows"):
        found = complexity(X, y)
    assert found.attrs["rows_measured"] == 5000
    assert found["T2"] == 2 / 27_300


@given(st.integers(0, 10**6), st.integers(2, 40), st.integers(1, 50), st.booleans())
def test_degenerate_tables_give_values_in_range(seed, rows, columns, predicted):
    rng = np.random.default_rng(seed)
    X = rng.integers(rng.choice([1, 2, 100]), size=(rows, columns))
    X = X * rng.choice([1e-200, 0.1, 1e9, 1e300], columns)
    X[rng.random(X.shape) < rng.choice([0, 0.3])] = np.nan
    y = np.r_[0, 1, rng.integers(1, 4, rows - 2)]
    found = complexity(X, y, predicted=predicted)
    assert found.drop("T2").between(0, 1).all()
