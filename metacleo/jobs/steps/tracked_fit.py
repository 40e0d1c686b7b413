"""What suggest, refine and retrain share: one fit, and all that is logged of it."""

from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from metacleo.errors import MetaCLEOError
from metacleo.fitting import fit_table
from metacleo.jobs.log import Logged, share
from metacleo.jobs.output_options import OutputOptions
from metacleo.jobs.steps.fit_request import (
    Fitting,
    champion_to_replace,
    objection_of_champion,
    pending_run,
)
from metacleo.jobs.steps.fit_review import (
    Review,
    add_report,
    add_review,
    reviewed,
    start_measuring,
    task_to_remember,
)
from metacleo.jobs.steps.saved_fit import saved_until_logged
from metacleo.jobs.suggestion import Suggestion
from metacleo.report.registration import with_version
from metacleo.sources.locations import Place
from metacleo.sources.places import writable
from metacleo.switches import restoring_warning_filters, signals_held
from metacleo.tracking.past_tasks.fit_repository import FitRepository
from metacleo.tracking.runs import failing
from metacleo.tracking.store import Store
from metacleo.tracking.suggestions.pending_run import PendingRun
from metacleo.tracking.suggestions.suggestion_run import SuggestionRun
from metacleo.tracking.suggestions.trials import RunJournal


@restoring_warning_filters()
def tracked_fit(
    fitting: Fitting, outputs: OutputOptions, review: Review | None = None
) -> Suggestion:
    """`review` may add its findings to the result before that is shown or logged."""
    progress, options = outputs.progress, fitting.options
    spare = outputs.spare and outputs.spare.if_suited_to(fitting.training.X)
    progress("Opening the store", 0, 0)
    store, repository = Store(), FitRepository(options.repository, outputs.repository_experiment)
    fitting = replace(fitting, champion=champion_to_replace(store, fitting, outputs))
    run = SuggestionRun.begin(store, outputs.experiment, fitting.start_data)
    is_in_store = bool(repository.stored and repository.stored.store.uri == store.uri)
    with failing(store, run.run_id), ExitStack() as until_logged:
        journal = RunJournal(store, run.run, fitting.start_data)
        fit = fit_table(fitting.training, options, repository, fitting.start, journal, progress)
        with signals_held():
            winner = fit.winner.with_summary(run_id=run.run_id, setup=fitting.setup())
            fit = replace(fit, winner=winner)
            measured = start_measuring(fitting, fit, spare)
            pending = pending_run(fitting, outputs, fit, journal, bool(review))
            saved = until_logged.enter_context(saved_until_logged(winner, pending))
        if saved.folder:
            outputs.on_saved(saved.folder)

        result = reviewed(fitting, outputs, fit, run, repository, review)
        add_review(pending, fit, result)
        saved.update(pending)
        if outputs.on_result:
            outputs.on_result(result)

        progress("Writing the report", 0, 0)
        add_report(pending, fitting, fit, result, measured())
        task = task_to_remember(fitting, outputs, fit, result, pending.profile, repository)
        pending.task = task if is_in_store else None  # `log` would put it in the wrong repository
        saved.update(pending)
        model_uri = _complete(run, pending, result, saved.folder, outputs)
    pending.task = task
    compare = partial(objection_of_champion, fitting, fit)
    logged = _share(run, model_uri, pending, repository, outputs.report, compare)
    result = result.with_warnings([w for w in logged.warnings if w not in result.model.warnings_])
    return replace(
        result, model_uri=model_uri, version=logged.version, remembered=logged.remembered
    )


def _complete(
    run: SuggestionRun,
    pending: PendingRun,
    result: Suggestion,
    folder: Path | None,
    outputs: OutputOptions,
) -> str:
    try:
        outputs.progress("Logging to MLflow", 0, 0)
        return run.complete(pending, result.winner, folder)
    except BaseException:
        with suppress(MetaCLEOError):
            _write_report(pending, outputs.report)
        raise


def _share(
    run: SuggestionRun,
    model_uri: str,
    pending: PendingRun,
    repository: FitRepository,
    report: Place | None,
    compare: Callable[[str], str | None],
) -> Logged:
    try:
        logged, files = share(run, model_uri, pending, repository, compare), pending.result.files
        if version := logged.version:
            files["report.html"] = with_version(files["report.html"], version.name, version.version)
        return logged
    except KeyboardInterrupt as interrupt:
        interrupt.add_note(f"The model is logged at {model_uri}, in run {run.run_id}.")
        raise
    finally:
        _write_report(pending, report, f"It is in run {run.run_id}, with the model.")


def _write_report(pending: PendingRun, destination: Place | None, elsewhere: str = "") -> None:
    try:
        if destination:
            with writable(destination) as path:
                path.write_text(pending.result.files["report.html"], encoding="utf-8")
    except MetaCLEOError as error:
        error.add_note(elsewhere)
        raise
