"""The suggest job: fit a table with the store's repository, and log all that came of it."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from metacleo.classifier import MetaCLEOClassifier
from metacleo.errors import MetaCLEOError
from metacleo.jobs.examples import read_test, read_training
from metacleo.jobs.inputs import Source, check_destination
from metacleo.jobs.suggestion import Suggestion
from metacleo.metalearning.profile import task_profile
from metacleo.options import Options, Progress, checked_options, no_progress
from metacleo.report.page import render_report
from metacleo.tracking import REPOSITORY_EXPERIMENT
from metacleo.tracking.repository import open_repository
from metacleo.tracking.store import Store
from metacleo.tracking.suggestion import suggestion_run


def suggest(
    data: Source,
    target: str | None = None,
    options: Mapping[str, Any] = {},
    *,
    test: Source | None = None,
    weight: str | None = None,
    report: Path | None = None,
    read_options: Mapping[str, Any] = {},
    experiment: str | None = None,
    repository_experiment: str = REPOSITORY_EXPERIMENT,
    progress: Progress = no_progress,
    on_result: Callable[[Suggestion], None] | None = None,
) -> Suggestion:
    """Fits with the estimator's `options`. `on_result` is called before the logging begins."""
    checked = checked_options(options)
    if report:
        check_destination(report, [data, test])
    progress("Reading the table", 0, 0)
    training = read_training(data, target, weight, read_options)
    held_out = read_test(test, training, checked, read_options) if test else None

    progress("Opening the store", 0, 0)
    name, target = Path(data).name, str(training.y.name)
    with suggestion_run(Store(), experiment, f"{target} in {name}") as run:
        run.log_params(_params(checked, data=data, target=target, test=test, weight=weight))
        repository = open_repository(checked.repository, repository_experiment)
        model = MetaCLEOClassifier(**{**vars(checked), "repository": repository})
        evidence = model.fit_with_evidence(*training, progress=progress)
        scores = model.predictor_.evaluate(*held_out) if held_out else None
        result = Suggestion(model, run.run_id, run.location, evidence.seconds, scores)
        if on_result:
            on_result(result)

        progress("Logging to MLflow", 0, 0)
        result.model_uri = run.log_winner(model, evidence, scores or {})
        for row in result.leaderboard:
            run.log_candidate(row, evidence.recipes[row["candidate"]], repository)
        profile = task_profile(evidence.task.table, evidence.task.y) | evidence.profile
        run.log_profile(profile)
        progress("Writing the report", 0, 0)
        page = render_report(
            model, evidence, title=name, target=target, profile=profile, test_scores=scores
        )
        run.log_file("report.html", page)
    if report:
        _write_report(page, report, result)
    return result


def _params(options: Options, **given: Any) -> dict[str, Any]:
    params = {**given, **vars(options)}
    del params["repository"]  # its URI may hold a password
    return {name: value for name, value in params.items() if value not in (None, ())}


def _write_report(page: str, path: Path, result: Suggestion) -> None:
    try:
        path.write_text(page, encoding="utf-8")
    except OSError as error:
        raise MetaCLEOError(
            f"Cannot write to {str(path)!r}: {error.strerror}. The report is in run "
            f"{result.run_id}, and the model at {result.model_uri}."
        ) from error
