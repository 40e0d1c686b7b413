"""What suggest, refine and retrain share: one fit, and all that is logged of it."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from metacleo.classifier import MetaCLEOClassifier
from metacleo.ensembles.evidence import Evidence
from metacleo.ensembles.recipe import Recipe
from metacleo.errors import MetaCLEOError, notice
from metacleo.jobs.examples import Examples
from metacleo.jobs.inputs import Source, check_destination
from metacleo.jobs.memory import remember
from metacleo.jobs.suggestion import Suggestion
from metacleo.metalearning.profile import task_profile
from metacleo.options import Options, Progress, no_progress
from metacleo.report.page import render_report
from metacleo.tracking import REPOSITORY_EXPERIMENT
from metacleo.tracking.origin import Setup
from metacleo.tracking.registry import check_name, register_run, suspicion
from metacleo.tracking.repository import open_repository
from metacleo.tracking.store import Store, mlflow_calls
from metacleo.tracking.suggestion import SuggestionRun, suggestion_run
from metacleo.tracking.trials import RunJournal


@dataclass(frozen=True, kw_only=True)
class Delivery:
    """Where a fit's results go. The jobs take these as keywords."""

    report: Path | None = None
    register: str | None = None  # the name in the model registry
    promote: bool = False
    remember: bool = True
    experiment: str | None = None
    repository_experiment: str = REPOSITORY_EXPERIMENT
    progress: Progress = no_progress
    on_result: Callable[[Suggestion], None] | None = None  # called before the logging begins

    def check(self, inputs: list[Source | None]) -> None:
        if self.report:
            check_destination(self.report, inputs)
        if self.register is not None:
            check_name(self.register)
        elif self.promote:
            raise MetaCLEOError("--promote needs --register NAME: the model to promote it in.")


@dataclass(frozen=True)
class Fitting:
    data: Source
    training: Examples
    options: Options
    read_options: dict[str, Any]
    test: Examples | None = None
    recipe: Recipe | None = None
    parent_run_id: str | None = None  # whose winner `recipe` is

    def setup(self) -> Setup:
        _, y, weights = self.training
        # The repository's URI may hold a password.
        options = {name: v for name, v in vars(self.options).items() if name != "repository"}
        if options["positive"] is not None:
            options["positive"] = str(options["positive"])
        weight = None if weights is None else str(weights.name)
        return Setup(
            target=str(y.name), weight=weight, options=options, read_options=self.read_options
        )


def tracked_fit(
    fitting: Fitting,
    delivery: Delivery,
    review: Callable[[Suggestion, Evidence], None] | None = None,
) -> Suggestion:
    """`review` may amend the result before anything is shown or logged."""
    progress, setup, name = delivery.progress, fitting.setup(), Path(fitting.data).name
    progress("Opening the store", 0, 0)
    with suggestion_run(Store(), delivery.experiment, f"{setup.target} in {name}") as run:
        run.log_setup(str(fitting.data), setup, fitting.parent_run_id)
        repository = open_repository(fitting.options.repository, delivery.repository_experiment)
        model = MetaCLEOClassifier(**{**vars(fitting.options), "repository": repository})
        journal = RunJournal(run.store, run.run)
        evidence = model.fit_with_evidence(*fitting.training, progress, fitting.recipe, journal)
        scores = model.predictor_.evaluate(*fitting.test) if fitting.test else None
        result = Suggestion(model, run.run_id, run.location, evidence.seconds, scores)
        if review:
            review(result, evidence)
        if delivery.register and evidence.task.suspects:
            model.warnings_.append(notice("register", suspicion(evidence.task.suspects)))
        if delivery.on_result:
            delivery.on_result(result)

        progress("Logging to MLflow", 0, 0)
        result.model_uri = run.log_winner(model, evidence, setup, result.extra_metrics())
        run.log_lineage(str(fitting.data), evidence.task)
        for row in result.leaderboard:
            run.log_candidate(row, evidence.recipes[row["candidate"]], repository)
        profile = task_profile(evidence.task.table, evidence.task.y) | evidence.profile
        run.log_profile(profile)
        progress("Writing the report", 0, 0)
        page = render_report(
            model, evidence, title=name, target=setup.target, profile=profile, test_scores=scores
        )
        run.log_file("report.html", page)
    if delivery.report:
        _write_report(page, delivery.report, result)
    if not evidence.task.suspects:
        _register(run, delivery, result)
        if delivery.remember:
            progress("Remembering the task", 0, 0)
            result.remembered = remember(repository, fitting.data, result, evidence, profile)
    return result


@mlflow_calls()
def _register(run: SuggestionRun, delivery: Delivery, result: Suggestion) -> None:
    if delivery.register:
        promote = delivery.promote and result.objection is None
        logged = run.store.client.get_run(run.run_id)
        result.version = register_run(run.store, logged, delivery.register, promote)


def _write_report(page: str, path: Path, result: Suggestion) -> None:
    try:
        path.write_text(page, encoding="utf-8")
    except OSError as error:
        raise MetaCLEOError(
            f"Cannot write to {str(path)!r}: {error.strerror}. The report is in run "
            f"{result.run_id}, and the model at {result.model_uri}."
        ) from error
