"""Versions, promotions and their clean-up, on one store with a few tiny fits."""

import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from threading import Barrier

import mlflow
import numpy as np
import pandas as pd
import pytest
from mlflow.entities import ViewType

from metacleo import load_model, log_model
from metacleo.jobs.register import register
from metacleo.jobs.retrain import retrain
from metacleo.jobs.suggest import suggest
from metacleo.tracking.children import write_children
from metacleo.tracking.models.logged import log_model as log_with_run
from metacleo.tracking.models.winners import copy_winner, winner_tags
from metacleo.tracking.runs import RunData
from metacleo.tracking.store import Store
from metacleo.tracking.suggestions.suggestion_run import SuggestionRun
from tests.cli.commands import answer, refusal, run
from tests.stores import runs_of, work_in

QUICK = {"time_budget": 1, "top_h": 1, "n_jobs": 1}
OUTPUTS = {"remember": False, "experiment": "team"}


def points(rows, seed, noise=0.0):
    random = np.random.default_rng(seed)
    table = pd.DataFrame(random.normal(size=(rows, 2)).round(3), columns=["a", "b"])
    return table.assign(side=np.where(table.sum(axis=1) > random.normal(0, noise, rows), "l", "r"))


def versions(name):
    return [int(version.version) for version in Store().versions(name)]


@pytest.fixture(scope="module")
def good(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        work_in(tmp_path_factory.mktemp("registry"), patch)
        points(200, 0, 0.3).to_csv("good.csv", index=False)
        yield suggest("good.csv", "side", QUICK, register="main", **OUTPUTS)


@pytest.fixture(scope="module")
def other(good):
    """The same name of the label, but other classes."""
    table = points(60, 1, 1).replace({"l": "up", "r": "down"})
    return suggest(table, "side", QUICK, **OUTPUTS)


def test_another_label_joins_only_when_asked(good, other):
    register(good.run_id, "labels")
    points(60, 0).rename(columns={"side": "hand"}).to_csv("hand.csv", index=False)
    before = len(runs_of(Store(), "suggestion"))
    assert "'hand'" in refusal("suggest", "hand.csv", "--target=hand", "--register=labels")
    assert len(runs_of(Store(), "suggestion")) == before
    assert "'down'" in refusal("register", other.run_id, "labels")
    assert answer("register", other.run_id, "labels", "--new-label")["alias"] == "challenger"
    assert "--new-label" in refusal("register", other.run_id, "labels", "--promote")
    assert "cannot be named" in refusal("register", good.run_id, "a\tb")


def test_two_registrations_at_once_make_one_version(good):
    together = Barrier(2)

    def promote(name):
        together.wait(30)
        return register(good.run_id, name, promote=True)

    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(promote, ["twice"] * 2)
    assert (first, first.alias, versions("twice")) == (second, "champion", [1])
    assert not Store().client.get_registered_model("twice").tags


def test_a_better_champion_that_came_during_the_fit_stays(good):
    weak = suggest(points(60, 2), "side", QUICK | {"drop": ["b"]}, register="raced", **OUTPUTS)
    result = retrain(
        weak.version.uri,
        points(300, 3, 0.3),
        promote=True,
        remember=False,
        on_result=lambda result: register(good.run_id, "raced", promote=True),
    )
    client, promotion = Store().client, result.as_json()["promotion"]
    assert client.get_model_version_by_alias("raced", "champion").run_id == good.run_id
    assert not promotion["promoted"] and "champion" in promotion["reason"]
    assert client.get_model_version("raced", "3").tags["metacleo.declined"] == promotion["reason"]
    experiment_id = client.get_run(result.run_id).info.experiment_id
    assert client.get_experiment(experiment_id).name == "team"


def test_predict_names_the_version_and_records_it(good, monkeypatch):
    client = Store().client
    monkeypatch.setenv("MLFLOW_RUN_ID", run_id := client.create_run("0").info.run_id)
    assert "is models:/main/1" in run("predict", "models:/main@champion", "good.csv").stderr
    assert client.get_run(run_id).data.tags["metacleo.model_version"] == "models:/main/1"


def test_a_downloaded_winner_is_logged_once_in_another_store(good, monkeypatch):
    folder = mlflow.artifacts.download_artifacts("models:/main/1", dst_path="download")
    assert answer("log", folder)["model_uri"] == good.model_uri
    expected = run("predict", folder, "good.csv").stdout
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{Path('other.db').resolve()}")
    logged = answer("log", folder, "--register", "moved")
    assert answer("log", folder, "--register", "moved") == logged
    shutil.rmtree(folder)
    assert run("predict", "models:/moved@champion", "good.csv").stdout == expected
    assert load_model("models:/moved/1").score_ == good.model.score_


def test_clean_removes_only_what_is_ours_old_and_unregistered(good):
    store = Store()
    client = store.client
    plain = suggest(points(40, 0, 1), "side", QUICK, remember=False, experiment="old")
    plain.model.save(folder := Path("plain"))
    purged, shared, by_hand = (
        SuggestionRun.begin(store, "old", RunData(tags={"metacleo.kind": "suggestion"}))
        for _ in range(3)
    )
    for one in (purged, shared, by_hand):
        save = partial(copy_winner, plain.winner.with_summary(run_id=one.run_id), folder)
        log_with_run(store, one.run, save, RunData(name="model", tags=winner_tags(plain.winner)))
        trial = RunData(name="trial 0", tags={"metacleo.kind": "trial"}, files={"a": "b"})
        write_children(store, one.run, [trial])
        client.set_terminated(one.run_id)
    experiment_id = store.experiment("old").experiment_id
    added = client.create_run(experiment_id, tags={"mlflow.parentRunId": shared.run_id})
    client.set_terminated(added.info.run_id)
    client.create_registered_model("by hand")
    client.create_model_version("by hand", f"runs:/{by_hand.run_id}/model")
    with mlflow.start_run(experiment_id=experiment_id) as own:
        own_model = log_model(plain.model)
    for run_id in (purged.run_id, own.info.run_id):
        client.delete_run(run_id)
        store.delete_artifacts(client.get_run(run_id).info.artifact_uri)
        client._tracking_client.store._hard_delete_run(run_id)  # as `mlflow gc` does

    def on_disk():
        return sum(path.stat().st_size for path in Path("mlruns").rglob("*") if path.is_file())

    before, command = on_disk(), ("clean", "--experiment=old", "--older-than")
    assert answer(*command, "1h", "--yes")["suggestions"] == []
    listed = answer(*command, "0d")
    assert on_disk() == before
    assert {one["run_id"] for one in listed["suggestions"]} == {plain.run_id, purged.run_id}
    assert set(listed["kept"]) == {shared.run_id, by_hand.run_id}
    assert "Removed" in run(*command, "0d", "--yes").stdout
    assert before - on_disk() == listed["bytes"] > 0
    left = store.runs(experiment_id, "", ViewType.ACTIVE_ONLY)
    assert {one.data.tags.get("mlflow.parentRunId", one.info.run_id) for one in left} == set(
        listed["kept"]
    )
    assert load_model(own_model.model_uri) and load_model(f"runs:/{by_hand.run_id}/model")
    assert answer(*command, "0d")["suggestions"] == []
    assert "no age" in refusal(*command, "90")


def test_commands_that_fit_nothing_import_no_training_library(store):
    points(40, 0, 1).to_csv("table.csv", index=False)
    result = suggest("table.csv", "side", QUICK, remember=False)
    commands = [
        ["register", result.run_id, "sides"],
        ["predict", "models:/sides@champion", "table.csv", "--output=scores.csv"],
        ["export", f"runs:/{result.run_id}/model", "model.onnx"],
        ["clean", "--older-than=0h"],
    ]
    program = (
        "import sys; from metacleo.cli import main; "
        f"[main(words, standalone_mode=False) for words in {commands}]; print(*sys.modules)"
    )
    imported = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert not {"sklearn", "lightgbm", "matplotlib"} & set(imported)
    assert Path("scores.csv").exists() and Path("model.onnx").exists()
