import numpy as np
import pytest
from sklearn.datasets import make_classification
from sklearn.svm import SVC

from metacleo.profiling.complexity.linear_svm import hyperplane


def centred_problem(rows, columns):
    X, y = make_classification(rows, columns, flip_y=0.2, random_state=0)
    return X - X.mean(axis=0), 2 * y - 1


def objective(X, signs, weights, intercept):
    return weights @ weights / 2 + np.maximum(1 - signs * (X @ weights + intercept), 0).sum()


@pytest.mark.parametrize(("rows", "columns", "scale"), [(60, 5, 1), (600, 8, 1), (30, 80, 100)])
def test_decisions_equal_libsvms(rows, columns, scale):
    X, signs = centred_problem(rows, columns)
    X *= scale
    weights, intercept = hyperplane(X, signs)
    expected = SVC(kernel="linear", tol=1e-6).fit(X, signs).decision_function(X)
    np.testing.assert_allclose(X @ weights + intercept, expected, atol=0.01)


@pytest.mark.parametrize("rows", [100, 3000])
def test_columns_of_wildly_different_sizes_reach_the_optimum(rows):
    X, signs = centred_problem(rows, 8)
    # Larger columns need smaller weights, so the optimum can only fall.
    stretched = X * np.logspace(0, 12, 8)
    bound = objective(X, signs, *hyperplane(X, signs))
    assert objective(stretched, signs, *hyperplane(stretched, signs)) <= bound * (1 + 1e-6)
