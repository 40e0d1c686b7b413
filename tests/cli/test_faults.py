"""What goes wrong around a command: rivals, kills, dead servers and full disks."""

import errno
import json
import socket
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path
from threading import Thread

import pytest
from mlflow.entities import ViewType
from sqlalchemy import Engine, event

from metacleo import MetaCLEOError
from metacleo.jobs.suggest import suggest
from metacleo.repository.exchange import write_export
from metacleo.repository.seed import SeedRepository
from metacleo.tracking import lease
from metacleo.tracking.past_tasks.repository import open_repository
from metacleo.tracking.store import Store
from tests.cli.commands import answer, customers, refusal, run
from tests.servers import METACLEO, running, wait_until
from tests.stores import SmallSeed, runs_of, work_in

SUGGEST = ("suggest", "table.csv", "--target", "has left", "--time-budget", 2, "--top-h", 1)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    work_in(tmp_path, monkeypatch)
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    customers(60).to_csv("table.csv", index=False)
    return tmp_path


def test_three_users_start_at_once_on_a_store_that_does_not_exist(folder):
    words = [*METACLEO, *SUGGEST, "--n-jobs=1", "--register", "churn", "--json"]
    with ExitStack() as started:
        users = [started.enter_context(running(words, stdout=subprocess.PIPE)) for _ in range(3)]
        results = [json.loads(user.communicate()[0]) for user in users]
    versions = sorted((r["registered"]["version"], r["registered"]["alias"]) for r in results)
    assert versions == [(1, "champion"), (2, "challenger"), (3, "challenger")]
    assert [one.info.status for one in runs_of(Store(), "suggestion")] == ["FINISHED"] * 3
    assert len(runs_of(Store(), "task", ViewType.ALL)) == 2  # the neighbour and the table


KILLED_AT_THE_THIRD_ENSEMBLE = """
import os, signal
from metacleo.cli import main
from metacleo.tracking.runs import RunData

def write_files(data, *where, real=RunData.write_files, seen=[]):
    real(data, *where)
    seen += [data] * (data.tags.get("metacleo.kind") == "ensemble")
    if len(seen) == 3:
        os.kill(os.getpid(), signal.SIGKILL)

RunData.write_files = write_files
main()
"""


@pytest.mark.parametrize(
    "words",
    [("repository", "add", "table.csv", "--n-jobs=1"), ("repository", "seed", "tasks"), SUGGEST],
    ids=["add", "seed", "suggest"],
)
def test_after_a_kill_nothing_half_written_is_used_and_a_rerun_completes(store, folder, words):
    seed = SeedRepository()
    write_export([seed.record(seed.tasks()[0].task_id)], "tasks")
    with running([sys.executable, "-c", KILLED_AT_THE_THIRD_ENSEMBLE, *words]) as process:
        process.wait()
    (half,) = runs_of(store, "task")
    assert half.info.status == "RUNNING"
    assert not [task for task in answer("repository", "list")["tasks"] if task["stored"]]

    assert run(*words).exit_code == 0
    task_id = half.data.tags["metacleo.task_id"]
    assert len({one.name for one in open_repository().ensembles(task_id)}) == 12
    of_task = [r for r in runs_of(store, "ensemble") if r.data.tags["metacleo.task_id"] == task_id]
    assert len(of_task) == 12


def test_a_kill_while_the_store_is_created_leaves_one_that_opens(folder):
    with running([*METACLEO, "repository", "list"]) as process:
        wait_until(lambda: any(p.stat().st_size > 100_000 for p in folder.rglob("*.db")), process)
    assert answer("repository", "list")["tasks"]


def test_a_live_writer_is_waited_for_and_a_silent_one_is_not(store, monkeypatch):
    monkeypatch.setattr(lease, "_SILENT_SECONDS", 1.5)
    monkeypatch.setattr(lease, "_BEAT_SECONDS", 0.1)
    repository, record = open_repository(), SmallSeed().record(SmallSeed().tasks()[0].task_id)
    task_id, experiment_id = record.summary.task_id, repository.experiment_id
    store.client.set_experiment_tag(experiment_id, "metacleo.writing.elsewhere.0", f"{task_id} 1 a")
    second = Thread(target=repository.add, args=[record])
    with lease.sole_writer(store, experiment_id, task_id):
        second.start()
        second.join(3)
        assert not runs_of(store, "task")
    second.join()
    assert len(runs_of(store, "task")) == 1


@pytest.mark.parametrize("accepts", [False, True], ids=["down", "silent"])
def test_a_dead_server_is_named_before_the_table_is_read(folder, monkeypatch, accepts):
    monkeypatch.setattr("metacleo.tracking.connection.connecting._PATIENCE_SECONDS", 1)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        if accepts:
            deaf.listen()
        address = f"127.0.0.1:{deaf.getsockname()[1]}"
        monkeypatch.setenv("MLFLOW_TRACKING_URI", f"http://ann:sesame@{address}")
        for words in (("suggest", "absent.csv"), ("predict", "models:/a/1", "absent.csv")):
            message = refusal(*words)
            assert f"at http://{address} does not answer" in message
            assert "sesame" not in message


def test_on_a_full_disk_the_model_goes_where_there_is_room(store, folder, monkeypatch):
    def no_more_pages(connection, *rest):
        connection.connection.execute("pragma max_page_count = 1")  # never below its size

    def any_pages(connection, *rest):
        connection.connection.execute("pragma max_page_count = 1000000")

    def write_text(path, *arguments, real=Path.write_text, **options):
        if path.parents[2] == folder:  # a draft of the saved fit
            raise OSError(errno.ENOSPC, "No space left on device")
        return real(path, *arguments, **options)

    def fill(result):
        event.listen(Engine, "before_cursor_execute", no_more_pages)

    monkeypatch.setattr(Path, "write_text", write_text)
    with pytest.raises(MetaCLEOError, match="disk is full") as caught:
        try:
            suggest("table.csv", "has left", {"refine_trials": 2}, register="churn", on_result=fill)
        finally:
            event.remove(Engine, "before_cursor_execute", no_more_pages)
    (kept,) = folder.rglob("metacleo-*")
    assert kept.parent == folder / "data" / "metacleo"
    assert str(kept) in caught.value.__notes__[0]

    event.listen(Engine, "before_cursor_execute", any_pages)
    logged, again = answer("log", kept), answer("log", kept)
    event.remove(Engine, "before_cursor_execute", any_pages)
    assert (logged["remembered"], logged["version"]["alias"]) == (True, "champion")
    assert again == logged | {"remembered": False, "version": None}
    (suggestion,) = runs_of(store, "suggestion")
    assert (suggestion.info.status, len(suggestion.outputs.model_outputs)) == ("FINISHED", 1)
    names = [one.info.run_name for one in runs_of(store, "candidate")]
    assert len(names) == len(set(names)) > 1

    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{folder / 'other.db'}")
    elsewhere = answer("log", kept)
    assert answer("log", kept)["run_id"] == elsewhere["run_id"] != logged["run_id"]
    assert "not a folder" in refusal("log", folder)
