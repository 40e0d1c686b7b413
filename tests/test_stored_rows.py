"""By default, nothing that is stored shows a single row's cells."""

from pathlib import Path

import mlflow
import numpy as np
import onnx
import pandas as pd
import pytest
from onnx.numpy_helper import to_array

from metacleo.jobs.repository import add_tables
from metacleo.jobs.suggest import suggest
from metacleo.learners.catalogue import LEARNERS, learners_for
from metacleo.learners.definition import DENSE_VIEWS
from metacleo.learners.kernel_ridge import group_means
from tests.samples import customers, fitted, recipe_of
from tests.stores import runs_of, store  # noqa: F401

ROWS = 600
rng = np.random.default_rng(0)
SALARIES = rng.lognormal(11, 0.5, ROWS)
LABELS = pd.Series(np.log(SALARIES) + rng.normal(0, 0.3, ROWS) > 11, name="label")


def graph_numbers(content):
    graph = onnx.load_from_string(content).graph
    tensors = [*graph.initializer, *(a.t for n in graph.node for a in n.attribute if a.t.dims)]
    return np.concatenate([to_array(tensor).ravel().astype(float) for tensor in tensors])


def found(values, among, tolerance=1e-11):
    among = np.sort(among[np.isfinite(among)])
    places = np.searchsorted(among, values).clip(1, len(among) - 1)
    gaps = np.minimum(abs(among[places] - values), abs(among[places - 1] - values))
    return int((gaps <= tolerance * abs(values)).sum())


def stored_files():
    return [path for path in Path().rglob("*") if path.is_file() and path.suffix != ".csv"]


@pytest.mark.parametrize("stored_rows", [False, True])
def test_no_number_is_in_the_store(store, stored_rows):  # noqa: F811
    pd.DataFrame({"salary": SALARIES, "label": LABELS}).to_csv("t.csv", index=False)
    result = suggest("t.csv", "label", {"stored_rows": stored_rows, "time_budget": 10})
    assert result.as_json()["holds_rows"] == stored_rows
    (graph,), (deciles,) = Path().rglob("graph.onnx"), Path().rglob("fingerprint.npz")
    numbers = np.r_[graph_numbers(graph.read_bytes()), np.load(deciles)["edges"].ravel()]
    assert (found(SALARIES, numbers) > 0) == stored_rows
    (run,) = runs_of(store, "suggestion")
    assert not found(SALARIES, np.array(list(run.data.metrics.values())))
    assert run.data.metrics["mf.max.mean"] == pytest.approx(np.sort(SALARIES)[-5:].mean())
    assert run.data.metrics["mf.min.mean"] == pytest.approx(np.sort(SALARIES)[:5].mean())


def test_no_view_or_learner_keeps_a_number():
    learners = [name for name in learners_for("classification") if not LEARNERS[name].stores_rows]
    recipe = recipe_of(*learners, *(("logistic_regression", view) for view in DENSE_VIEWS[1:]))
    X = pd.DataFrame({"salary": SALARIES, "bonus": [123.456, 98.765] + [np.nan] * (ROWS - 2)})
    numbers = graph_numbers(fitted(X, LABELS, recipe)[0].winner.predictor.graph.main.content)
    assert not found(np.r_[SALARIES, 123.456, 98.765], numbers)


@pytest.mark.parametrize("learner", ["decision_tree", "lightgbm", "catboost"])
@pytest.mark.parametrize("stored_rows", [False, True])
def test_no_threshold_lies_midway_between_two_rows(learner, stored_rows):
    fit, _ = fitted(
        SALARIES[:, None], LABELS, recipe_of((learner, "ordinal")), stored_rows=stored_rows
    )
    (model,) = fit.diagnostics.fold_ensemble.models[0]
    trees = model.handle.load().trees()
    thresholds = np.concatenate(getattr(trees, "borders", 0) or [t.thresholds for t in trees.trees])
    centred = np.sort(SALARIES) - model.encoders.by_name["centred"].medians
    midway = found(np.unique(thresholds), (centred[1:] + centred[:-1]) / 2, 2e-7)
    assert (midway > 0) == stored_rows


def test_kernel_centres_are_means_of_five_rows_each():
    rows = np.eye(53, dtype=np.float32)
    centres = group_means(rows, np.r_[[0] * 29, [1] * 22, 2, 3], 5)
    assert (centres > 0).sum(axis=1).tolist() == [5] * 10
    assert (centres > 0).sum(axis=0).max() == 1


def test_the_row_of_a_lone_class_is_no_class_mean():
    y = np.r_[2, LABELS[1:].astype(int)]
    fit, model = fitted(SALARIES[:, None], y, recipe_of("gaussian_nb", "qda", "lda"))
    assert model.predict_proba(SALARIES[:1, None]).shape == (1, 3)
    assert not any(m.seen[2] for (m,) in fit.diagnostics.fold_ensemble.models)


def test_no_rare_text_is_in_the_store(store):  # noqa: F811
    people = rng.integers(450, size=ROWS)
    table = pd.DataFrame(
        {
            "salary": ["secret-stray", *SALARIES[1:].round()],
            "email": [f"Secret{person}@mail.example" for person in people],
            "town": ["Secretville"] * 4 + ["Commonton", "Elsewhere"] * (ROWS // 2 - 2),
            "note": [f"please call secret{person % 200} again soon" for person in people],
            "label": LABELS,
        }
    )
    table.to_csv("t.csv", index=False)
    result = suggest(
        "t.csv", "label", {"time_budget": 10, "trust": ["email"]}, report="report.html"
    )
    assert any("secret-stray" in told["message"] for told in result.model.warnings_)
    stored = b"".join(path.read_bytes() for path in stored_files())
    assert table.email.value_counts().max() >= 5  # by chance, which does not make it a category
    rare = [
        *table.email,
        *table.note.value_counts()[lambda n: n < 5].index,
    ]
    for value in (*rare, "Secretville", "secret-stray"):
        assert value.encode() not in stored and value.lower().encode() not in stored
    assert b"commonton" in stored
    towns = result.model.predict_proba(table[:1].loc[[0, 0]].assign(town=["Secretville", "New"]))
    np.testing.assert_array_equal(*towns)


def test_the_lookup_stays_on_with_hashes_that_no_other_model_shares():
    X, y = customers(200)
    X, y = X.assign(remark=X.town + " at " + X.age.astype(str)), rng.permutation(y)
    rows = np.r_[:200, :40]
    one, other = (fitted(X.iloc[rows], y[rows], recipe_of("lda"))[1] for _ in range(2))
    assert one.score(X, y) == one.score(X[:1], y[:1]) == 1
    keys = [model.winner_.predictor.lookup.keys for model in (one, other)]
    assert len(keys[0]) == 200 and not np.isin(*keys).any()


def test_nearest_keeps_its_members_and_says_that_they_hold_rows():
    _, model = fitted(*customers(100), recipe_of("knn", "lda"), strategy="nearest")
    assert model.winner_.summary.holds_rows
    assert "rows" in {told["kind"] for told in model.warnings_}
    _, model = fitted(*customers(100), recipe_of("knn", "lda"))
    assert [member.learner for member in model.ensemble_.recipe.members] == ["lda"]


@pytest.mark.parametrize("asked", [False, True])
def test_an_ensemble_that_would_hold_rows_is_fitted_only_if_asked(store, monkeypatch, asked):  # noqa: F811
    pool = recipe_of(
        "knn", "lda", "qda", "sgd", "gaussian_nb", "decision_tree", "linear_svm", "bernoulli_nb"
    )
    monkeypatch.setattr(
        "metacleo.repository.seed.SeedRepository.pool_for", lambda *_: list(pool.members)
    )
    X, y = customers(120)
    X.assign(label=y).to_csv("t.csv", index=False)
    (added,) = add_tables(["t.csv"], fitted=asked, n_jobs=1)
    assert (added.holding_rows > 0) == asked
    kinds = set()
    for run in runs_of(store, "ensemble"):
        model = mlflow.sklearn.load_model(f"runs:/{run.info.run_id}/model")
        kinds.add(would_hold := "knn" in run.data.params["learners"])
        assert hasattr(model, "classes_") == (asked or not would_hold)
        assert run.data.tags["metacleo.holds_rows"] == str(asked and would_hold).lower()
        assert not hasattr(model, "classes_") or model.score(X, y) > 0.6
    assert kinds == {False, True}
