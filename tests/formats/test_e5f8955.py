"""All that a user can have from commit e5f8955 opens, and gives the answers that it gave then."""

import json
import pickle
import subprocess
import sys
import tarfile
from pathlib import Path
from zipfile import ZipFile

import mlflow
import numpy as np
import pandas as pd
import pytest
from mlflow.artifacts import download_artifacts

from metacleo import load_model, read_table
from metacleo.jobs.log import log
from metacleo.jobs.predict import predict
from metacleo.jobs.refine import refine
from metacleo.jobs.repository import add_tables, export_tasks, import_seed
from metacleo.jobs.retrain import retrain
from metacleo.jobs.suggest import suggest
from metacleo.learners.member import Member
from metacleo.metalearning.planning.past_results import PastResults
from metacleo.repository.seed import SeedRepository
from metacleo.tracking.past_tasks.repository import open_repository
from metacleo.tracking.store import Store
from tests.cli.commands import answer, refusal, run
from tests.formats.unpacking import ARCHIVE, unpack
from tests.stores import runs_of, work_in

with tarfile.open(ARCHIVE) as archive:
    INDEX = json.load(archive.extractfile("index.json"))
WINNERS = {sample["sample"].removesuffix("-1"): sample for sample in INDEX["winners"]}
NO_PICKLES = "MLFLOW_ALLOW_PICKLE_DESERIALIZATION"


@pytest.fixture(autouse=True)
def samples(tmp_path, monkeypatch):
    work_in(tmp_path, monkeypatch)
    unpack(tmp_path)


def check(answers, sample):
    expected = pd.read_csv(sample["predictions"])
    pd.testing.assert_frame_equal(answers, expected, atol=1e-5, rtol=0, obj=sample["sample"])


def check_estimator(model, sample):
    new = read_table(sample["new_rows"]).drop(columns=sample["target"])
    new = new.to_numpy(float) if sample.get("input") == "array" else new
    expected = pd.read_csv(sample["predictions"])
    np.testing.assert_allclose(model.predict_proba(new), expected.iloc[:, 1:], atol=1e-5)
    np.testing.assert_array_equal(model.predict(new), expected.prediction)


def test_every_winner_predicts_as_it_did():
    for sample in WINNERS.values():
        check(predict(sample["uri"], sample["new_rows"]), sample)


def test_mlflow_and_load_model_open_a_winner():
    sample = WINNERS["learners-three"]
    check(mlflow.pyfunc.load_model(sample["uri"]).predict(read_table(sample["new_rows"])), sample)
    check_estimator(load_model(sample["uri"]), sample)


def test_fitted_ensembles_and_pickled_estimators_open():
    for sample in INDEX["ensembles"]:
        check_estimator(mlflow.sklearn.load_model(sample["uri"]), sample)
    for sample in INDEX["estimators"]:
        model = pickle.loads(Path(sample["file"]).read_bytes())
        check_estimator(model, sample)
        assert model.stored_rows and model.leaderboard_.winner[0]
        assert model.score_.interval[0] < model.score_ < model.score_.interval[1]


def test_a_saved_fit_is_logged_in_the_new_format():
    sample = INDEX["saved_fit"]
    logged = log(sample["folder"])
    assert (logged.run_id, logged.remembered) == (sample["run_id"], True)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv(NO_PICKLES, "false")
        check(predict(logged.version.uri, sample["new_rows"]), sample)


@pytest.mark.parametrize("name", ["learners-two", "roles", "no-rows"])
def test_retraining_keeps_the_options_and_knows_the_old_rows(name):
    sample = WINNERS[name]
    result = retrain(sample["uri"], sample["training"], remember=False)
    assert result.comparison.rows == 0
    assert result.model.stored_rows == sample["options"].get("stored_rows", True)
    told = [w["message"] for w in result.model.warnings_ if w["kind"] == "defaults"]
    kept = ["stored_rows"] * result.model.stored_rows + ["time"] * ("time" not in sample["options"])
    assert [message.split()[2] for message in told] == kept


def test_retraining_can_take_the_new_default():
    sample = WINNERS["default"]
    result = answer("retrain", sample["uri"], sample["training"], "--no-stored-rows")
    assert not result["holds_rows"]


@pytest.mark.parametrize("name", ["learners-two", "roles", "copies"])
def test_a_run_with_an_old_digest_matches_its_table_and_no_other(name):
    sample = WINNERS[name]
    table = read_table(sample["training"])
    table.assign(label=np.roll(table.label, 1)).to_csv("other.csv", index=False)
    assert "differs" in refusal("refine", sample["run_id"], "other.csv")
    refined = refine(sample["run_id"], sample["training"], {"refine_trials": 1}, remember=False)
    assert refined.model.score_ == load_model(sample["uri"]).score_


@pytest.mark.parametrize("study", INDEX["studies"], ids=lambda study: study["job"])
def test_an_interrupted_study_resumes(study):
    old_default = ["--stored-rows"] * (study["job"] == "suggest")
    run_id = answer(*study["command"][1:], *old_default)["run_id"]
    trials = [t for t in runs_of(Store(), "trial") if t.data.tags["mlflow.parentRunId"] == run_id]
    assert sorted(trial.info.run_name for trial in trials) == ["trial 3", "trial 4", "trial 5"]


def test_old_tasks_are_known_by_their_tables():
    own = [task for task in INDEX["tasks"] if "training" in task] + [INDEX["forgotten_task"]]
    added = add_tables([task["training"] for task in own], "label", n_jobs=1)
    assert [table.outcome for table in added] == ["known"] * len(own)
    again = suggest(own[0]["training"], "label", {"time_budget": 5})
    assert not again.remembered
    assert own[0]["task_id"] not in set(again.model.neighbors_.task_id)


def test_the_old_tasks_results_guide_a_plan():
    repository, seed = open_repository(), PastResults.of(SeedRepository())
    exported = json.loads(Path("export.json").read_text())["tasks"]
    past = PastResults.of(repository)
    assert not repository.notices
    np.testing.assert_array_equal(past.selection_gram, seed.selection_gram)
    own = past.fits.results
    assert own.tasks
    stored = {task["summary"]["task_id"]: task["pool"] for task in exported}
    for task, gram, measured in zip(own.tasks, own.selection_gram, past.fits.measured, strict=True):
        results = stored[task.task_id]
        members = [Member(**member) for member in results["members"]]
        theirs = [members.index(past.pool[place]) for place in np.flatnonzero(measured)]
        assert len(theirs) > len(past.pool) * 3 / 4
        expected = np.array(results["selection_gram"])[np.ix_(theirs, theirs)]
        np.testing.assert_allclose(gram[np.ix_(measured, measured)], expected, atol=1e-6)


def test_the_repository_and_its_export_are_whole():
    def tasks(file):
        return {
            task["summary"]["task_id"]: task for task in json.loads(Path(file).read_text())["tasks"]
        }

    export_tasks("again.json")
    assert import_seed("export.json", experiment="other") == INDEX["export"]["tasks"]
    export_tasks("imported.json", experiment="other")
    assert tasks("again.json") == tasks("imported.json") == tasks("export.json")


def test_no_old_model_is_loaded_where_pickles_are_forbidden(monkeypatch):
    monkeypatch.setenv(NO_PICKLES, "false")
    sample = WINNERS["default"]
    assert NO_PICKLES in refusal("predict", sample["uri"], sample["new_rows"])
    assert NO_PICKLES in refusal("upgrade")
    assert NO_PICKLES in refusal("upgrade", INDEX["estimators"][0]["file"])
    with pytest.raises(ValueError, match=NO_PICKLES):
        mlflow.pyfunc.load_model(sample["uri"])


def test_an_interrupted_upgrade_is_repeated_and_loses_nothing(monkeypatch):
    before = {
        name: Path(download_artifacts(s["uri"], dst_path=name)) for name, s in WINNERS.items()
    }
    upload = mlflow.MlflowClient.log_model_artifact
    calls = []

    def cut_short(client, model_id, path):
        calls.append(model_id)
        if len(calls) == 5:
            Path(path).write_text("")
        upload(client, model_id, path)
        if len(calls) == 5:
            raise KeyboardInterrupt

    monkeypatch.setattr(mlflow.MlflowClient, "log_model_artifact", cut_short)
    assert run("upgrade").exit_code == 130
    assert run("upgrade").stdout.count("Upgraded") >= len(WINNERS) + len(INDEX["ensembles"]) - 4
    assert "Nothing" in run("upgrade").stdout
    for sample in INDEX["ensembles"]:
        check_estimator(mlflow.sklearn.load_model(sample["uri"]), sample)
    monkeypatch.setenv(NO_PICKLES, "false")
    for name, sample in WINNERS.items():
        check(predict(sample["uri"], sample["new_rows"]), sample)
        with ZipFile(download_artifacts(f"runs:/{sample['run_id']}/format-1.zip")) as kept:
            for file in filter(Path.is_file, before[name].glob("*/*")):
                assert kept.read(file.relative_to(before[name]).as_posix()) == file.read_bytes()
            assert b"scikit-learn" in kept.read("requirements.txt")
    assert not list(Path("mlruns").rglob("predictor.bin"))
    sample = WINNERS["learners-two"]
    check(mlflow.pyfunc.load_model(sample["uri"]).predict(read_table(sample["new_rows"])), sample)
    assert retrain(sample["uri"], sample["training"], remember=False).comparison.rows == 0


def test_an_estimators_file_and_a_folder_are_upgraded():
    sample, saved = INDEX["estimators"][0], INDEX["saved_fit"]
    old = Path(sample["file"]).read_bytes()
    for path in (sample["file"], saved["folder"]):
        assert "Upgraded" in run("upgrade", path).stdout
        assert "Nothing" in run("upgrade", path).stdout
    assert Path(f"{sample['file']}.format-1").read_bytes() == old
    program = "import pickle, sys; pickle.load(open(sys.argv[1], 'rb')); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", program, sample["file"]], text=True)
    assert "metacleo.migrations" not in modules and "lightgbm" not in modules
    check_estimator(pickle.loads(Path(sample["file"]).read_bytes()), sample)
    for folder in (saved["folder"], f"{saved['folder']}.format-1"):
        check(predict(folder, saved["new_rows"]), saved)
    assert log(saved["folder"]).version.name == saved["register_as"]
    Path("other.pickle").write_bytes(pickle.dumps([1]))
    assert "no fitted estimator" in refusal("upgrade", "other.pickle")
