from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from metacleo import load_model
from metacleo.runtime.reasons.explanation import reasons
from metacleo.runtime.reasons.shapley import Game
from tests.samples import customers, fitted, recipe_of, reviews


def game_of(function, rows, background, is_probability=False):
    def mixed(of_rows, backgrounds, masks):
        return function(np.where(masks, rows[of_rows], background[backgrounds]))

    starts = np.tile(function(background), (len(rows), 1))
    return Game(mixed, rows[:, None] != background, starts, is_probability)


def by_definition(function, row, background):
    """The mean, over all orders and backgrounds, of the step that each column causes."""
    credits = []
    for order in permutations(range(len(row))):
        masks = np.argsort(order) < np.arange(len(row) + 1)[:, None]
        values = [function(np.where(mask, row, background)).mean() for mask in masks]
        credits.append(np.diff(values)[np.argsort(order)])
    return np.mean(credits, axis=0)


def tangled(X):
    return X[:, 0] * X[:, 1] * X[:, 2] + np.maximum(X[:, 3], X[:, 0]) + X[:, 4]


def test_few_columns_get_the_exact_values():
    rows, background = np.split(np.random.default_rng(0).integers(-2, 3, (7, 5)), [3])
    expected = [by_definition(tangled, row, background) for row in rows]
    np.testing.assert_allclose(game_of(tangled, rows, background).shapley(), expected, atol=1e-12)


def test_thirty_columns_come_within_a_tenth():
    """Each block of five columns is a game of its own, and Shapley values add up."""
    rows, background = np.split(np.random.default_rng(0).normal(size=(9, 30)), [5])
    blocks = np.split(np.arange(30), 6)
    expected = np.hstack(
        [[by_definition(tangled, row[b], background[:, b]) for row in rows] for b in blocks]
    )
    found = game_of(lambda X: sum(tangled(X[:, b]) for b in blocks), rows, background).shapley()
    assert np.linalg.norm(found - expected) < 0.1 * np.linalg.norm(expected)


def test_one_walk_suffices_for_a_sum_of_log_odds():
    rows, background = np.split(np.random.default_rng(0).normal(size=(24, 9)), [20])
    game = game_of(lambda X: expit(X.sum(axis=1)), rows, background, is_probability=True)
    exact = game.shapley()
    assert np.linalg.norm(game.shapley(most_calls=0) - exact) < 0.1 * np.linalg.norm(exact)


@pytest.fixture(scope="module")
def churn():
    X, y = customers(400)
    X = X.assign(id=[f"C{row}" for row in range(len(X))])
    return fitted(X, y, recipe_of("lightgbm", "logistic_regression"), n_jobs=1)[1], X


def test_a_row_sums_to_the_positive_probability_also_in_a_stored_model(churn, tmp_path):
    model, X = churn
    explained = model.explain(X[5:25])
    assert list(explained) == ["base", "age", "income", "plan", "town", "joined"]
    assert explained.index.equals(X.index[5:25])
    np.testing.assert_allclose(explained.sum(axis=1), model.predict_proba(X[5:25])[:, 0], atol=1e-6)
    assert explained.base.iloc[0] == pytest.approx(0.4, abs=0.05)
    assert np.corrcoef(explained.age, X.age[5:25])[0, 1] > 0.9
    model.save(tmp_path / "model")
    pd.testing.assert_frame_equal(load_model(tmp_path / "model").explain(X[7:9]), explained[2:4])


def test_the_background_holds_no_cell_of_the_table(churn):
    model, X = churn
    background = model.winner_.predictor.background
    assert len(background.numbers) <= 16
    assert not np.isin(background.numbers, X.income.dropna()).any()


def test_importances_name_the_columns_that_the_label_depends_on(churn):
    model, X = churn
    importances = pd.Series(model.feature_importances_, X.columns)
    assert (importances.sum(), importances["id"]) == (pytest.approx(1), 0)
    assert importances.nlargest(2).index.tolist() == ["age", "plan"]


def test_reasons_are_the_largest_contributions_in_words(churn):
    model, X = churn
    row = X[:1].assign(age=80, plan="basic", income=np.nan)
    worded, explained = reasons(model.winner_.predictor, row, 6).iloc[0], model.explain(row).iloc[0]
    assert worded.reason_1 == f"age = 80 ({explained.age:+.2f})"
    assert worded.reason_2 == f"plan = basic ({explained.plan:+.2f})"
    assert worded.str.startswith("income is blank (").sum() == 1
    assert worded.reason_6 == ""


def test_of_more_classes_the_predicted_one_is_explained_and_a_text_gets_its_credit():
    X, y = reviews(300, classes=3)
    model = fitted(X, y, recipe_of("text_svm"), n_jobs=1)[1]
    explained = model.explain(X[:9])
    np.testing.assert_allclose(explained.sum(axis=1), model.predict_proba(X[:9]).max(1), atol=1e-6)
    assert explained.review.mean() > 5 * explained.price.abs().mean()


def test_an_amount_is_explained_in_its_own_unit():
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(400, 3)), columns=["a", "base", "c"])
    y = 5000 + 300 * X.a - 100 * X.base + np.random.default_rng(1).normal(0, 90, len(X))
    model = fitted(X, y, recipe_of("ridge"), n_jobs=1)[1]
    explained = model.explain(X[:20])
    np.testing.assert_allclose(explained.sum(axis=1), model.predict(X[:20]), rtol=1e-6)
    expected = (X - X.mean())[:20] * [300, -100, 0]
    np.testing.assert_allclose(explained[["a", "base.1", "c"]], expected, atol=30)
