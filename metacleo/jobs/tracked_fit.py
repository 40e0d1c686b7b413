"""What suggest, refine and retrain share: one fit, and all that is logged of it."""

import shlex
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from metacleo.classifier import MetaCLEOClassifier
from metacleo.ensembles.fit_diagnostics import FitDiagnostics
from metacleo.ensembles.recipe import Recipe
from metacleo.errors import MetaCLEOError, notice
from metacleo.jobs.log import keep_for_later, share
from metacleo.jobs.output_options import OutputOptions
from metacleo.jobs.suggestion import Suggestion
from metacleo.options import Options
from metacleo.profiling.task_profile import task_profile
from metacleo.report.page import render_report
from metacleo.repository.remembering import remembered_record
from metacleo.runtime.training_fingerprint import TrainingFingerprint
from metacleo.sources.examples import Examples
from metacleo.sources.places import Place, writable
from metacleo.tracking.origin import Origin, Setup
from metacleo.tracking.pending_run import PendingRun, candidate_data, result_data, start_data
from metacleo.tracking.registry import suspicion
from metacleo.tracking.repository import open_repository
from metacleo.tracking.runs import RunData, failing
from metacleo.tracking.store import Store
from metacleo.tracking.suggestion import SuggestionRun
from metacleo.tracking.trials import RunJournal
from metacleo.tracking.winner import Winner
from metacleo.training.deadline import Deadline
from metacleo.training.workers import workers


@dataclass(frozen=True)
class Fitting:
    data: Place
    training: Examples
    options: Options
    read_options: dict[str, Any]
    test: Examples | None = None
    recipe: Recipe | None = None
    parent_run_id: str | None = None  # whose winner `recipe` is

    def setup(self) -> Setup:
        y, weights = self.training.y, self.training.weights
        # The repository's URI may hold a password.
        options = {name: v for name, v in vars(self.options).items() if name != "repository"}
        if options["positive"] is not None:
            options["positive"] = str(options["positive"])
        weight = None if weights is None else str(weights.name)
        return Setup(
            target=str(y.name), weight=weight, options=options, read_options=self.read_options
        )

    def start(self) -> RunData:
        return start_data(self.training.title, str(self.data), self.setup(), self.parent_run_id)


def tracked_fit(
    fitting: Fitting,
    outputs: OutputOptions,
    review: Callable[[Suggestion, FitDiagnostics], None] | None = None,
) -> Suggestion:
    """`review` may amend the result before anything is shown or logged."""
    progress, options = outputs.progress, fitting.options
    progress("Opening the store", 0, 0)
    repository = open_repository(options.repository, outputs.repository_experiment)
    run = SuggestionRun.begin(Store(), outputs.experiment, fitting.start())
    with failing(run.store, run.run):
        model = MetaCLEOClassifier(**{**vars(options), "repository": repository})
        journal = RunJournal(run.store, run.run)
        evidence = model.fit_with_evidence(
            fitting.training.X,
            fitting.training.y,
            fitting.training.weights,
            progress,
            fitting.recipe,
            journal,
        )
        test = fitting.test
        scores = model.predictor_.evaluate(test.X, test.y, test.weights) if test else None
        result = Suggestion(model, run.run_id, run.location, evidence.seconds, scores)
        if review:
            review(result, evidence)
        if outputs.register and evidence.task.suspects:
            model.warnings_.append(notice("register", suspicion(evidence.task.suspects)))
        if outputs.on_result:
            outputs.on_result(result)

        progress("Writing the report", 0, 0)
        linked = repository.experiment_id if repository.store.uri == run.store.uri else None
        pending = _pending_run(fitting, outputs, result, evidence, linked)
        pending.children += journal.unwritten
        progress("Logging to MLflow", 0, 0)
        winner = _winner(fitting, result, evidence)
        try:
            result.model_uri = run.complete(pending, winner)
        except (MetaCLEOError, KeyboardInterrupt) as error:
            if not linked:  # `log` would remember the task in the wrong store
                pending.task = None
            error.add_note(_rescue(pending, winner))
            with suppress(MetaCLEOError):
                _write_report(pending, outputs.report)
            raise
    try:
        logged = share(run, result.model_uri, pending, repository)
    finally:
        _write_report(pending, outputs.report, f"It is in run {run.run_id}, with the model.")
    result.version, result.remembered = logged.version, logged.remembered
    model.warnings_ += logged.warnings
    return result


def _pending_run(
    fitting: Fitting,
    outputs: OutputOptions,
    result: Suggestion,
    evidence: FitDiagnostics,
    repository_id: str | None,
) -> PendingRun:
    model, task, training = result.model, evidence.task, fitting.training
    with workers(fitting.options.n_jobs, Deadline()) as executor:
        measuring = executor.submit(task_profile, task.table, task.y)
        importances = executor.submit(evidence.importances).result()
        profile = measuring.result() | evidence.profile
    page = render_report(
        model,
        evidence,
        title=training.title,
        target=str(training.y.name),
        profile=profile,
        importances=importances,
        test_scores=result.test,
    )
    board, record = result.leaderboard, None
    if outputs.remember and not task.suspects:
        record = remembered_record(training, evidence, model.ensemble_.recipe, board, profile)
    return PendingRun(
        experiment=outputs.experiment,
        data=str(fitting.data),
        start=fitting.start(),
        result=result_data(model, evidence, result.extra_metrics(), page),
        profile=profile,
        children=[
            candidate_data(row, evidence.recipes[row["candidate"]], repository_id) for row in board
        ],
        register_as=None if task.suspects else outputs.register,
        promote=outputs.promote and result.objection is None,
        task=record,
        repository_experiment=outputs.repository_experiment,
    )


def _winner(fitting: Fitting, result: Suggestion, evidence: FitDiagnostics) -> Winner:
    score, task = result.model.score_, evidence.task
    origin = Origin(
        run_id=result.run_id, setup=fitting.setup(), digest=task.digest, score=score, **vars(score)
    )
    return Winner(result.model.predictor_, origin, TrainingFingerprint.of(task.table))


def _rescue(pending: PendingRun, winner: Winner) -> str:
    if not (folder := keep_for_later(pending, winner)):
        return "No folder had room to keep the model."
    command = shlex.join(["metacleo", "log", str(folder)])
    return f"The model is saved, and `metacleo predict` takes its folder. Log it later: {command}"


def _write_report(pending: PendingRun, destination: Place | None, elsewhere: str = "") -> None:
    try:
        if destination:
            with writable(destination) as path:
                path.write_text(pending.result.files["report.html"], encoding="utf-8")
    except MetaCLEOError as error:
        error.add_note(elsewhere)
        raise
