import socket
from pathlib import Path

import pandas as pd
import pytest
import yaml

from metacleo import read_table
from metacleo.jobs.repository import listed_tables
from metacleo.tracking.past_tasks.repository import open_repository
from tests.cli.commands import answer, refusal, run
from tests.openml_server import TABLE, TEST_ROWS, openml_server
from tests.samples import examples_in


@pytest.fixture
def server(store, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    from openml import config

    with openml_server() as server:
        settings = {"server": server.api, "apikey": "sesame", "connection_n_retries": 1}
        for name, value in (settings | {"_root_cache_directory": tmp_path / "openml"}).items():
            monkeypatch.setattr(config, name, value)
        yield server


@pytest.mark.parametrize("address", ["openml:data/7", "OpenML:Task/31"])
def test_id_and_ignored_columns_are_left_out_and_a_warm_cache_needs_no_server(server, address):
    table = read_table(address)
    expected = TABLE.drop(columns=["row", "note"])
    pd.testing.assert_frame_equal(table.astype({"left": str, "plan": str}), expected)
    server.answers.clear()
    refusal("profile", "openml:task/99")
    server.requests.clear()
    assert read_table(address).equals(table)
    assert not server.requests


def test_a_copy_that_an_earlier_release_cached_still_opens(server):
    from openml import config

    copy = Path(config.get_cache_directory(), "metacleo", "data-5.parquet")
    copy.parent.mkdir(parents=True)
    frame = pd.DataFrame({"left": ["yes", "no"], "age": [30, 40]})
    frame.attrs = {"name": "churn", "credit": "A. Maker", "target": "left"}
    frame.to_parquet(copy)
    examples = examples_in("openml:data/5", None)
    assert (examples.title, examples.y.name, list(examples.X)) == ("churn", "left", ["age"])
    assert examples.description["credit"] == "A. Maker"
    assert not server.requests


def test_a_task_brings_its_label_and_its_split(server):
    result = answer("suggest", "openml:task/31", "--time-budget", 2)
    run("predict", result["model_uri"], "openml:data/7", "--output", "scores.csv")
    right = pd.read_csv("scores.csv").prediction == TABLE.left
    assert result["test"]["accuracy"] == pytest.approx(right[TEST_ROWS].mean())
    (task,) = [task for task in open_repository().tasks() if task.source == "openml:task/31"]
    assert (task.name, task.credit, task.rows) == ("churn", "A. Maker", 60)
    assert answer("refine", result["run_id"], "openml:task/31", "--trials", 1)["run_id"]


@pytest.mark.parametrize(
    ("address", "cause"),
    [
        ("openml:task/99", "Unknown task"),
        ("openml:task/32", "not classification"),
        ("openml:data/8", "Checksum"),
        ("openml:data/9", "did not deliver"),
        ("openml:31", "openml:task/31"),
    ],
)
def test_a_failure_is_named(server, address, cause):
    assert cause in refusal("profile", address)


def test_a_sparse_table_with_dates_and_two_labels_keeps_the_other_label_out(server):
    examples = examples_in("openml:data/10", "left")
    assert examples.X.to_dict("list") == {"day": ["2024-01-31", "2024-02-01"], "calls": [2.5, 0]}
    assert examples.y.tolist() == ["yes", "no"]
    assert "'left', 'late'" in refusal("profile", "openml:data/10")


def test_parquet_is_preferred(server):
    assert read_table("openml:data/11").equals(TABLE.drop(columns=["row", "note"]))


def test_a_silent_server_is_given_up(server, monkeypatch):
    monkeypatch.setattr("metacleo.sources.remote.openml_api._SILENT_SECONDS", 0.2)
    with socket.create_server(("127.0.0.1", 0)) as deaf:
        monkeypatch.setattr("openml.config.server", f"http://127.0.0.1:{deaf.getsockname()[1]}")
        assert "silent" in refusal("profile", "openml:task/31")


def test_a_dead_server_is_named_without_the_key(server):
    server.shutdown()
    server.server_close()
    message = refusal("profile", "openml:task/31")
    assert "127.0.0.1" in message
    assert "sesame" not in message


def test_a_list_of_tasks_is_built_past_one_that_fails(server):
    Path("tasks.yaml").write_text("- 99\n- 31\n")
    result = run("repository", "add", "--tasks", "tasks.yaml", "--n-jobs", 1)
    assert result.exit_code == 2
    assert "openml:task/99: OpenML did not deliver" in result.stderr
    assert "openml:task/31: added 12 ensembles" in result.stdout
    repository = open_repository()
    (task,) = [task for task in repository.tasks() if task.name == "churn" and task.rows == 90]
    accuracies = [
        one.metrics["accuracy"] * len(TEST_ROWS) for one in repository.ensembles(task.task_id)
    ]
    assert accuracies == pytest.approx([round(right) for right in accuracies], abs=1e-3)


def test_the_thesis_list_names_its_74_tasks():
    path = Path(__file__).parents[2] / "conf" / "thesis_tasks.yaml"
    assert listed_tables(path) == [f"openml:task/{n}" for n in yaml.safe_load(path.read_text())]
    assert len(set(listed_tables(path))) == 74
