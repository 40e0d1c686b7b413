"""MLflow's own Databricks clients, against a stand-in for the service."""

from pathlib import Path

import pytest
from mlflow.store.artifact.artifact_repo import ArtifactRepository
from mlflow.store.artifact.local_artifact_repo import LocalArtifactRepository

from metacleo.tracking.store import Store
from tests.cli.commands import answer, customers, refusal, run
from tests.databricks_server import USER, databricks_server
from tests.servers import serving


@pytest.fixture
def workspace(store, monkeypatch):
    words = [f"--backend-store-uri={store.uri}", f"--default-artifact-root={Path.cwd() / 'files'}"]
    with serving("server", *words) as mlflow, databricks_server(mlflow) as address:
        settings = {
            "MLFLOW_TRACKING_URI": "databricks",
            "DATABRICKS_HOST": address,
            "DATABRICKS_TOKEN": "sesame",
            "MLFLOW_USE_DATABRICKS_SDK_MODEL_ARTIFACTS_REPO_FOR_UC": "true",
            "DATABRICKS_DISABLE_EXPERIMENTAL_FILES_API_CLIENT": "true",
        }
        for name, value in settings.items():
            monkeypatch.setenv(name, value)
        yield


def test_a_model_is_registered_in_unity_catalog_and_kept_files_are_named(workspace, monkeypatch):
    fit = ("suggest", "table.csv", "--target", "has left", "--time-budget", 1, "--register")
    assert "CATALOG.SCHEMA.MODEL" in refusal(*fit, "churn")
    customers().to_csv("table.csv", index=False)
    result = answer(*fit, "main.sales.churn")
    names = {one.name for one in Store().client.search_experiments()}
    assert names >= {f"/Users/{USER}/metacleo", "/Shared/metacleo-repository"}
    assert answer("register", result["run_id"], "main.sales.churn")["version"] == 1
    champion = "models:/main.sales.churn@champion"
    assert len(run("predict", champion, "table.csv").stdout.splitlines()) == 151
    customers(300, seed=1).to_csv("new.csv", index=False)
    retrained = answer("retrain", champion, "new.csv", "--promote", "--no-remember")
    assert retrained["registered"]["version"] == 2

    # What MLflow's class for a Databricks run's files inherits.
    does_nothing = ArtifactRepository.delete_artifacts
    monkeypatch.setattr(LocalArtifactRepository, "delete_artifacts", does_nothing)
    assert "did not delete the files" in refusal("repository", "forget", "table")
    assert "table" not in {task["name"] for task in answer("repository", "list")["tasks"]}
