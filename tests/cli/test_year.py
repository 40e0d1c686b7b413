"""Twelve months of jobs by two users of one server."""

import subprocess
import sys
from pathlib import Path

import pytest

from metacleo.tracking.store import Store
from tests.cli.commands import answer, customers
from tests.servers import serving
from tests.stores import work_in


@pytest.fixture
def become(store, tmp_path, monkeypatch):
    """Moves to a user's own folder, cache and login."""
    with serving("server", f"--backend-store-uri={store.uri}") as address:

        def become(name):
            (tmp_path / name).mkdir(exist_ok=True)
            work_in(tmp_path / name, monkeypatch)
            monkeypatch.setenv("MLFLOW_TRACKING_URI", address)
            monkeypatch.setenv("MLFLOW_TRACKING_USERNAME", name)

        yield become


def killed_at(call, *words):
    """Runs a command, which is killed outright when it makes that call of MLflow's client."""
    code = f"""import os, mlflow; from metacleo.cli import main
mlflow.MlflowClient.{call} = lambda *given, **more: os.kill(os.getpid(), 9); main()"""
    assert subprocess.run([sys.executable, "-c", code, *map(str, words)]).returncode == -9


def test_a_year_of_monthly_jobs_ends_with_the_first_version_rebuilt(become, tmp_path):
    (months := tmp_path / "months").mkdir()

    def month_ends(number, user):
        table = customers(40, number).assign(month=f"2026-{number:02}")
        table.to_csv(months / f"{number}.csv", index=False)
        become(user)

    month_ends(1, "ann")
    first = (
        "suggest",
        months / "1.csv",
        "--target=has left",
        "--time-budget=2",
        "--n-jobs=1",
        "--register=year",
    )
    first += ("--top-h=1", "--experiment=year")
    killed_at("set_registered_model_alias", *first)
    assert answer(*first)["registered"]["version"] == 1

    champion, monthly = 1, ("retrain", "models:/year@champion", months / "*.csv", "--promote")
    for number in range(2, 13):
        month_ends(number, ("ann", "bob")[number % 2])
        remember = "--remember" if number % 6 == 0 else "--no-remember"
        if number == 7:
            killed_at("log_model_artifacts", *monthly, "--window=6M", remember)
            version = answer("log", *Path.cwd().glob("metacleo-*"))["version"]
        else:
            version = answer(*monthly, "--window=6M", remember)["registered"]
        assert version["version"] == number
        champion = champion if version["declined"] else number
    store = Store()
    made = [store.client.get_run(version.run_id).data for version in store.versions("year")]
    assert int(store.client.get_model_version_by_alias("year", "champion").version) == champion > 1
    assert [int(data.params["rows"]) for data in made] == [40 * min(n, 6) for n in range(1, 13)]
    assert [data.tags["mlflow.user"] for data in made[-2:]] == ["bob", "ann"]
    assert made[0].tags["metacleo.data"] == str(months / "1.csv")
    tasks = answer("repository", "list")["tasks"]
    assert [len(task["history"]) for task in tasks if task["name"] == "1"] == [3]

    cleaned = answer("clean", "--older-than=0d", "--experiment=year", "--yes")
    assert (len(cleaned["kept"]), len(cleaned["suggestions"])) == (12, 1)  # the repeated first job
    assert answer("reproduce", "models:/year/1", months / "1.csv")["same"]
    assert answer("reproduce", "models:/year/12", months / "*.csv")["same"]
