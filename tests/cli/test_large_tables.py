import json

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

from metacleo import load_model
from metacleo.jobs.evaluate import evaluate
from tests.cli.commands import answer, customers, run
from tests.samples import fitted, recipe_of

LABEL = ("--target", "has left")


@pytest.fixture(autouse=True)
def small_limits(monkeypatch):
    monkeypatch.setattr("metacleo.sources.streaming.batches._PART_BYTES", 2**15)
    monkeypatch.setattr("metacleo.sampling.sizes.WHOLE_CELLS", 10_000)
    monkeypatch.setattr("metacleo.sampling.sizes.SAMPLE_ROWS", 600)
    monkeypatch.setattr("metacleo.sampling.tables._TEST_ROWS", 2000)
    monkeypatch.setattr("metacleo.jobs.steps.evaluated_table._SAMPLE_ROWS", 1500)


def test_every_command_takes_the_same_sample(store):
    (table := customers(6000).sort_values("has left")).to_csv("all.csv", index=False)
    table.to_parquet("all.parquet", index=False)
    customers(4000, seed=1).to_csv("new.csv", index=False)
    quick = ("--learners", "lightgbm", "--no-remember")
    shown = answer("suggest", "all.csv", *LABEL, "--test", "new.csv", *quick)
    assert (shown["rows"], shown["table_rows"]) == (pytest.approx(600, rel=0.15), 6000)
    assert shown["test"]["accuracy"] == pytest.approx(shown["score"], abs=0.07)
    assert shown["gains"][-1]["rows"] == 1200
    assert "of the test table's 4,000 rows" in json.dumps(shown["warnings"])
    logged = store.client.get_run(shown["run_id"]).data.params
    assert (logged["rows"], logged["table_rows"]) == (str(shown["rows"]), "6000")

    assert answer("reproduce", shown["model_uri"], "all.parquet")["same"]
    again = ("retrain", shown["model_uri"], "new.csv", "--sample-rows", 300, "--no-remember")
    assert "of the table's 4,000 rows" in " ".join(run(*again).output.split())
    refined = answer("refine", shown["run_id"], "all.csv", "--trials", 1, "--no-remember")
    assert (refined["rows"], refined["table_rows"]) == (shown["rows"], 6000)
    assert answer("profile", "all.csv", *LABEL)["rows"] == 6000


def saved_model(X, y, learner, **options):
    fitted(X, y, recipe_of(learner), n_jobs=1, **options)[1].save("model")
    return load_model("model")


def test_evaluate_counts_every_row_of_classes(store):
    old, new = customers(600), customers(9000, seed=1)
    model = saved_model(
        old.drop(columns="has left"), old["has left"], "logistic_regression", positive="yes"
    )
    new = new.assign(**{"spend\x1b[2J": new["spend\x1b[2J"] + 0.001}).sort_values("has left")
    new.iloc[:1500, -1], new.iloc[::100, 2] = "gone", "gold"
    pd.concat([old, new]).to_csv("new.csv", index=False)
    found = evaluate("model", "new.csv", by=["[red]plan"]).as_json()
    y, predicted = new["has left"], model.predict(new)
    assert (found["rows"], found["scored_rows"]) == (9600, 9000)
    assert found["score"] == pytest.approx(metrics.accuracy_score(y, predicted))
    ranked = metrics.roc_auc_score(y == "yes", model.predict_proba(new)[:, 1])
    assert found["metrics"]["roc_auc"] == pytest.approx(ranked, abs=0.03)
    assert found["gains"][-1]["rows"] == 1800
    told = json.dumps(found["warnings"])
    assert "600 of the labelled rows" in told
    assert "90 of 9,600 rows have a category unseen" in told


def test_evaluate_counts_every_row_of_amounts_and_needs_no_labels(store):
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.normal(size=(9000, 3)), columns=["a", "b", "c"])
    y = (1e6 + 3 * X.a + random.normal(size=len(X))).rename("y")
    model, X, y = saved_model(X[:500], y[:500], "ridge"), X[500:], y[500:]
    X.assign(y=y).sort_values("y").to_parquet("new.parquet", index=False)
    found, predicted = evaluate("model", "new.parquet").found, model.predict(X)
    assert found.metrics["rmse"] == pytest.approx(metrics.root_mean_squared_error(y, predicted))
    assert found.metrics["mae"] == pytest.approx(metrics.mean_absolute_error(y, predicted))
    assert found.metrics["r2"] == pytest.approx(metrics.r2_score(y, predicted))
    assert found.coverage == pytest.approx(y.between(*model.predict_interval(X).T).mean())
    assert found.trusted

    X[:8000].assign(a=X.a + 100).to_csv("new-1.csv", index=False)
    X[8000:].drop(columns="a").to_csv("new-2.csv", index=False)
    with pytest.warns(UserWarning, match="new-2.csv has no column 'a'"):
        found = evaluate("model", "new-*.csv").found
    assert (found.rows, found.score, found.alarms[0]["column"]) == (8500, None, "a")
