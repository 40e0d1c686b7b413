"""`mlflow run` against a real server, from a folder that is not the project's."""

import json
import os
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest

from metacleo.tracking.store import Store
from tests.cli.commands import customers
from tests.stores import runs_of, work_in

PROJECT = Path(__file__).parents[2]
MLFLOW = [sys.executable, "-m", "mlflow"]


@pytest.fixture
def server(store):
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = free.getsockname()
    process = subprocess.Popen(
        [
            *MLFLOW,
            "server",
            "--workers=1",
            f"--port={address[1]}",
            f"--backend-store-uri={store.uri}",
        ],
        env={**os.environ, "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"},
        start_new_session=True,
    )
    try:
        while not _listens(address):
            assert process.poll() is None
            time.sleep(0.2)
        yield f"http://127.0.0.1:{address[1]}"
    finally:
        os.killpg(process.pid, signal.SIGTERM)
        process.wait()


def _listens(address):
    with socket.socket() as probe:
        return probe.connect_ex(address) == 0


def test_suggest_adopts_the_launchers_run(server, tmp_path, monkeypatch):
    (tmp_path / "my work").mkdir()
    work_in(tmp_path / "my work", monkeypatch)
    monkeypatch.setenv("MLFLOW_TRACKING_URI", server)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    monkeypatch.setenv("MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT", "true")  # the launcher's own
    customers().to_csv("my table.csv", index=False)
    given = ["data=my table.csv", "target=has left", "top_h=2", "json=true", "stored_rows=false"]
    launch = [*MLFLOW, "run", str(PROJECT), "-e", "suggest", "--env-manager", "local"]
    result = json.loads(subprocess.check_output([*launch, *(f"-P{one}" for one in given)]))

    (run,) = runs_of(Store(server), "suggestion")
    assert (run.info.run_id, run.info.status) == (result["run_id"], "FINISHED")
    assert run.data.tags["mlflow.project.entryPoint"] == "suggest"
    assert run.data.tags["metacleo.holds_rows"] == "false"
    assert [output.model_id for output in run.outputs.model_outputs] == [result["model_uri"][8:]]
    assert not Path("mlflow.db").exists()
