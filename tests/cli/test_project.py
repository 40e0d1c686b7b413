"""`mlflow run` against a real server, from a folder that is not the project's."""

import json
import os
import subprocess
import sys
from pathlib import Path

import mlflow
import pandas as pd
import pytest
import requests

from metacleo.tracking.store import Store
from tests.cli.commands import customers
from tests.servers import MLFLOW, serving
from tests.stores import runs_of, work_in

PROJECT = Path(__file__).parents[2]


@pytest.fixture
def server(store):
    with serving("server", f"--backend-store-uri={store.uri}") as address:
        yield address


def launched(entry_point, *given):
    launch = [*MLFLOW, "run", str(PROJECT), "-e", entry_point, "--env-manager", "local"]
    parameters = [f"-P{one}" for one in (*given, "json=true")]
    return json.loads(subprocess.check_output([*launch, *parameters]))


def test_from_a_suggestion_to_a_served_and_retrained_champion(server, tmp_path, monkeypatch):
    (tmp_path / "my work").mkdir()
    work_in(tmp_path / "my work", monkeypatch)
    monkeypatch.setenv("MLFLOW_TRACKING_URI", server)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    monkeypatch.setenv("MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT", "true")  # the launcher's own
    customers().to_csv("my table.csv", index=False)
    data = "data=my table.csv"
    result = launched("suggest", data, "target=has left", "top_h=2", "stored_rows=false")

    (run,) = runs_of(Store(server), "suggestion")
    assert (run.info.run_id, run.info.status) == (result["run_id"], "FINISHED")
    assert run.data.tags["mlflow.project.entryPoint"] == "suggest"
    assert run.data.tags["metacleo.holds_rows"] == "false"
    assert [output.model_id for output in run.outputs.model_outputs] == [result["model_uri"][8:]]

    refined = launched("refine", f"run_id={result['run_id']}", data, "trials=2", "remember=false")
    champion = launched("register", f"run_id={refined['run_id']}", "name=churn")["model_uri"]
    with serving("models", "serve", f"--model-uri={champion}", "--env-manager=local") as address:
        check_requests(f"{address}/invocations", mlflow.pyfunc.load_model(champion))

    table = customers(600, seed=2)
    table.assign(age=table.age + 30).to_csv("my table.csv", index=False)
    retrained = launched("retrain", f"model_uri={champion}", data, "promote=true")
    assert retrained["registered"] == {
        "name": "churn",
        "version": 2,
        "alias": "champion",
        "declined": None,
    }
    assert not Path("mlflow.db").exists()


def check_requests(address, model):
    rows = customers(20, seed=1).astype({"age": "Int64"}).iloc[:, ::-1]
    rows.loc[0, "age"], rows.loc[1, "[red]plan"] = pd.NA, "unheard of"

    def as_json(frame):
        return {"json": {"dataframe_records": json.loads(frame.to_json(orient="records"))}}

    def as_csv(frame):
        return {"data": frame.to_csv(index=False), "headers": {"Content-Type": "text/csv"}}

    for part in (rows, rows[:1]):
        for request in (as_json, as_csv):
            answer = requests.post(address, **request(part)).json()["predictions"]
            pd.testing.assert_frame_equal(pd.DataFrame(answer), model.predict(part))
    for bad in (rows.drop(columns="age"), rows.assign(age="old")):
        answer = requests.post(address, **as_json(bad))
        assert answer.status_code == 400
        assert "'age'" in answer.json()["message"]
