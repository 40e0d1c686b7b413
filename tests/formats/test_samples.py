"""What earlier releases stored must keep opening. Never rewrite a sample to make a test pass."""

import json
import pickle
import tarfile
from pathlib import Path

import mlflow
import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_iris

from metacleo.ensembles.recipe import Recipe
from metacleo.ensembles.winners.plan import Plan
from metacleo.jobs.log import log
from metacleo.jobs.predict import predict
from metacleo.jobs.repository import import_seed
from metacleo.jobs.retrain import retrain
from metacleo.loading import load_winner
from metacleo.tracking.past_tasks.repository import open_repository
from metacleo.tracking.runs import PARENT, RunData
from tests.stores import store  # noqa: F401

ARCHIVES = sorted(Path(__file__).parent.glob("[0-9].tar.xz"))


@pytest.fixture(autouse=True, params=ARCHIVES, ids=lambda path: path.name)
def samples(request, store):  # noqa: F811
    with tarfile.open(request.param) as archive:
        archive.extractall(filter="data")


def stored(name):
    return json.loads(Path(name).read_text())


def test_a_recipe_opens_whole():
    recipe = Recipe.model_validate_json(Path("recipe.json").read_bytes())
    assert [member.model_dump() for member in recipe.members] == stored("recipe.json")["members"]


def test_a_model_predicts_as_it_did_and_can_be_logged_and_retrained():
    expected = pd.read_csv("predictions.csv")
    pd.testing.assert_frame_equal(predict("model", "table.csv"), expected, atol=1e-5)
    served = mlflow.pyfunc.load_model(log("model").model_uri)
    pd.testing.assert_frame_equal(served.predict(pd.read_csv("table.csv")), expected, atol=1e-5)
    retrained = retrain("model", "table.csv", remember=False)
    assert retrained.model.ensemble_.recipe == Recipe(**stored("recipe.json"))
    assert retrained.comparison.rows == 0  # it knows the rows that it has seen


@pytest.mark.parametrize("samples", ARCHIVES[:1], indirect=True, ids=lambda path: path.name)
def test_every_pickled_fusion_of_format_1_works():
    members, fusions = pickle.loads(Path("fusions.pickle").read_bytes())
    for fusion, supports in fusions:
        np.testing.assert_allclose(fusion.fuse(members), supports)


@pytest.mark.parametrize("samples", ARCHIVES[1:], indirect=True, ids=lambda path: path.name)
def test_a_models_own_code_and_a_pickled_estimator_predict_as_they_did():
    table, expected = pd.read_csv("table.csv"), pd.read_csv("predictions.csv")
    served = mlflow.pyfunc.load_model("model")
    pd.testing.assert_frame_equal(served.predict(table), expected, atol=1e-5)
    estimator = pickle.loads(Path("estimator.pickle").read_bytes())
    np.testing.assert_allclose(estimator.predict_proba(table), expected.iloc[:, 1:], atol=1e-5)


@pytest.mark.parametrize("samples", ARCHIVES[1:], indirect=True, ids=lambda path: path.name)
def test_a_model_of_amounts_gives_its_intervals_and_keeps_its_recipe_and_plan():
    expected = pd.read_csv("amounts.csv")
    assert list(expected) == ["prediction", "lower", "upper"]
    pd.testing.assert_frame_equal(predict("amount_model", "prices.csv"), expected, rtol=1e-5)
    winner = load_winner("amount_model")
    assert Plan.model_validate(winner.summary.plan).weighed == winner.checked_recipe()


def test_an_ensembles_model_can_be_fitted():
    X, y = load_iris(return_X_y=True)
    assert pickle.loads(Path("ensemble.pickle").read_bytes()).fit(X, y).score(X, y) > 0.8


def check_whole(repository):
    (task,) = stored("export.json")["tasks"]
    (summary,) = [one for one in repository.tasks() if one.task_id == task["summary"]["task_id"]]
    record = repository.record(summary).model_dump(mode="json")
    assert all(ensemble.pop("run_id") for ensemble in record["ensembles"])
    assert (record, repository.notices) == (task, [])


def test_an_export_imports_whole():
    assert import_seed("export.json") == 1
    check_whole(open_repository())


def test_a_repositorys_runs_open_whole():
    repository, new_ids = open_repository(), {}
    client = repository.store.client
    for key, value in stored("repository.json")["tags"].items():
        client.set_experiment_tag(repository.experiment_id, key, value)
    for data in stored("repository.json")["runs"]:
        tags = {k: new_ids[value] if k == PARENT else value for k, value in data["tags"].items()}
        run = client.create_run(repository.experiment_id, tags=tags)
        RunData(**data).write(repository.store, run)
        client.set_terminated(run.info.run_id)
        new_ids[data["id"]] = run.info.run_id
    check_whole(repository)
