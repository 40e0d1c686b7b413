"""What suggest, refine and retrain share: one fit, and all that is logged of it."""

import shlex
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from metacleo.ensembles.fit_diagnostics import FitDiagnostics
from metacleo.ensembles.winner import Setup, Winner
from metacleo.errors import MetaCLEOError, notice
from metacleo.fitting import FitResult, Start, fit_table, setup_of
from metacleo.jobs.log import keep_for_later, share
from metacleo.jobs.output_options import OutputOptions
from metacleo.jobs.suggestion import Suggestion
from metacleo.options import Options
from metacleo.profiling.task_profile import task_profile
from metacleo.report.page import render_report
from metacleo.repository.remembering import remembered_record
from metacleo.sources.examples import Examples
from metacleo.sources.places import Place, writable
from metacleo.tracking.pending_run import PendingRun, candidate_data, result_data, start_data
from metacleo.tracking.registry import suspicion
from metacleo.tracking.repository import open_repository
from metacleo.tracking.runs import RunData, failing
from metacleo.tracking.store import Store
from metacleo.tracking.suggestion import SuggestionRun
from metacleo.tracking.trials import RunJournal
from metacleo.training.workers import workers


@dataclass(frozen=True)
class Fitting:
    data: Place
    training: Examples
    options: Options
    read_options: dict[str, Any]
    start: Start = field(default_factory=Start)
    parent_run_id: str | None = None  # whose winner it starts from
    test: Examples | None = None

    def setup(self) -> Setup:
        setup = setup_of(self.training, self.options)
        return setup.model_copy(update={"read_options": self.read_options})

    def start_data(self) -> RunData:
        return start_data(self.training.title, str(self.data), self.setup(), self.parent_run_id)


def tracked_fit(
    fitting: Fitting,
    outputs: OutputOptions,
    review: Callable[[Suggestion, FitResult], Suggestion] = lambda result, fit: result,
) -> Suggestion:
    """`review` may add its findings to the result before anything is shown or logged."""
    progress, options, training = outputs.progress, fitting.options, fitting.training
    progress("Opening the store", 0, 0)
    repository = open_repository(options.repository, outputs.repository_experiment)
    run = SuggestionRun.begin(Store(), outputs.experiment, fitting.start_data())
    with failing(run.store, run.run):
        journal = RunJournal(run.store, run.run, training, options)
        fit = fit_table(training, options, repository, fitting.start, journal, progress)
        result = review(_suggestion(fitting, fit, run), fit)
        if outputs.register and (suspects := fit.diagnostics.task.suspects):
            result = result.with_warnings([notice("register", suspicion(suspects))])
        if outputs.on_result:
            outputs.on_result(result)

        progress("Writing the report", 0, 0)
        linked = repository.experiment_id if repository.store.uri == run.store.uri else None
        pending = _pending_run(fitting, outputs, result, fit.diagnostics, linked)
        pending.children += journal.unwritten
        progress("Logging to MLflow", 0, 0)
        try:
            model_uri = run.complete(pending, result.winner)
        except (MetaCLEOError, KeyboardInterrupt) as error:
            if not linked:  # `log` would remember the task in the wrong store
                pending.task = None
            error.add_note(_rescue(pending, result.winner))
            with suppress(MetaCLEOError):
                _write_report(pending, outputs.report)
            raise
    try:
        logged = share(run, model_uri, pending, repository)
    finally:
        _write_report(pending, outputs.report, f"It is in run {run.run_id}, with the model.")
    result = result.with_warnings(logged.warnings)
    return replace(
        result, model_uri=model_uri, version=logged.version, remembered=logged.remembered
    )


def _suggestion(fitting: Fitting, fit: FitResult, run: SuggestionRun) -> Suggestion:
    winner, test = fit.winner.with_summary(run_id=run.run_id, setup=fitting.setup()), fitting.test
    scores = winner.evaluate(test.X, test.y, test.weights) if test else None
    return Suggestion(winner, run.run_id, run.location, fit.diagnostics.seconds, scores)


def _pending_run(
    fitting: Fitting,
    outputs: OutputOptions,
    result: Suggestion,
    diagnostics: FitDiagnostics,
    repository_id: str | None,
) -> PendingRun:
    fit, task, training = FitResult(result.winner, diagnostics), diagnostics.task, fitting.training
    with workers(fitting.options.n_jobs) as executor:
        measuring = executor.submit(task_profile, task.table, task.y)
        importances = executor.submit(diagnostics.importances).result()
        profile = measuring.result() | diagnostics.profile
    page = render_report(
        result.model,
        diagnostics,
        title=training.title,
        target=str(training.y.name),
        profile=profile,
        importances=importances,
        test_scores=result.test,
    )
    board, record = result.leaderboard, None
    if outputs.remember and not task.suspects:
        record = remembered_record(
            training, diagnostics, result.winner.ensemble.recipe, board, profile
        )
    return PendingRun(
        experiment=outputs.experiment,
        data=str(fitting.data),
        start=fitting.start_data(),
        result=result_data(fit, result.extra_metrics(), page),
        profile=profile,
        children=[
            candidate_data(row, diagnostics.recipes[row["candidate"]], repository_id)
            for row in board
        ],
        register_as=None if task.suspects else outputs.register,
        promote=outputs.promote and result.objection is None,
        task=record,
        repository_experiment=outputs.repository_experiment,
    )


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
