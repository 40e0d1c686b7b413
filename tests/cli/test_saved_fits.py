"""Whatever happens after a fit has its winner, the model can still be used and logged."""

import os
import signal
import subprocess
from pathlib import Path

import mlflow
import pandas as pd
import pytest

from metacleo import load_model
from metacleo.jobs.log import log
from metacleo.jobs.predict import predict
from metacleo.jobs.refine import refine
from metacleo.jobs.retrain import retrain
from metacleo.jobs.suggest import suggest
from tests.cli.commands import customers
from tests.servers import METACLEO, running
from tests.stores import runs_of

QUICK = {"time_budget": 2, "top_h": 1, "n_jobs": 1}
SUGGEST = [*METACLEO, "suggest", "table.csv", "--target=has left", "--top-h=1", "--register=churn"]
PIPES = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}


@pytest.fixture(autouse=True)
def table(store):
    customers(80).to_csv("table.csv", index=False)


def fail(*arguments, **keywords):
    raise RuntimeError("broken")


def saved_folder():
    (folder,) = Path.cwd().glob("metacleo-*")
    return folder


def check_usable(folder):
    before, logged = predict(str(folder), "table.csv"), log(folder)
    assert (before.prediction == customers(80)["has left"]).mean() > 0.7
    pd.testing.assert_frame_equal(predict(logged.model_uri, "table.csv"), before, atol=1e-6)
    assert mlflow.MlflowClient().get_run(logged.run_id).info.status == "FINISHED"
    return logged


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_a_signal_during_the_report(number):
    with running([*SUGGEST, "--n-jobs=1"], **PIPES) as process:  # no spare process hurries it
        told = "".join(iter(process.stderr.readline, "Writing the report...\n"))
        process.send_signal(number)
        process.communicate()
    assert str(saved_folder()) in told
    logged = check_usable(saved_folder())
    assert (logged.version.alias, logged.remembered) == ("champion", False)
    assert [warning["kind"] for warning in logged.warnings] == ["report"]


def test_a_reader_that_leaves_does_not_stop_the_logging(store):
    with running(SUGGEST, **PIPES) as process:
        process.stdout.close()
        assert "Traceback" not in process.stderr.read()
    assert store.client.get_model_version_by_alias("churn", "champion")
    assert not list(Path.cwd().glob("metacleo-*"))


@pytest.mark.parametrize(
    "step",
    [
        "ensembles.winners.winner.Winner.evaluate",
        "report.sections.task_profile",
        "jobs.steps.fit_review.render_report",
        "callback",
    ],
)
def test_an_error_after_the_fit(monkeypatch, step):
    with monkeypatch.context() as patch, pytest.raises(RuntimeError) as caught:
        if step != "callback":
            patch.setattr(f"metacleo.{step}", fail)
        on_result = fail if step == "callback" else None
        suggest("table.csv", "has left", QUICK, test="table.csv", on_result=on_result)
    assert str(saved_folder()) in caught.value.__notes__[0]
    check_usable(saved_folder())


def test_an_interrupt_while_the_model_is_saved_waits_for_that(monkeypatch, request):
    before = signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, before))

    def save_model(*arguments, real=mlflow.pyfunc.save_model, **keywords):
        os.kill(os.getpid(), signal.SIGINT)
        real(*arguments, **keywords)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt) as caught:
        patch.setattr(mlflow.pyfunc, "save_model", save_model)
        suggest("table.csv", "has left", QUICK)
    assert str(saved_folder()) in caught.value.__notes__[0]
    check_usable(saved_folder())


def test_refine_keeps_its_winner_too():
    first = suggest("table.csv", "has left", QUICK)
    with pytest.raises(RuntimeError):
        refine(first.run_id, "table.csv", {"refine_trials": 1}, on_result=fail)
    assert check_usable(saved_folder()).run_id != first.run_id


def test_a_model_that_was_never_compared_is_not_promoted(monkeypatch):
    suggest("table.csv", "has left", QUICK, register="churn")
    with monkeypatch.context() as patch, pytest.raises(RuntimeError):
        patch.setattr("metacleo.jobs.steps.comparison.Comparison.of", fail)
        retrain("models:/churn@champion", "table.csv", promote=True)
    logged = check_usable(saved_folder())
    assert logged.version.alias == "challenger"
    assert "promotion" in [warning["kind"] for warning in logged.warnings]


def test_a_success_saves_the_model_once_and_leaves_no_folder(store, monkeypatch):
    calls = []

    def save_model(*arguments, real=mlflow.pyfunc.save_model, **keywords):
        calls.append(real(*arguments, **keywords))

    monkeypatch.setattr(mlflow.pyfunc, "save_model", save_model)
    first = suggest("table.csv", "has left", QUICK, register="churn")
    result = retrain(first.model_uri, "table.csv", register="churn", promote=True)
    assert len(calls) == 2
    assert not [*Path.cwd().glob("metacleo-*"), *Path.cwd().glob(".*")]
    assert "promotion" in [warning["kind"] for warning in load_model(result.model_uri).warnings_]
    described = mlflow.models.get_model_info(result.model_uri)
    assert (described.run_id, f"models:/{described.model_id}") == (result.run_id, result.model_uri)
    folder = mlflow.artifacts.download_artifacts(result.model_uri)
    assert not Path(folder, "logbook.json").exists()
    assert {run.info.status for run in runs_of(store, "suggestion")} == {"FINISHED"}
