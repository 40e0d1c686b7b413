import pickle

import numpy as np
import onnxruntime
import pandas as pd
import pytest
from sklearn.metrics import fbeta_score, make_scorer, mean_absolute_error, roc_auc_score
from sklearn.model_selection import GroupKFold, LeaveOneOut, TimeSeriesSplit

from metacleo import MetaCLEOClassifier, MetaCLEOError, MetaCLEORegressor
from metacleo.jobs.export import export
from tests.samples import customers, fitted, recipe_of


def loans(rows=400):
    """Risk rises with debt but for a dip, which an unconstrained model learns."""
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"debt": rng.uniform(0, 10, rows), "income": rng.normal(size=rows)})
    X["kind"] = rng.choice(["car", "home"], rows)
    dip = 5 * X.debt.between(5, 7) * (X.kind == "car")
    return X, 0.6 * X.debt - dip - X.income + rng.logistic(size=rows)


def along(X, column, values):
    return X[:15].loc[X.index[:15].repeat(len(values))].assign(**{column: np.tile(values, 15)})


@pytest.mark.parametrize("estimator", [MetaCLEOClassifier, MetaCLEORegressor])
def test_monotone_holds_also_in_the_export(estimator, tmp_path):
    X, risk = loans()
    is_amount = estimator is MetaCLEORegressor
    y = risk if is_amount else np.where(risk > 3.5, "bad", "good")  # the first class is positive
    metric = "mae" if is_amount else "auto"
    model = estimator(monotone={"debt": 1, "Income": -1}, metric=metric, n_jobs=1).fit(X, y)
    model.save(tmp_path / "model")
    export(str(tmp_path / "model"), tmp_path / "model.onnx")
    session = onnxruntime.InferenceSession(tmp_path / "model.onnx")
    for column, sign in (("debt", 1), ("income", -1)):
        rows = along(X, column, np.linspace(-4, 14, 200))
        inputs = {name: rows[[name]].to_numpy(object if name == "kind" else float) for name in X}
        exported = session.run(["prediction" if is_amount else "probabilities"], inputs)[0]
        own = model.predict(rows) if is_amount else model.predict_proba(rows)
        for answers in (own, exported):
            steps = sign * np.diff(answers.reshape(15, 200, -1)[:, :, 0])
            assert steps.min() >= -1e-12
            assert steps.sum(axis=1).min() > 0.1


def test_a_linear_model_drops_a_column_whose_sign_is_wrong():
    X, risk = loans()
    model = MetaCLEORegressor(learners=["ridge"], monotone={"income": 1}, n_jobs=1).fit(X, risk)
    assert not np.ptp(model.predict(along(X, "income", [-2, 2])).reshape(15, 2), axis=1).any()


def test_learners_restrict_the_search():
    model = MetaCLEOClassifier(learners=["gaussian_nb", "lda"], n_jobs=1).fit(*customers())
    assert {member.learner for member in model.ensemble_.recipe.members} <= {"gaussian_nb", "lda"}
    assert model.score_.beats_guessing


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"monotone": {"plan": 1}}, "'plan' is a category"),
        ({"monotone": {"aeg": 1}}, "closest is 'age'"),
        ({"monotone": {"age": 2}}, "Option monotone"),
        ({"monotone": {"age": 1}, "learners": ["mlp"]}, "'mlp' cannot be monotone"),
        ({"monotone": {"age": 1}, "refine_trials": 3}, "refine_trials"),
        ({"learners": ["logistic"]}, "closest is 'logistic_regression'"),
        ({"learners": ["ridge"]}, "not for classification"),
        ({"learners": ["knn"]}, "needs stored_rows"),
        ({"learners": ["mlp"], "strategy": "nearest"}, "nearest"),
        ({"metric": fbeta_score}, "The metric fbeta_score failed"),
        ({"cv": GroupKFold(3)}, "from the option group"),
        ({"cv": LeaveOneOut()}, "at most 50 splits"),
        ({"cv": [([0, 1, 2], [2, 3])]}, "tests on rows that it trains on"),
    ],
)
def test_what_cannot_be_done_is_named(options, message):
    with pytest.raises(MetaCLEOError, match=message):
        MetaCLEOClassifier(**options).fit(*customers(80))


def test_a_scorer_gives_the_score_and_sets_the_threshold():
    X, y = customers(600, share=0.2)
    scorer = make_scorer(fbeta_score, beta=4, pos_label="leaves")
    fit, model = fitted(X, y, recipe_of("logistic_regression"), metric=scorer)
    outcome, names = fit.diagnostics.outcome, model.classes_
    expected = fbeta_score(names[outcome.y], names[outcome.predicted], beta=4, pos_label="leaves")
    assert (model.score_.metric, float(model.score_)) == ("fbeta_score", pytest.approx(expected))
    assert model.score_.interval[0] < expected < model.score_.interval[1]
    assert np.mean(model.predict(X) == "leaves") > 0.27


def test_a_function_may_take_probabilities_and_is_never_stored():
    def ranking(y_true, y_score):
        return roc_auc_score(y_true, y_score)

    fit, model = fitted(*customers(), recipe_of("logistic_regression"), metric=ranking)
    assert model.score_ == pytest.approx(fit.winner.summary.promise.metrics["roc_auc"], abs=0.01)
    restored = pickle.loads(pickle.dumps(model.set_params(metric="auto")))
    assert (restored.score_.metric, restored.winner_.summary.setup.not_stored) == (
        "ranking",
        ["metric"],
    )


def test_a_loss_is_negated():
    fit, model = fitted(*loans(), recipe_of("ridge"), metric=mean_absolute_error)
    assert model.score_.metric == "neg_mean_absolute_error"
    assert model.score_ == pytest.approx(-fit.winner.summary.promise.metrics["mae"])
    assert model.score_.beats_guessing


def test_cv_decides_which_rows_are_scored():
    X, y = customers()
    y = y.mask(y.index < 10)
    fit, _ = fitted(X, y, recipe_of("logistic_regression"), cv=TimeSeriesSplit(2, test_size=50))
    diagnostics = fit.diagnostics
    assert sorted(diagnostics.task.positions[diagnostics.winner_rows]) == list(range(200, 300))


def test_a_fit_shows_its_progress_and_then_a_summary(capsys):
    X, y = customers(100)
    model = MetaCLEOClassifier(learners=["lda"], verbose=True, n_jobs=1)
    assert "MetaCLEOClassifier" in model._repr_mimebundle_()["text/html"]
    model.fit(X.assign(**{"<b>": "same"}), y)
    assert "Fitting members" in capsys.readouterr().out
    shown = model._repr_mimebundle_()
    assert f"accuracy {model.score_:.3f}" in shown["text/plain"]
    assert "&lt;b&gt;" in shown["text/html"] and "<b>" not in shown["text/html"]
