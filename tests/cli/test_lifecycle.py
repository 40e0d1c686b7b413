"""Refining, registering and retraining, in one store."""

from pathlib import Path

import mlflow
import numpy as np
import pytest

from metacleo import load_study
from metacleo.jobs.suggest import suggest
from metacleo.tracking.store import Store
from metacleo.tracking.suggestions.trials import RunJournal
from tests.cli.commands import answer, customers, refusal, run
from tests.stores import runs_of, work_in

LABEL = ("--target", "has left", "--no-remember")


def aliases(name):
    found = Store().client.get_registered_model(name).aliases
    return {alias: int(version) for alias, version in found.items()}


def trials_of(run_id):
    trials = runs_of(Store(), "trial")
    return sorted(t.info.run_name for t in trials if t.data.tags["mlflow.parentRunId"] == run_id)


def told(result, kind):
    return [warning for warning in result["warnings"] if warning["kind"] == kind]


@pytest.fixture(scope="module")
def first(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        work_in(tmp_path_factory.mktemp("lifecycle"), patch)
        customers(300).to_csv("old.csv", index=False)
        yield answer("suggest", "old.csv", *LABEL, "--register", "it's 100%")


def test_a_version_names_its_score_data_and_run(first):
    version = Store().client.get_model_version_by_alias("it's 100%", "champion")
    (lineage,) = Store().client.get_run(first["run_id"]).inputs.dataset_inputs
    assert version.run_id == first["run_id"]
    assert float(version.tags["metacleo.score"]) == pytest.approx(first["score"])
    assert (lineage.dataset.name, lineage.dataset.digest) == (
        "old.csv",
        version.tags["metacleo.digest"],
    )


def test_refining_keeps_the_score_and_only_promotion_moves_the_champion(first):
    customers(300).iloc[:, ::-1].assign(extra=1.5).to_csv("turned.csv", index=False)
    refined = answer("refine", first["run_id"], "turned.csv", "--trials", 3, "--no-remember")
    assert trials_of(refined["run_id"]) == ["trial 0", "trial 1", "trial 2"]
    assert (refined["score"], refined["interval"]) == (first["score"], first["interval"])
    more = answer("refine", refined["run_id"], "old.csv", "--trials", 1, "--no-remember")
    assert trials_of(more["run_id"]) == ["trial 3"]
    assert load_study(more["run_id"]).trials[:3] == load_study(refined["run_id"]).trials
    assert run("reproduce", more["model_uri"], "old.csv").exit_code == 0
    assert answer("register", first["run_id"], "churn")["alias"] == "champion"
    assert answer("register", refined["run_id"], "churn")["alias"] == "challenger"
    assert aliases("churn") == {"champion": 1, "challenger": 2}
    assert answer("register", refined["run_id"], "churn", "--promote")["version"] == 2
    assert aliases("churn") == {"champion": 2}


def test_an_interrupted_study_resumes(first, monkeypatch):
    command, write = ("suggest", "old.csv", *LABEL, "--refine", 4), RunJournal.write

    def write_two(journal, record):
        if record.number == 2:
            raise KeyboardInterrupt
        write(journal, record)

    with monkeypatch.context() as patch:
        patch.setattr(RunJournal, "write", write_two)
        assert run(*command).exit_code == 130
    assert len(load_study(runs_of(Store(), "suggestion")[0].info.run_id).trials) == 2
    resumed = answer(*command)
    assert trials_of(resumed["run_id"]) == ["trial 2", "trial 3"]
    assert "4 of 4 trials" in told(resumed, "refinement")[0]["message"]


def test_mistakes_are_named_before_any_fit(first):
    before = len(runs_of(Store(), "suggestion"))
    customers(300)[1:].to_csv("other.csv", index=False)
    customers(300).drop(columns="age").to_csv("short.csv", index=False)
    assert "differs" in refusal("refine", first["run_id"], "other.csv")
    assert "'age'" in refusal("retrain", first["model_uri"], "short.csv")
    assert "--register" in refusal("retrain", first["model_uri"], "old.csv", "--promote")
    assert "a/b" in refusal("suggest", "old.csv", *LABEL, "--register", "a/b")
    assert "absent" in refusal("register", "absent", "churn")
    assert len(runs_of(Store(), "suggestion")) == before


def test_a_suspect_run_is_neither_registered_nor_remembered(first):
    table = customers(300)
    table["refund"] = (table["has left"] == "yes") * 100 + np.random.default_rng(0).random(300)
    table.to_csv("suspect.csv", index=False)
    result = answer("suggest", "suspect.csv", *LABEL[:2], "--register", "suspect")
    assert (result["registered"], result["remembered"]) == (None, False)
    assert "'refund'" in refusal("register", result["run_id"], "suspect")


def test_retraining_promotes_only_what_is_shown_to_be_no_worse(first):
    mlflow.register_model(first["model_uri"], "monthly")  # as the UI does: no tags and no alias
    Store().client.set_registered_model_alias("monthly", "champion", "1")
    command = ("retrain", "models:/monthly@champion", "new.csv", "--promote", "--no-remember")

    Path("new.csv").write_bytes(Path("old.csv").read_bytes())
    same = answer(*command)
    assert (same["comparison"]["rows"], told(same, "drift")) == (0, [])
    assert aliases("monthly") == {"champion": 1, "challenger": 2}

    table = customers(800, seed=1)
    table.assign(
        **{"has left": table["has left"].sample(frac=1, random_state=0).to_numpy()}
    ).to_csv("new.csv", index=False)
    assert told(answer(*command), "promotion")
    assert aliases("monthly") == {"champion": 1, "challenger": 3}

    table.assign(age=table.age + 30, extra=table.age).to_csv("new.csv", index=False)
    shifted = answer(*command)
    assert [warning["column"] for warning in told(shifted, "drift")] == ["age"]
    assert shifted["comparison"]["new"] > shifted["comparison"]["old"] + 0.1
    assert "extra" not in shifted["column_kinds"]
    assert aliases("monthly") == {"champion": 4, "challenger": 3}


def test_autologging_and_an_active_run_are_left_as_they_were(first):
    mlflow.sklearn.autolog(silent=True)
    try:
        with mlflow.start_run() as own:
            suggest("old.csv", "has left", {"strategy": "nearest", "top_h": 1}, remember=False)
            assert mlflow.active_run().info.run_id == own.info.run_id
    finally:
        mlflow.sklearn.autolog(disable=True)
    logged = Store().runs(own.info.experiment_id, "")
    (only,) = [one for one in logged if "metacleo.kind" not in one.data.tags]
    assert not only.data.params
