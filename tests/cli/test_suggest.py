"""One suggestion, followed from the terminal through MLflow to its predictions."""

import io
import json
import re
import shlex
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import mlflow
import numpy as np
import pandas as pd
import pytest

from metacleo.jobs.steps.spare_process import SpareProcess
from metacleo.jobs.suggest import suggest
from metacleo.tracking.store import Store
from tests.cli.commands import customers, refusal, run
from tests.stores import runs_of, work_in

SUGGEST = ("suggest", "my table's.csv", "--target", "has left", "--strategy", "nearest")
QUICK = (*SUGGEST, "--top-h", "2", "--n-jobs", "1", "--no-remember")


@pytest.fixture(scope="module")
def first(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        work_in(tmp_path_factory.mktemp("a folder"), patch)
        customers().to_csv("my table's.csv", index=False)
        customers(60, seed=1).to_csv("new.csv", index=False)
        result = run(*QUICK, "--test", "new.csv", "--report", "report.html", "--json")
        assert result.exit_code == 0, result.stderr
        yield SimpleNamespace(store=Store(), **json.loads(result.stdout))


def predictions(*words):
    return pd.read_csv(io.StringIO(run("predict", *words).stdout))


def test_the_run_agrees_with_the_json(first):
    logged = first.store.client.get_run(first.run_id)
    assert first.interval[0] < first.score < first.interval[1]
    assert logged.info.status == "FINISHED"
    assert logged.data.metrics["score"] == first.score
    assert logged.data.metrics["test_accuracy"] == first.test["accuracy"] > 0.6
    assert logged.data.metrics["mf.nr_class"] == 2
    model = first.store.client.get_logged_model(first.model_uri.removeprefix("models:/"))
    assert {metric.key: metric.value for metric in model.metrics}["score"] == first.score
    assert logged.data.params["top_h"] == "2"
    assert logged.data.tags["metacleo.holds_rows"] == str(first.holds_rows).lower()
    assert first.store.read_artifact(logged, "report.html") == Path("report.html").read_bytes()


def test_candidates_are_children_that_name_their_source(first):
    children = [
        one.data.tags
        for one in runs_of(first.store, "candidate")
        if one.data.tags["mlflow.parentRunId"] == first.run_id
    ]
    sources = {tags["metacleo.source_run_id"] for tags in children}
    assert sources == {row["run_id"] for row in first.leaderboard}
    assert len(sources) == 2
    assert sources <= {one.info.run_id for one in runs_of(first.store, "ensemble")}


def test_predict_gives_the_test_score_and_keeps_a_column(first):
    scored = predictions(first.model_uri, "new.csv", "--keep", "id")
    truth = pd.read_csv("new.csv")
    assert list(scored) == ["id", "prediction", "probability_=no", "probability_yes"]
    assert scored["id"].equals(truth["id"])
    assert set(scored["prediction"]) == {"'=no", "yes"}
    right = scored["prediction"].str.lstrip("'") == truth["has left"]
    assert right.mean() == pytest.approx(first.test["accuracy"])


def test_batches_do_not_change_predictions(first, monkeypatch):
    whole = predictions(first.model_uri, "my table's.csv")
    monkeypatch.setattr("metacleo.runtime.predictor._BATCH_CELLS", 1)
    pd.testing.assert_frame_equal(
        predictions(f"runs:/{first.run_id}/model", "my table's.csv"), whole
    )


def test_predict_refuses_mistakes_and_loses_nothing(first):
    before = Path("new.csv").read_bytes()
    Path("link.csv").symlink_to("new.csv")
    assert "overwritten" in refusal("predict", first.model_uri, "new.csv", "--output", "link.csv")
    assert "'id'" in refusal("predict", first.model_uri, "new.csv", "--keep", "idd")
    assert "age" in refusal("predict", first.model_uri, "sklearn:iris")
    assert "m-0" in refusal("predict", "models:/m-0", "new.csv")
    assert "not a model" in refusal("predict", "cache", "new.csv")
    assert Path("new.csv").read_bytes() == before


def test_pyfunc_takes_whatever_the_schema_can_read(first):
    model, rows = mlflow.pyfunc.load_model(first.model_uri), customers(60, seed=1)
    expected = predictions(first.model_uri, "new.csv")["probability_yes"]
    odd = rows.astype({"age": "Int64", "[red]plan": "category"}).assign(extra=1).iloc[:, ::-1]
    odd.loc[0, "age"] = pd.NA
    np.testing.assert_allclose(model.predict(rows)["probability_yes"], expected)
    np.testing.assert_allclose(model.predict(odd)["probability_yes"][1:], expected[1:])
    assert len(model.predict(model.input_example)) == 1


def test_a_bad_test_file_is_caught_before_training(first):
    before = len(runs_of(first.store, "suggestion"))
    customers().drop(columns="age").to_csv("short.csv", index=False)
    customers().assign(**{"has left": "maybe"}).to_csv("other.csv", index=False)
    assert "age" in refusal(*QUICK, "--test", "short.csv")
    assert "None of its labels" in refusal(*QUICK, "--test", "other.csv")
    assert "absent.csv" in refusal(*QUICK, "--test", "absent.csv")
    customers().assign(age=-1).to_csv("negative.csv", index=False)
    assert "weights" in refusal(*QUICK, "--weight", "age", "--test", "negative.csv")
    assert "no folder" in refusal(*QUICK, "--report", "nowhere/report.html")
    assert "overwritten" in refusal(*QUICK, "--report", "my table's.csv")
    assert len(runs_of(first.store, "suggestion")) == before


def test_an_interrupt_or_a_mistake_ends_the_run(first, monkeypatch):
    def interrupt(*args, **kwargs):
        raise KeyboardInterrupt

    assert "'age'" in refusal(*QUICK, "--drop", "agee", "--experiment", "ends")
    monkeypatch.setattr("metacleo.jobs.steps.tracked_fit.fit_table", interrupt)
    assert run(*QUICK, "--experiment", "ends").exit_code == 130
    ended = first.store.runs(first.store.experiment("ends").experiment_id, "")
    assert [one.info.status for one in ended] == ["FAILED", "KILLED"]


def test_after_a_deletion_another_neighbour_serves_and_the_next_command_works(first):
    for task in runs_of(first.store, "task"):
        first.store.client.delete_run(task.info.run_id)
    shown = run(*QUICK).stdout
    (task,) = runs_of(first.store, "task")
    assert first.neighbors[0]["task"] != task.info.run_name
    assert task.info.run_name in shown
    assert "[red]plan" in shown
    assert r"spend\x1b[2J" in shown
    assert re.search(r"accuracy 0\.\d+ \(95% interval", shown)
    assert run(*shlex.split(shown.splitlines()[-1])[1:]).exit_code == 0
    assert len(pd.read_csv("predictions.csv")) == 150


def test_a_suspect_column_marks_the_run(first):
    table = customers(300)
    table["refund"] = (table["has left"] == "yes") * 100 + np.random.default_rng(0).random(300)
    table["survey"] = np.where(table["has left"] == "yes", "sent", None)
    table.to_csv("my table's.csv", index=False)
    shown = run(*QUICK).stdout
    assert re.search(r"left out +1 +survey", shown)
    run_id = runs_of(first.store, "suggestion")[0].info.run_id
    assert first.store.client.get_run(run_id).data.tags["metacleo.suspects"] == '["refund"]'


def test_a_spare_process_makes_the_same_report_and_may_die(store, monkeypatch):
    def logged(spare):
        options = {"top_h": 1, "n_jobs": 1}
        run_id = suggest("table.csv", "has left", options, remember=False, spare=spare).run_id
        run = store.client.get_run(run_id)
        charts = re.findall("<svg.*?</svg>", store.read_artifact(run, "report.html").decode(), re.S)
        return charts, {key: value for key, value in run.data.metrics.items() if key[:3] == "mf."}

    customers(80).to_csv("table.csv", index=False)
    with closing(SpareProcess()) as spare, monkeypatch.context() as patch:
        patch.setattr("metacleo.report.sections.task_profile", None)  # it cannot be done here
        charts, profile = logged(spare)
    with closing(SpareProcess()) as spare:
        spare.process.kill()
        assert logged(spare) == (charts, profile)
    assert len(charts) > 2 and profile["mf.nr_inst"] == 80
