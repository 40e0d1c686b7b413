import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

from metacleo import MetaCLEOClassifier, MetaCLEOError, MetaCLEORegressor, load_model
from metacleo.ensembles.recipe import Recipe
from metacleo.ensembles.winners.compiling import compile_predictor
from metacleo.graph.operations import NUMPY
from metacleo.learners.catalogue import learners_for
from metacleo.learners.member import Member
from tests.samples import fitted, houses, recipe_of, reviews

NEW, PRICES = houses(4000, seed=1)


def alone(learner, view, transform=None, **params):
    member = Member(learner=learner, view=view, transform=transform, params=params)
    return Recipe(members=(member,), fusion="simple_average")


@pytest.fixture(scope="module")
def model():
    return MetaCLEORegressor(time_budget=10).fit(*houses(900))


def test_the_score_holds_on_new_rows(model):
    error = metrics.root_mean_squared_error(PRICES, model.predict(NEW))
    assert model.score_.metric == "rmse"
    assert model.score_.interval[0] < error < model.score_.interval[1] < 0.5 * PRICES.std()
    assert model.score_.baseline == pytest.approx(houses(900)[1].std(ddof=0))


def test_every_metric_is_scikit_learns(model):
    said, weights = model.predict(NEW), np.arange(len(NEW)) % 3 + 1
    independent = {
        "rmse": metrics.root_mean_squared_error,
        "mae": metrics.mean_absolute_error,
        "r2": metrics.r2_score,
        "rmsle": metrics.root_mean_squared_log_error,
        "poisson": metrics.mean_poisson_deviance,
    }
    expected = {name: f(PRICES, said, sample_weight=weights) for name, f in independent.items()}
    assert model.winner_.evaluate(NEW, PRICES, weights) == pytest.approx(expected)


@pytest.mark.parametrize("coverage", [0.5, 0.9])
def test_intervals_cover_cheap_and_dear_houses_alike(model, coverage):
    said, (lower, upper) = model.predict(NEW), model.predict_interval(NEW, coverage).T
    rows = pd.DataFrame({"inside": PRICES.between(lower, upper), "width": upper - lower})
    thirds = rows.groupby(pd.qcut(said, 3)).mean()
    assert rows.inside.mean() == pytest.approx(coverage, abs=0.035)
    assert thirds.inside.min() > coverage - 0.07
    assert thirds.width.iloc[2] > 1.8 * thirds.width.iloc[0]
    assert ((lower <= said) & (said <= upper)).all()


def test_a_coverage_must_be_a_share_that_the_rows_can_show(model):
    with pytest.raises(MetaCLEOError, match="coverage is 90"):
        model.predict_interval(NEW, 90)
    with pytest.warns(UserWarning, match="Too few rows"):
        model.predict_interval(NEW, 0.99999)


def test_a_stored_model_answers_the_same(model, tmp_path):
    model.save(tmp_path / "model")
    for again in load_model(tmp_path / "model"), pickle.loads(pickle.dumps(model)):
        assert isinstance(again, MetaCLEORegressor)
        assert again.get_params()["time_budget"] == 10
        np.testing.assert_array_equal(again.predict_interval(NEW), model.predict_interval(NEW))


@pytest.mark.parametrize("transform", [None, "log_residual"])
@pytest.mark.parametrize("name", learners_for("regression"))
def test_each_learner_learns_and_its_graph_agrees(name, transform):
    member = Member(**Member.middle(name).model_dump(), transform=transform)
    fit, _ = fitted(*houses(200), Recipe(members=(member,), fusion="simple_average"), n_jobs=1)
    ensemble, task = fit.diagnostics.fold_ensemble, fit.diagnostics.task
    natively = ensemble.rule(ensemble.forward(NUMPY, task.schema.parse(NEW[:500])))
    by_graph = compile_predictor(task.schema, task.target.names, ensemble).answers(NEW[:500])
    np.testing.assert_allclose(by_graph.predicted, natively, rtol=1e-4, atol=20)
    assert metrics.r2_score(PRICES[:500], natively) > (0.3 if name == "text_svm" else 0.6)


def test_a_model_of_the_logarithm_comes_back_unbiased():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(3000, 2)))
    y = np.exp(0.5 * X[0] + rng.normal(0, 1, 3000))
    _, model = fitted(X, y, alone("ridge", "standard", "log"))
    assert model.predict(X).mean() == pytest.approx(np.exp(0.625), rel=0.06)


@pytest.mark.parametrize("metric", ["rmse", "mae", "rmsle", "poisson"])
def test_many_zeros_are_predicted_as_the_metric_wants_and_never_below_zero(metric):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(1500, 2)))
    y = rng.exponential(100, 1500) * (rng.random(1500) < 0.25 + 0.2 * np.tanh(X[0]))
    _, model = fitted(X, y, recipe_of("ridge"), metric=metric)
    assert model.predict_interval(20 * X).min() >= 0
    best = {"mae": 0, "rmsle": np.expm1(np.log1p(y).mean())}.get(metric, y.mean())
    assert np.median(model.predict(X)) == pytest.approx(best, rel=0.2, abs=0.5)
    assert model.score_.metric == metric


def test_a_trend_is_followed_into_the_future():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"day": pd.date_range("2020-01-01", periods=1000), "x": rng.normal(size=1000)})
    y = 100 + 0.2 * np.arange(1000) + 5 * np.abs(X.x) + rng.normal(0, 2, 1000)
    model = MetaCLEORegressor(time_budget=10).fit(X[:800], y[:800])
    lower, upper = model.predict_interval(X[800:]).T
    assert metrics.root_mean_squared_error(y[800:], model.predict(X[800:])) < 6
    assert y[800:].between(lower, upper).mean() > 0.8


def test_words_predict_an_amount():
    X, y = reviews(1000)
    amounts = 10 * y + np.random.default_rng(0).normal(size=1000)
    model = MetaCLEORegressor(time_budget=10).fit(X, amounts)
    new, classes = reviews(300, seed=1)
    assert model.score(new, 10 * classes) > 0.5


def test_the_nearest_tasks_ensembles_are_retrained():
    model = MetaCLEORegressor(strategy="nearest", top_h=2, time_budget=5).fit(*houses(150))
    assert model.leaderboard_.task.tolist() == [model.neighbors_.task[0]] * 2
    assert model.score(NEW, PRICES) > 0.6


def test_written_amounts_give_the_same_model():
    X, y = houses(150)
    written = y.map("${:,.0f}".format)
    models = [fitted(X, labels, recipe_of("ridge"))[1] for labels in (y, written)]
    np.testing.assert_array_equal(*(model.predict(NEW) for model in models))


@pytest.mark.parametrize(
    ("estimator", "change", "cause"),
    [
        (MetaCLEOClassifier(), lambda y: y.astype(int), "MetaCLEORegressor"),
        (MetaCLEOClassifier(metric="rmse"), lambda y: y > 3e5, "rmse is for regression"),
        (MetaCLEORegressor(metric="f1"), lambda y: y, "f1 is for classification"),
        (MetaCLEORegressor(metric="rmsle"), lambda y: y - 3e5, "never negative"),
        (MetaCLEORegressor(), lambda y: y.astype(object).mask(y.index == 7, "ask"), "'ask'"),
        (MetaCLEORegressor(), lambda y: y * 0 + 5, "5 in every row"),
        (MetaCLEORegressor(), lambda y: y * np.nan, "No row has a label"),
    ],
)
def test_a_refusal_names_its_cause(estimator, change, cause):
    X, y = houses(150)
    with pytest.raises(MetaCLEOError, match=cause):
        estimator.fit(X, change(y))


def test_huge_values_do_not_hide_that_a_model_beats_guessing():
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(400, 2)))
    y = np.exp(1.6 * X[0] + np.random.default_rng(1).normal(0, 0.6, 400))
    assert fitted(X, y, alone("ridge", "standard", "log"))[1].score_.beats_guessing
    noise = y.sample(frac=1, random_state=0, ignore_index=True)
    assert not fitted(X, noise, alone("ridge", "standard", "log"))[1].score_.beats_guessing
