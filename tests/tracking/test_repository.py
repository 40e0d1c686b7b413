import json
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import mlflow
import pytest
from sklearn.datasets import load_iris
from sklearn.dummy import DummyClassifier

from metacleo import MetaCLEOError
from metacleo.jobs.repository import forget_task
from metacleo.repository.records import PoolResults
from metacleo.tracking.past_tasks import task_runs
from metacleo.tracking.past_tasks.repository import MlflowRepository, open_repository
from tests.stores import SmallSeed, runs_of

SEED = SmallSeed()
IDS = [task.task_id for task in SEED.tasks()]
FIRST = SEED.record(IDS[0])


def reopen(store):
    return MlflowRepository(store, "it's 100% `past`", SEED)


def ids(repository):
    return [task.task_id for task in repository.tasks()]


def renamed(record, **changes):
    return record.model_copy(update={"summary": record.summary.model_copy(update=changes)})


@pytest.fixture
def repository(store):
    return reopen(store)


def test_a_seed_task_is_imported_once_when_first_needed(store, repository):
    assert ids(repository) == IDS
    assert not runs_of(store, "task")
    found = repository.ensembles(IDS[0])
    assert [one.model_copy(update={"run_id": None}) for one in found] == FIRST.ensembles
    assert reopen(store).ensembles(IDS[0]) == found
    assert {run.info.run_id for run in runs_of(store, "ensemble")} == {one.run_id for one in found}
    assert repository.tasks() == SEED.tasks()


def test_an_ensemble_run_holds_its_values_and_a_model_ready_to_fit(store, repository):
    record = repository.ensembles(IDS[0])[0]
    run, (parent,) = store.client.get_run(record.run_id), runs_of(store, "task")
    profile = {f"mf.{name}": value for name, value in FIRST.summary.profile.items()}
    assert run.data.metrics == {**FIRST.ensembles[0].metrics, **profile}
    assert run.data.params["fusion"] == record.recipe.fusion
    assert run.data.tags["mlflow.parentRunId"] == parent.info.run_id
    assert PoolResults.model_validate_json(store.read_artifact(parent, "pool.json")) == FIRST.pool
    X, y = load_iris(return_X_y=True)
    assert mlflow.sklearn.load_model(f"runs:/{record.run_id}/model").fit(X, y).score(X, y) > 0.8


@pytest.mark.parametrize("kinds", [["task"], ["ensemble"], ["task", "ensemble"]])
def test_what_was_deleted_never_comes_back(store, repository, kinds):
    repository.ensembles(IDS[0])
    repository.tasks()
    for run in (run for kind in kinds for run in runs_of(store, kind)):
        store.client.delete_run(run.info.run_id)
    later = reopen(store)
    assert later.ensembles(IDS[0]) == []
    assert not later.add(FIRST)
    assert (IDS[0] in ids(later)) == ("task" not in kinds)
    assert not any(runs_of(store, kind) for kind in kinds)


def test_a_deleted_task_stays_gone_after_garbage_collection(store, repository):
    repository.ensembles(IDS[0])
    for run in runs_of(store, "task") + runs_of(store, "ensemble"):
        store.client.delete_run(run.info.run_id)
    collect = ["-m", "mlflow", "gc", "--backend-store-uri", store.uri, "--tracking-uri", store.uri]
    subprocess.run([sys.executable, *collect], check=True)
    assert not runs_of(store, "task", mlflow.entities.ViewType.ALL)
    assert ids(repository) == IDS[1:]
    assert repository.ensembles(IDS[0]) == []


def test_the_index_is_cached_yet_follows_the_store(store, repository, monkeypatch):
    repository.add(renamed(FIRST, task_id="ab12", name="o'clock %"))
    (run,) = runs_of(store, "task")
    store.client.set_terminated(run.info.run_id, end_time=1)
    assert repository.tasks()[-1].name == "o'clock %"

    fetched, search = [], store.runs
    monkeypatch.setattr(store, "runs", lambda *args: fetched.extend(search(*args)) or search(*args))
    assert "ab12" in ids(reopen(store))
    assert not fetched

    store.client.delete_run(run.info.run_id)
    assert ids(repository) == IDS
    store.client.restore_run(run.info.run_id)
    repository.add(renamed(FIRST, task_id="cd34"))
    assert ids(repository) == [*IDS, "ab12", "cd34"]


def test_a_half_written_task_is_unseen_until_a_rerun_completes_it(store, repository, monkeypatch):
    record, log_model, calls = renamed(FIRST, task_id="ab12"), task_runs.log_unfitted, []

    def interrupted(*args, **kwargs):
        calls.append(log_model(*args, **kwargs))
        if len(calls) == 2:
            raise KeyboardInterrupt

    monkeypatch.setattr(task_runs, "log_unfitted", interrupted)
    with pytest.raises(KeyboardInterrupt):
        repository.add(record)
    assert (ids(repository), repository.ensembles("ab12")) == (IDS, [])

    assert repository.add(record)
    assert [one.name for one in repository.ensembles("ab12")] == [e.name for e in FIRST.ensembles]
    assert [len(runs_of(store, kind)) for kind in ("task", "ensemble")] == [1, 2]
    assert len(list(Path().glob("mlruns/**/model.pkl"))) == 2


@pytest.mark.parametrize("damage", ["cut", "gone", "newer", "unknown learner", "absurd", "code"])
def test_a_damaged_recipe_is_skipped_and_named(store, repository, tmp_path, damage):
    broken, sound = repository.ensembles(IDS[0])
    (path,) = tmp_path.glob(f"mlruns/*/{broken.run_id}/artifacts/recipe.json")
    recipe = json.loads(path.read_text())
    member = next(one for one in recipe["members"] if one["params"])
    absurd = dict.fromkeys(member["params"], 10**9)
    edits = {
        "cut": "{",
        "newer": json.dumps({**recipe, "format_version": 3}),
        "unknown learner": json.dumps({**recipe, "members": [{"learner": "x", "view": "x"}]}),
        "absurd": json.dumps({**recipe, "members": [member | {"params": absurd}]}),
        "code": json.dumps({**recipe, "members": [member | {"learner": "os.system"}]}),
    }
    path.unlink() if damage == "gone" else Path.write_text(path, edits[damage])
    assert repository.ensembles(IDS[0]) == [sound]
    assert [broken.run_id in notice["message"] for notice in repository.notices] == [True]


def test_an_ensemble_with_an_absurd_score_is_skipped_and_named(store, repository):
    broken, sound = repository.ensembles(IDS[0])
    store.client.log_metric(broken.run_id, "double_fault", -5, step=1)
    assert repository.ensembles(IDS[0]) == [sound]
    assert broken.run_id in repository.notices[0]["message"]


@pytest.mark.parametrize("edit", [{"profile": None}, {"format_version": 3}, {"rows": -1}])
def test_a_damaged_task_is_skipped_and_named(store, repository, edit):
    repository.ensembles(IDS[0])
    (run,) = runs_of(store, "task")
    store.client.set_tag(
        run.info.run_id, "metacleo.summary", json.dumps(dict(FIRST.summary) | edit)
    )
    assert ids(repository) == IDS[1:]
    assert run.info.run_id in repository.notices[0]["message"]


def test_a_summary_that_mlflow_would_cut_is_refused(store, repository):
    with pytest.raises(MetaCLEOError, match="Shorten"):
        repository.add(renamed(FIRST, credit="x" * 8000))
    assert not runs_of(store, "task")


@pytest.mark.parametrize("mishap", ["killed add", "killed forget", "deleted", "purged"])
def test_forget_leaves_no_model_and_no_summary(store, tmp_path, monkeypatch, mishap):
    def interrupt(*arguments):
        raise KeyboardInterrupt

    client, killed = (
        mlflow.MlflowClient,
        {"killed add": "log_outputs", "killed forget": "delete_tag"},
    )
    with monkeypatch.context() as patch, suppress(KeyboardInterrupt):
        if mishap in killed:
            patch.setattr(client, killed[mishap], interrupt)
        fitted = {FIRST.ensembles[0].name: DummyClassifier().fit([[0]], [0])}
        open_repository().add(renamed(FIRST, task_id="ab12", name="patients"), fitted)
        if mishap == "killed forget":
            forget_task("patients")
    if mishap == "deleted":
        (output,) = [one for run in runs_of(store, "ensemble") for one in run.outputs.model_outputs]
        store.client.delete_logged_model(output.model_id)
    if mishap not in killed:
        for run in runs_of(store, "task") + runs_of(store, "ensemble"):
            store.client.delete_run(run.info.run_id)
            if mishap == "purged":  # as `mlflow gc` does
                store.delete_artifacts(run.info.artifact_uri)
                store.client._tracking_client.store._hard_delete_run(run.info.run_id)
    assert forget_task("patients").task_id == "ab12"
    assert not [path for path in (tmp_path / "mlruns").rglob("*") if path.is_file()]
    assert not runs_of(store, "task") + runs_of(store, "ensemble")
    deleted = runs_of(store, "task", mlflow.entities.ViewType.ALL)
    assert not any("metacleo.summary" in run.data.tags for run in deleted)
