"""Stores that move, folders with an old store, older servers, and the user's own state."""

import shutil
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread

import mlflow
import pytest
from mlflow.exceptions import MlflowException

from metacleo import load_model, log_model
from metacleo.tracking.lease import sole_writer
from metacleo.tracking.runs import RunData
from metacleo.tracking.store import Store
from tests.cli.commands import refusal, run
from tests.samples import customers, fitted, recipe_of

X, y = customers(100)


def note(store, experiment):
    made = store.client.create_run(store.experiment(experiment).experiment_id)
    store.client.log_text(made.info.run_id, "text", "note.txt")
    return made.info.run_id


def is_readable(store, run_id):
    return store.read_artifact(store.client.get_run(run_id), "note.txt") == b"text"


@pytest.mark.parametrize("move", [shutil.move, shutil.copytree])
def test_a_project_takes_its_models_along(store, tmp_path, monkeypatch, move):
    old, new = tmp_path / "old", tmp_path / "new 100%25 #2?"
    old.mkdir()
    shutil.copy(store.database, old)
    monkeypatch.chdir(old)
    model = fitted(X, y, recipe_of("lda"))[1]
    with mlflow.start_run(experiment_id=Store().experiment("ours").experiment_id) as logged:
        log_model(model, registered_model_name="m")
    theirs = Store().client.create_experiment("theirs", str(tmp_path / "share" / "mlruns" / "7"))
    move(old, new)
    monkeypatch.chdir(new)
    assert (load_model("models:/m/1").predict(X) == model.predict(X)).all()
    shutil.rmtree(old, ignore_errors=True)
    assert load_model(f"runs:/{logged.info.run_id}/model").classes_.size == 2
    assert is_readable(Store(), note(Store(), "ours"))
    assert len(list(new.glob("mlruns/**/note.txt"))) == 1
    assert not old.exists()
    assert "share" in Store().client.get_experiment(theirs).artifact_location


def test_files_that_a_moved_database_left_behind_are_still_read(store, tmp_path):
    before = note(store, "ours")
    (tmp_path / "new").mkdir()
    moved = Store(f"sqlite:///{shutil.copy(store.database, tmp_path / 'new')}")
    assert is_readable(moved, before) and is_readable(moved, note(moved, "ours"))
    assert len(list(tmp_path.glob("new/mlruns/**/note.txt"))) == 1


def test_files_that_went_to_a_decoded_path_are_fetched_back(store, tmp_path, monkeypatch):
    (folder := tmp_path / "a%20b").mkdir()
    shutil.copy(store.database, folder)
    monkeypatch.chdir(folder)
    (before := Store()).client.create_experiment("ours", f"{folder}/mlruns/metacleo")
    run_id = note(before, "ours")
    assert any(tmp_path.glob("a b/**/note.txt"))
    assert is_readable(Store(), run_id)
    assert [path.is_relative_to(folder) for path in tmp_path.rglob("note.txt")] == [True]


def test_an_old_file_store_is_left_alone(store):
    (meta := Path("mlruns/0/meta.yaml")).parent.mkdir(parents=True)
    meta.write_text("name: Default")
    printed = run("suggest", "sklearn:iris", "--time-budget", 1, "--register", "m", "--no-remember")
    assert "ui --backend-store-uri sqlite:" in printed.stdout
    assert run("predict", "models:/m@champion", "sklearn:iris").exit_code == 0
    assert list(meta.parent.iterdir()) == [meta]


def test_the_users_active_model_gets_none_of_our_metrics(store):
    experiment_id = store.experiment("mine").experiment_id
    mine = store.client.create_logged_model(experiment_id).model_id
    made = store.client.create_run(experiment_id)
    with mlflow.set_active_model(model_id=mine):
        RunData(metrics={f"m{number}": number for number in range(1001)}).write(store, made)
    assert len(store.client.get_run(made.info.run_id).data.metrics) == 1001
    assert not store.client.get_logged_model(mine).metrics


def test_a_server_without_logged_models_is_refused_before_the_table_is_read(monkeypatch):
    class MLflow2(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers.get("Content-Length", 0)))
            is_known = "experiments/search" in self.path
            self.send_response(200 if is_known else 404)
            self.end_headers()
            self.wfile.write(b"{}" if is_known else b"<title>404 Not Found</title>")

        do_GET = do_POST

    with ThreadingHTTPServer(("127.0.0.1", 0), MLflow2) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        monkeypatch.setenv("MLFLOW_TRACKING_URI", f"http://127.0.0.1:{server.server_port}")
        message = refusal("suggest", "absent.csv")
        server.shutdown()
    assert "needs a server of MLflow 3.0 or later" in message


def test_flags_do_not_pile_up_where_tags_cannot_be_deleted(store, monkeypatch):
    def absent(*arguments):
        raise MlflowException("404")

    monkeypatch.setattr(store.client, "delete_experiment_tag", absent)
    experiment_id = store.experiment("past").experiment_id
    for task_id in "abca":
        with sole_writer(store, experiment_id, task_id):
            pass
    tags = store.client.get_experiment(experiment_id).tags
    assert [value for key, value in tags.items() if "writing" in key] == ["-"]
