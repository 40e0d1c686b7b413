import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import accuracy_score, root_mean_squared_error

from metacleo import MetaCLEOError
from metacleo.assessment.evaluation import Evaluation
from metacleo.sources.examples import Examples
from tests.samples import customers, fitted, recipe_of


@pytest.fixture(scope="module")
def model():
    return fitted(*customers(600), recipe_of("logistic_regression"), n_jobs=1)[1]


def evaluated(model, X, y=None):
    labels = pd.Series(np.nan, X.index) if y is None else y
    return Evaluation.of(model.winner_, Examples(X, labels, None, {}), X[[]])


def test_fresh_rows_seldom_raise_the_alarm(model):
    assert sum(not evaluated(model, *customers(150, seed)).trusted for seed in range(1, 41)) <= 2


def test_without_labels_it_tells_the_score_of_a_harder_mix_of_rows(model):
    X, y = customers(4000, 1)
    hard = X.age.between(40, 50)
    found, truth = evaluated(model, X[hard]), accuracy_score(y[hard], model.predict(X[hard]))
    assert found.estimated == pytest.approx(truth, abs=0.04)
    assert found.estimated < model.score_ - 0.05
    assert (found.trusted, list(found.drift), found.score) == (True, ["age"], None)


@pytest.mark.parametrize(
    ("change", "kind", "words"),
    [
        (lambda age: age * 12, "unit", "times those in training"),
        (lambda age: age / 2.2, "unit", "about 1/2"),
        (lambda age: age - 100, "unit", "lie around"),
        (lambda age: age.astype(str) + " moons", "unit", "cannot be read"),
        (lambda age: np.nan, "blank", "gone blank"),
        (lambda age: 0, "blank", "only zeros"),
    ],
)
def test_a_spoiled_column_is_named(model, change, kind, words):
    X, _ = customers(200, 1)
    (alarm,) = evaluated(model, X.assign(age=change(X.age))).alarms
    assert (alarm["kind"], alarm["column"]) == (kind, "age")
    assert words in alarm["message"]


def test_one_stray_value_is_an_error_and_not_a_new_unit(model):
    X, _ = customers(200, 1)
    with pytest.raises(MetaCLEOError, match="'old'"):
        evaluated(model, X.assign(age=["old", *X.age[1:]]))


def test_training_rows_do_not_hide_a_fall(model):
    (old_X, old_y), (X, y) = customers(600), customers(60, 1)
    X, y = pd.concat([old_X, X], ignore_index=True), pd.concat([old_y, y[::-1]], ignore_index=True)
    found = evaluated(model, X, y)
    assert [alarm["kind"] for alarm in found.alarms] == ["score"]
    assert found.score == pytest.approx(accuracy_score(y[600:], model.predict(X[600:])))


def test_a_few_labels_give_no_score(model):
    X, y = customers(100, 1)
    found = evaluated(model, X, y.where(y.index < 5))
    assert (found.trusted, found.score) == (True, None)
    assert "5 labels are too few" in found.warnings[-1]["message"]


def test_amounts_are_held_to_their_promise_and_errors_are_expected_where_they_are_large():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"size": rng.uniform(1, 10, 3000), "age": rng.normal(size=3000)})
    y = 100 * X["size"] * rng.normal(1, 0.3, len(X))
    model = fitted(X[:1000], y[:1000], recipe_of("ridge"), n_jobs=1)[1]
    X, y = X[1000:], y[1000:]
    found, (lower, upper) = evaluated(model, X, y), model.predict_interval(X).T
    assert (found.trusted, found.coverage) == (True, pytest.approx(y.between(lower, upper).mean()))
    assert [alarm["kind"] for alarm in evaluated(model, X, y * 1.5).alarms] == ["score"]
    large = X["size"] > 6
    truth = root_mean_squared_error(y[large], model.predict(X[large]))
    assert evaluated(model, X[large]).estimated == pytest.approx(truth, rel=0.15)
