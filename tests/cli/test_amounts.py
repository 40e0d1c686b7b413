"""Every command on a table with an amount to predict, in one store."""

import mlflow
import numpy as np
import onnxruntime
import pandas as pd
import pytest

from metacleo import MetaCLEORegressor, load_model
from metacleo.tracking.store import Store
from tests.cli.commands import answer, refusal, run
from tests.samples import houses
from tests.stores import runs_of, work_in

LABEL = ("--target", "price", "--learners", "ridge", "--learners", "lightgbm")


def write(name, rows, seed, factor=1):
    X, y = houses(rows, seed)
    X.assign(price=(factor * y).map("${:,.0f}".format)).to_csv(name, index=False)


@pytest.fixture(scope="module")
def first(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        work_in(tmp_path_factory.mktemp("amounts"), patch)
        write("old.csv", 300, 0)
        write("new.csv", 300, 1)
        yield answer("suggest", "old.csv", *LABEL, "--test", "new.csv", "--register", "prices")


def test_the_task_is_told_from_the_label_and_logged(first):
    assert (first["task"], first["metric"]) == ("regression", "rmse")
    assert first["test"]["r2"] > 0.7
    metrics = mlflow.get_run(first["run_id"]).data.metrics
    assert {"rmse", "ambiguity", "residual_correlation", "mf.regression.S3"} <= set(metrics)
    assert "--task classification" in refusal("suggest", "old.csv", *LABEL, "--metric", "f1")


def test_every_way_to_predict_gives_the_same_interval(first):
    X, model = houses(300, 1)[0], load_model("models:/prices/1")
    expected = np.column_stack([model.predict(X), model.predict_interval(X)])
    run("predict", "models:/prices/1", "new.csv", "--output", "said.csv")
    run("export", "models:/prices/1", "model.onnx")
    session = onnxruntime.InferenceSession("model.onnx")
    exported = session.run(None, {name: X[[name]].to_numpy() for name in X})
    for said in pd.read_csv("said.csv"), mlflow.pyfunc.load_model("models:/prices/1").predict(X):
        assert list(said) == ["prediction", "lower", "upper"]
        np.testing.assert_allclose(said, expected, rtol=1e-5)
    np.testing.assert_allclose(np.transpose(exported), expected)


def test_a_retrain_notices_dearer_houses_and_wins(first):
    write("dearer.csv", 300, 2, factor=1.5)
    result = answer("retrain", "models:/prices/1", "dearer.csv", "--no-remember")
    assert result["comparison"]["new"] < 0.7 * result["comparison"]["old"]
    assert any("its mean was" in told["message"] for told in result["warnings"])


def test_a_winner_is_refined(first):
    result = answer("refine", first["run_id"], "old.csv", "--refine", 2, "--no-remember")
    assert (result["task"], result["score"]) == ("regression", first["score"])


def test_the_profile_has_the_measures_of_an_amount(first):
    result = answer("profile", "old.csv", "--target", "price")
    assert (result["task"], result["classes"], len(result["complexity"])) == (
        "regression",
        None,
        12,
    )
    assert result["percentiles"]["C1"] < 50  # its best column tells more than most tables'


def test_a_remembered_table_is_found_again_with_ensembles_that_can_be_fitted(first):
    write("few.csv", 80, 3)
    assert answer("suggest", "few.csv", "--target", "price", "--time-budget", 3)["remembered"]
    model = MetaCLEORegressor(time_budget=3, repository=Store().uri).fit(*houses(80, 4))
    assert model.neighbors_.task[0] == "few"
    ensemble = runs_of(Store(), "ensemble")[0].info.run_id
    unfitted = mlflow.sklearn.load_model(f"runs:/{ensemble}/model")
    assert unfitted.fit(*houses(80)).score(*houses(200, 1)) > 0.4
