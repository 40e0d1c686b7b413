"""An analyst's month: a model fitted from a DataFrame under her own run, and all that follows."""

import mlflow
import pandas as pd
import pytest

from metacleo.jobs.predict import predict
from metacleo.jobs.suggest import suggest
from metacleo.tracking.store import Store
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
            options = {"n_jobs": 1, "drop": ["town"]}
            result = suggest(table(600, 0), "left", options, test=table(50, 1), remember=False)
            assert mlflow.active_run().info.run_id == own
        yield result, own


def test_a_job_nests_under_the_active_run(suggested):
    result, own = suggested
    child, parent = map(Store().client.get_run, (result.run_id, own))
    assert child.data.tags["mlflow.parentRunId"] == own
    assert child.info.experiment_id == parent.info.experiment_id
    assert (child.data.params["data"], parent.data.metrics) == ("DataFrame", {})


def test_a_frame_is_predicted_under_its_own_index(suggested):
    result, new = suggested[0], table(30, 2)
    predicted = predict(result.model_uri, new, keep=["id"])
    pd.testing.assert_series_equal(predicted.id, new.id)
    assert predicted.prediction.tolist() == result.model.predict(new).tolist()
