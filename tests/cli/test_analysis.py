"""An analyst's month: a model fitted from a DataFrame under her own run, and all that follows."""

import io
from pathlib import Path

import mlflow
import numpy as np
import pandas as pd
import pytest

from metacleo import MetaCLEOError
from metacleo.jobs.predict import predict
from metacleo.jobs.retrain import retrain
from metacleo.jobs.suggest import suggest
from metacleo.tracking.store import Store
from tests.cli.commands import answer, refusal, run
from tests.samples import customers
from tests.stores import work_in


def table(rows, seed):
    X, y = customers(rows, seed)
    return X.assign(id=[f"C{seed}-{row}" for row in range(rows)], left=y)


@pytest.fixture(scope="module")
def suggested(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        work_in(tmp_path_factory.mktemp("analysis"), patch)
        client = Store().client
        own = client.create_run(client.create_experiment("hers")).info.run_id
        patch.setenv("MLFLOW_TRACKING_URI", Store().uri)
        with mlflow.start_run(own):
            options = {"n_jobs": 1, "drop": ["town"], "learners": ["logistic_regression"]}
            outputs = {"by": ["Town"], "register": "churn", "report": "churn.html"}
            result = suggest(table(600, 0), "left", options, test=table(50, 1), **outputs)
            assert mlflow.active_run().info.run_id == own
        yield result, own


def test_a_job_nests_under_the_active_run(suggested):
    result, own = suggested
    child, parent = map(Store().client.get_run, (result.run_id, own))
    assert child.data.tags["mlflow.parentRunId"] == own
    assert child.info.experiment_id == parent.info.experiment_id
    assert (child.data.params["data"], parent.data.metrics) == ("DataFrame", {})


def test_a_frame_is_predicted_under_its_own_index(suggested):
    result, new = suggested[0], table(30, 2).set_axis(range(100, 130))
    predicted = predict(result.model_uri, new, keep=["id"])
    pd.testing.assert_series_equal(predicted.id, new.id)
    assert predicted.prediction.tolist() == result.model.predict(new).tolist()


def test_the_report_has_the_version_the_dropped_column_and_the_cost_of_the_restriction(suggested):
    result, page = suggested[0], Path("churn.html").read_text(encoding="utf-8")
    for words in ("version 1 of churn", result.run_id, "town a", "The coefficients", "they cost"):
        assert words in page
    store, found = Store(), result.as_json()
    assert store.read_artifact(store.client.get_run(result.run_id), "report.html").decode() == page
    assert sum(group["rows"] for group in found["segments"]["town"]) == 600
    assert found["unrestricted"] == pytest.approx(found["score"], abs=0.05)
    assert not result.remembered


def test_the_top_rows_come_in_order_with_the_reasons_that_the_served_model_gives(suggested):
    (new := table(60, 3)).to_csv("new.csv", index=False)
    words = "predict", "models:/churn@champion", "new.csv", "--keep", "id"
    listed = pd.read_csv(io.StringIO(run(*words, "--top", 5, "--reasons", 2).stdout))
    highest = np.argsort(-suggested[0].model.predict_proba(new)[:, 0])[:5]
    assert listed.id.tolist() == new.id[highest].tolist()
    served = mlflow.pyfunc.load_model("models:/churn/1").predict(new.iloc[highest], {"reasons": 2})
    reasons = ["reason_1", "reason_2"]
    assert listed[reasons].to_numpy().tolist() == served[reasons].to_numpy().tolist()
    assert listed.reason_1[0].startswith(f"age = {new.age[highest[0]]:g} (+0.")


def test_an_evaluation_is_logged_and_linked_to_its_version(suggested):
    (new := table(300, 4)).to_csv("february.csv", index=False)
    found = answer("evaluate", "models:/churn@champion", "february.csv", "--by", "plan")
    assert found["score"] == pytest.approx(suggested[0].model.score(new, new.left))
    assert found["promised"]["accuracy"] == suggested[0].model.score_
    assert len(found["segments"]["plan"]) == 4
    client = Store().client
    logged, version = client.get_run(found["run_id"]), client.get_model_version("churn", "1")
    assert logged.data.metrics["observed_roc_auc"] == found["metrics"]["roc_auc"]
    assert f"models:/{logged.inputs.model_inputs[0].model_id}" == suggested[0].model_uri
    assert logged.data.tags["metacleo.model_version"] == "models:/churn/1"
    assert version.tags["metacleo.last_evaluation"] == found["run_id"]


def test_a_changed_unit_ends_with_status_3_and_a_missing_column_with_2(suggested):
    new = table(100, 5).drop(columns="left")
    new.assign(age=new.age * 12).to_csv("months.csv", index=False)
    result = run("evaluate", "models:/churn/1", "months.csv", "--report", "months.html")
    assert result.exit_code == 3
    for text in (result.stdout, Path("months.html").read_text(encoding="utf-8")):
        assert "times those in training. Has its unit changed?" in text
    new.drop(columns="age").to_csv("ageless.csv", index=False)
    assert "missing: 'age'" in refusal("evaluate", "models:/churn/1", "ageless.csv")


def test_retrain_asks_for_a_metric_that_was_code(suggested):
    def share_right(y_true, y_pred):
        return np.mean(y_true == y_pred)

    first = retrain(suggested[0].model_uri, table(200, 6), {"metric": share_right})
    assert first.comparison.metric == "share_right"
    with pytest.raises(MetaCLEOError, match="metric of your own"):
        retrain(first.model_uri, table(200, 7))
