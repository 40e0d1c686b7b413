"""The suggest job: fit a table with the store's repository, and log all that came of it."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from metacleo.classifier import MetaCLEOClassifier
from metacleo.ensembles.evidence import Evidence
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
from metacleo.tracking.suggestion import SuggestionRun, suggestion_run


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
    store, title = Store(), f"{training.y.name} in {Path(data).name}"
    with suggestion_run(store, experiment, title) as run:
        given = {"data": data, "target": training.y.name, "test": test, "weight": weight}
        run.log_params(_params(given, checked))
        repository = open_repository(checked.repository, repository_experiment)
        model = MetaCLEOClassifier(**{**vars(checked), "repository": repository})
        evidence = model.fit_with_evidence(*training, progress=progress)
        scores = model.predictor_.evaluate(*held_out) if held_out else None
        warnings = model.warnings_ + [n for n in repository.notices if n not in model.warnings_]
        result = Suggestion(model, run.run_id, evidence.seconds, warnings, scores)
        if on_result:
            on_result(result)

        progress("Logging to MLflow", 0, 0)
        result.model_uri = run.log_winner(model, evidence, scores or {})
        for row in result.leaderboard:
            run.log_candidate(row, evidence.recipes[row["candidate"]], repository)
        run.log_profile(task_profile(evidence.task.table, evidence.task.y) | evidence.profile)
        progress("Writing the report", 0, 0)
        _publish_report(run, result, evidence, title, report)
    return result


def _params(given: Mapping[str, Any], options: Options) -> dict[str, Any]:
    params = {**given, **vars(options)}
    del params["repository"]  # its URI may hold a password
    return {name: value for name, value in params.items() if value not in (None, ())}


def _publish_report(
    run: SuggestionRun, result: Suggestion, evidence: Evidence, title: str, path: Path | None
) -> None:
    page = render_report(result.model, evidence, title=title, test=result.test)
    run.log_file("report.html", page)
    try:
        if path:
            path.write_text(page, encoding="utf-8")
    except OSError as error:
        raise MetaCLEOError(
            f"Cannot write to {str(path)!r}: {error.strerror}. The report is in run "
            f"{result.run_id}, and the model at {result.model_uri}."
        ) from error
