import json
import signal
from functools import partial
from pathlib import Path

import mlflow
import numpy as np
import pandas as pd

from metacleo.checks.task import prepare_task
from metacleo.jobs import repository as jobs
from metacleo.metalearning.neighborhood import Neighborhood
from metacleo.metalearning.similarity import guiding_neighbors
from metacleo.options import Options
from metacleo.repository.building.measuring import PoolFit
from metacleo.repository.building.tasks import pool_cache
from metacleo.repository.seed import SeedRepository
from metacleo.tracking.past_tasks.repository import open_repository
from tests.cli.commands import answer, customers, run
from tests.stores import SmallSeed, runs_of


def listed():
    tasks = json.loads(run("repository", "list", "--json").stdout)["tasks"]
    return {task["name"]: task["stored"] for task in tasks}


def test_seed_imports_what_is_left_and_then_nothing(store, monkeypatch):
    monkeypatch.setattr("metacleo.tracking.past_tasks.repository.SeedRepository", SmallSeed)
    assert list(listed().values()) == [False] * 3
    assert "Imported 3 tasks" in run("repository", "seed").stdout
    assert list(listed().values()) == [True] * 3
    store.client.delete_run(runs_of(store, "task")[0].info.run_id)
    assert "Nothing" in run("repository", "seed").stdout
    assert [len(runs_of(store, kind)) for kind in ("task", "ensemble")] == [2, 6]
    assert "2 tasks" in run("repository", "list").stdout


def test_add_carries_on_past_a_failing_table_and_adds_nothing_twice(store):
    table = customers(60)
    table.to_csv("[red]churn.csv", index=False)
    result = run("repository", "add", "absent.csv", "[red]churn.csv", "--n-jobs", "1")
    assert result.exit_code == 2
    assert "absent.csv" in result.stderr
    assert "[red]churn.csv: added 12 ensembles" in result.stdout
    assert listed()["[red]churn"]

    ensembles = runs_of(store, "ensemble")
    holding = sum(one.data.tags["metacleo.holds_rows"] == "true" for one in ensembles)
    assert (f"{holding} of their models hold rows" in result.stdout) == bool(holding)
    fitted = mlflow.sklearn.load_model(f"runs:/{ensembles[0].info.run_id}/model")
    assert fitted.score(table.iloc[:, :-1], table["has left"]) > 0.6

    assert "skipped" in run("repository", "add", "[red]churn.csv", "--n-jobs", "1").stdout
    assert len(runs_of(store, "ensemble")) == 12


def test_a_teams_task_is_checked_named_and_outlives_its_retrains(store, monkeypatch):
    pool = [
        member
        for member in SeedRepository().pool_for("classification")
        if member.learner in ("qda", "lda", "sgd")
    ]
    monkeypatch.setattr(jobs, "build_records", partial(jobs.build_records, pool=pool))

    def month(number):
        table = customers(100, number).assign(day=np.arange(100) + 100 * number)
        table["refund"] = table["has left"].eq("yes") * 100 + np.random.default_rng(0).random(100)
        table.to_csv(name := f"{number}.csv", index=False)
        return name

    table = ("--target=has left", "--n-jobs=1", "--time=day", "--time-budget=2")
    refused = run("repository", "add", month(1), *table)
    assert refused.exit_code == 2 and "'refund' may give the label away" in refused.stderr
    assert "no effect: --time-budget" in refused.stderr and not runs_of(store, "task")
    table += ("--drop=refund",)
    with monkeypatch.context() as patch:  # nothing but cached predictions is left of this one
        patch.setattr(PoolFit, "results", lambda fit: signal.raise_signal(signal.SIGINT))
        assert run("repository", "add", month(9), *table).exit_code == 130
    assert run("repository", "forget", "9").exit_code == 0 and not any(pool_cache().iterdir())
    assert run("repository", "add", "1.csv", *table, "--name=churn").exit_code == 0
    teams = {one.info.run_id for one in runs_of(store, "ensemble")}

    first = answer("suggest", month(2), *table, "--top-h=1")
    answer("retrain", first["model_uri"], month(3))
    around = Neighborhood.of(
        repository := open_repository(),
        task := prepare_task(
            pd.read_csv(month(4)).drop(columns="has left"), customers(100, 4)["has left"]
        ),
        lambda tasks: guiding_neighbors(tasks, {}, {"": 1}, task.sketch),
        Options(top_h=50),
    )
    assert around.neighbors[0].task.name == "3" and not repository.notices
    offered = {record.run_id for record in around.records}
    assert len(teams & offered) > len(teams) / 2  # a recipe that came twice is offered once
    (task,) = [one for one in answer("repository", "list")["tasks"] if one["label"] == "has left"]
    assert (task["name"], task["source"], task["date"][:2]) == ("churn", "3.csv", "20")
    assert [version["name"] for version in task["history"]] == ["churn", "2", "3"]
    assert "Wrote 1 tasks" in run("repository", "export", "one.json", "--task=churn").stdout
    assert len(json.loads(Path("one.json").read_text())["tasks"]) == 3
