import os
import socket
from concurrent.futures import ThreadPoolExecutor
from threading import Event, Thread

import mlflow
import pytest

from metacleo import MetaCLEOError
from metacleo.tracking.calls import mlflow_calls
from metacleo.tracking.children import write_children
from metacleo.tracking.runs import RunData, finishing
from metacleo.tracking.store import Store


def new_run(store):
    return store.client.create_run(store.experiment("trial").experiment_id)


def test_artifacts_lie_beside_the_database_wherever_we_run(store, tmp_path, monkeypatch):
    (tmp_path / "elsewhere").mkdir()
    monkeypatch.chdir(tmp_path / "elsewhere")
    moved = Store("sqlite:///../mlflow.db")
    moved.client.log_text(new_run(moved).info.run_id, "text", "note.txt")
    assert len(list(tmp_path.glob("mlruns/**/note.txt"))) == 1
    assert not list((tmp_path / "elsewhere").iterdir())


def test_global_state_is_left_alone(store, tmp_path):
    before = (dict(os.environ), mlflow.get_tracking_uri())
    other = Store(f"sqlite:///{tmp_path / 'cache' / '..' / 'mlflow.db'}")
    with mlflow_calls(), finishing(other, new_run(other)):
        assert mlflow.active_run() is None
    assert (dict(os.environ), mlflow.get_tracking_uri()) == before


RETRIES = "MLFLOW_HTTP_REQUEST_MAX_RETRIES"


def test_a_job_that_ends_leaves_another_threads_settings(monkeypatch):
    monkeypatch.delenv(RETRIES, raising=False)
    before, began, may_end = dict(os.environ), Event(), Event()

    @mlflow_calls()
    def first_job():
        began.set()
        may_end.wait()

    (first := Thread(target=first_job, daemon=True)).start()
    began.wait()
    with mlflow_calls():
        may_end.set()
        first.join()
        assert os.environ[RETRIES] == "2"
    assert dict(os.environ) == before


def test_a_users_setting_wins_and_outlasts_a_failure(monkeypatch):
    monkeypatch.setenv(RETRIES, "5")
    before = dict(os.environ)
    with pytest.raises(MetaCLEOError, match="MLflow failed: no room"), mlflow_calls():
        assert os.environ[RETRIES] == "5"
        raise OSError("no room")
    assert dict(os.environ) == before


def test_a_silent_server_is_given_up_without_hurrying_other_threads(monkeypatch):
    monkeypatch.setenv("MLFLOW_HTTP_REQUEST_TIMEOUT", "1")
    monkeypatch.delenv(RETRIES, raising=False)
    with socket.create_server(("127.0.0.1", 0)) as deaf, ThreadPoolExecutor(1) as thread:
        opening = thread.submit(Store, f"http://127.0.0.1:{deaf.getsockname()[1]}")
        deaf.settimeout(60)
        with deaf.accept()[0], mlflow_calls():
            assert os.environ[RETRIES] == "2"
            assert "does not answer" in str(opening.exception())


def test_an_artifact_comes_back_and_a_missing_one_is_empty(store):
    run = new_run(store)
    RunData(files={"note.txt": "Zürich"}).write(store, run)
    assert store.read_artifact(run, "note.txt") == "Zürich".encode()
    assert store.read_artifact(run, "other.txt") == b""


def test_every_page_is_read(store, monkeypatch):
    monkeypatch.setattr("metacleo.tracking.store._PAGE", 2)
    made = [new_run(store) for _ in range(5)]
    found = store.runs(made[0].info.experiment_id, "")
    assert {run.info.run_id for run in found} == {run.info.run_id for run in made}


@pytest.mark.parametrize(("error", "status"), [(KeyError, "FAILED"), (KeyboardInterrupt, "KILLED")])
def test_a_run_always_ends(store, error, status):
    with pytest.raises(error), finishing(store, new_run(store)) as run:
        raise error
    assert store.client.get_run(run.info.run_id).info.status == status


def test_undefined_metrics_are_left_out_and_odd_names_mended(store):
    run = new_run(store)
    metrics = {"a[0]": 1.5, "b": float("inf"), "c": float("nan"), "d": None}
    RunData(metrics=metrics).write(store, run)
    assert store.client.get_run(run.info.run_id).data.metrics == {"a_0_": 1.5}


def test_a_deleted_experiment_is_named_with_the_way_out(store):
    store.client.delete_experiment(store.experiment("old").experiment_id)
    with pytest.raises(MetaCLEOError, match=r"'old' was deleted.*mlflow experiments restore"):
        store.experiment("old")


def test_children_written_into_sqlite_equal_those_of_mlflows_client(store, monkeypatch):
    def seen(run_id):
        run, client = store.client.get_run(run_id), store.client
        info = dict(run.info) | {"artifact_uri": run.info.artifact_uri.replace(run_id, "")}
        assert info.pop("start_time") <= info.pop("end_time") and info.pop("run_id") == run_id
        history = [(one.value, one.step) for one in client.get_metric_history(run_id, "mf.x")]
        return info, run.data.to_dictionary(), history, store.read_artifact(run, "a.txt")

    parent = new_run(store)
    full = {"params": {"p": 1}, "metrics": {"mf.x": 0.5}, "files": {"a.txt": "é"}}
    children = [RunData(name="it's 100%", tags={"t": "?"}, **full), RunData(name="n" * 300)]
    quick = write_children(store, parent, children)
    monkeypatch.setattr(store, "database", None)
    usual = write_children(store, parent, children)
    assert [*map(seen, quick)] == [*map(seen, usual)]
    found = store.runs(parent.info.experiment_id, "metrics.`mf.x` > 0.4 and params.p = '1'")
    assert [run.info.run_id for run in found] == [quick[0], usual[0]]
