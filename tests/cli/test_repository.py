import json

import mlflow

from tests.cli.commands import customers, run
from tests.stores import SmallSeed, runs_of


def listed():
    tasks = json.loads(run("repository", "list", "--json").stdout)["tasks"]
    return {task["name"]: task["stored"] for task in tasks}


def test_seed_imports_what_is_left_and_then_nothing(store, monkeypatch):
    monkeypatch.setattr("metacleo.tracking.repository.SeedRepository", SmallSeed)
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
