"""What suggest, refine and retrain share: one fit, and all that is logged of it."""

from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from metacleo.ensembles.caveats import unknown_label_notices
from metacleo.ensembles.winner import Setup
from metacleo.errors import MetaCLEOError, notice, without_cell
from metacleo.fitting import FitResult, Start, fit_table, setup_of, unrestricted_score
from metacleo.jobs.comparison import Comparison
from metacleo.jobs.findings import findings_of
from metacleo.jobs.log import Logged, share
from metacleo.jobs.output_options import OutputOptions
from metacleo.jobs.saved_fit import saved_until_logged
from metacleo.jobs.suggestion import Suggestion
from metacleo.loading import load_winner
from metacleo.metalearning.restrictions import is_restricted
from metacleo.options import Options
from metacleo.profiling.task_profile import task_profile
from metacleo.report.page import Findings, Retraining, render_report, with_version
from metacleo.repository.histories import in_history
from metacleo.repository.records import TaskRecord
from metacleo.repository.remembering import remembered_record
from metacleo.sources.examples import Examples
from metacleo.sources.locations import Data, Place, described
from metacleo.sources.places import writable
from metacleo.switches import restoring_warning_filters, signals_held
from metacleo.tracking.models.labels import Label
from metacleo.tracking.models.registry import champion_of, check_label, suspicion
from metacleo.tracking.past_tasks.fit_repository import FitRepository
from metacleo.tracking.runs import RunData, failing
from metacleo.tracking.store import Store
from metacleo.tracking.suggestions.pending_run import (
    PendingRun,
    candidate_data,
    result_data,
    start_data,
)
from metacleo.tracking.suggestions.provenance import with_provenance
from metacleo.tracking.suggestions.suggestion_run import SuggestionRun
from metacleo.tracking.suggestions.trials import RunJournal
from metacleo.training.workers import workers

_NO_REPORT = notice(
    "report", "The job ended before its report, so the run has none and the task is not remembered."
)
_NO_REVIEW = "the job ended before it was compared"


@dataclass(frozen=True)
class Fitting:
    data: Data
    training: Examples
    options: Options
    read_options: dict[str, Any]
    start: Start = field(default_factory=Start)
    parent_run_id: str | None = None  # whose winner it starts from
    test: Examples | None = None
    champion: int | None = None  # the version that `review` compares with, or 0
    window: dict[str, Any] = field(default_factory=dict)  # as the setup has it
    retrains: str | None = None  # the digest of the table that the recipe comes from
    by: list[str] = field(default_factory=list)  # the columns of the segments

    def setup(self) -> Setup:
        setup = setup_of(self.training, self.options)
        return setup.model_copy(update={"read_options": self.read_options, **self.window})

    def start_data(self) -> RunData:
        title, data = self.training.title, described(self.data)
        return with_provenance(start_data(title, data, self.setup(), self.parent_run_id), self.data)


def tracked_fit(
    fitting: Fitting,
    outputs: OutputOptions,
    review: Callable[[Suggestion, FitResult], Suggestion] | None = None,
) -> Suggestion:
    """`review` may add its findings to the result before that is shown or logged."""
    progress, options = outputs.progress, fitting.options
    progress("Opening the store", 0, 0)
    with restoring_warning_filters():
        store, repository = (
            Store(),
            FitRepository(options.repository, outputs.repository_experiment),
        )
        fitting = replace(fitting, champion=_champion(store, fitting, outputs))
        run = SuggestionRun.begin(store, outputs.experiment, fitting.start_data())
        stored = repository.stored
        linked = stored.experiment_id if stored and stored.store.uri == store.uri else None
        with failing(run.store, run.run), ExitStack() as until_logged:
            journal = RunJournal(run.store, run.run, fitting.start_data())
            fit = fit_table(fitting.training, options, repository, fitting.start, journal, progress)
            with signals_held():
                winner = fit.winner.with_summary(run_id=run.run_id, setup=fitting.setup())
                fit = replace(fit, winner=winner)
                pending = _pending_run(fitting, outputs, fit, journal, bool(review))
                saved = until_logged.enter_context(saved_until_logged(winner, pending))
            if saved.folder:
                outputs.on_saved(saved.folder)

            result = _reviewed(fitting, outputs, fit, run, review)
            result = replace(result, findings=_findings(fitting, outputs, fit, repository))
            _add_review(pending, fit, result)
            saved.update(pending)
            if outputs.on_result:
                outputs.on_result(result)

            progress("Writing the report", 0, 0)
            record = _add_report(pending, fitting, outputs, fit, result)
            if record:
                tasks, by_name = repository.catalogue(), outputs.name is not None
                record = in_history(record, tasks, by_name=by_name, retrains=fitting.retrains)
            pending.task = record if linked else None  # or `log` would remember it elsewhere
            saved.update(pending)
            model_uri = _complete(run, pending, result, saved.folder, outputs)
        pending.task = record
        compare = partial(_objection_of_champion, fitting, fit)
        logged = _share(run, model_uri, pending, repository, outputs.report, compare)
    result = result.with_warnings([w for w in logged.warnings if w not in result.model.warnings_])
    return replace(
        result, model_uri=model_uri, version=logged.version, remembered=logged.remembered
    )


def _champion(store: Store, fitting: Fitting, outputs: OutputOptions) -> int | None:
    """The one that the user means to replace. Another label is refused before the fit."""
    if not outputs.register:
        return None
    if not outputs.new_label:
        check_label(store, outputs.register, Label(name=fitting.setup().target))
    if fitting.champion is not None:
        return fitting.champion
    return int(champion.version) if (champion := champion_of(store, outputs.register)) else 0


def _objection_of_champion(fitting: Fitting, fit: FitResult, champion_uri: str) -> str | None:
    rival = "the champion that was promoted in the meantime"
    try:
        return Comparison.of(load_winner(champion_uri), fitting.training, fit).objection(rival)
    except MetaCLEOError:
        return f"it cannot be compared with {rival}"


def _pending_run(
    fitting: Fitting,
    outputs: OutputOptions,
    fit: FitResult,
    journal: RunJournal,
    awaits_review: bool,
) -> PendingRun:
    """As much as can be logged of the fit alone."""
    diagnostics = fit.diagnostics
    candidates = [
        candidate_data(row, diagnostics.recipes[row["candidate"]])
        for row in fit.winner.summary.leaderboard
    ]
    return PendingRun(
        experiment=outputs.experiment,
        data=described(fitting.data),
        start=fitting.start_data(),
        result=result_data(fit, {}, None),
        profile=diagnostics.profile,
        children=candidates + journal.unwritten,
        register_as=None if diagnostics.task.suspects else outputs.register,
        promote=outputs.promote,
        objection=_NO_REVIEW if awaits_review else None,
        champion=fitting.champion,
        new_label=outputs.new_label,
        task=None,
        repository_experiment=outputs.repository_experiment,
        left_out=[_NO_REPORT],
    )


def _reviewed(
    fitting: Fitting,
    outputs: OutputOptions,
    fit: FitResult,
    run: SuggestionRun,
    review: Callable[[Suggestion, FitResult], Suggestion] | None,
) -> Suggestion:
    winner, test = fit.winner, fitting.test
    scores = winner.evaluate(test.X, test.y, test.weights, test.styles) if test else None
    result = Suggestion(winner, run.run_id, run.location, fit.diagnostics.seconds, scores)
    result = replace(result, promotion_asked=outputs.promote)
    if test:
        result = result.with_warnings(unknown_label_notices(winner.classes, test.y))
    result = review(result, fit) if review else result
    if outputs.register and (suspects := fit.diagnostics.task.suspects):
        result = result.with_warnings([notice("register", suspicion(suspects))])
    return result


def _findings(
    fitting: Fitting, outputs: OutputOptions, fit: FitResult, repository: FitRepository
) -> Findings:
    unrestricted = None
    if is_restricted(fitting.options) and not fitting.start.recipe:
        outputs.progress("Searching without the restrictions", 0, 0)
        unrestricted = unrestricted_score(fitting.training, fitting.options, repository, fit)
    return findings_of(fit.diagnostics, fitting.training.X[fitting.by], unrestricted)


def _add_review(pending: PendingRun, fit: FitResult, result: Suggestion) -> None:
    known = fit.winner.summary.warnings
    pending.warnings = [without_cell(w) for w in result.winner.summary.warnings if w not in known]
    pending.result = result_data(fit, result.extra_metrics(), None)
    pending.objection = result.objection


def _add_report(
    pending: PendingRun,
    fitting: Fitting,
    outputs: OutputOptions,
    fit: FitResult,
    result: Suggestion,
) -> TaskRecord | None:
    """Returns the task, if it is to be remembered."""
    diagnostics, task, training = fit.diagnostics, fit.diagnostics.task, fitting.training
    with workers(fitting.options.n_jobs) as executor:
        measuring = executor.submit(task_profile, task.table, task.y)
        importances = executor.submit(diagnostics.importances).result()
        profile = measuring.result() | diagnostics.profile
    page = render_report(
        result.winner,
        diagnostics,
        training.X,
        title=training.title,
        profile=profile,
        importances=importances,
        findings=result.findings,
        test_scores=result.test,
        retraining=_retraining(result),
    )
    pending.result = result_data(fit, result.extra_metrics(), page)
    pending.profile, pending.left_out = profile, []
    # What restricted members scored would mislead the plans of other fits.
    if not outputs.remember or task.suspects or is_restricted(fitting.options):
        return None
    recipe = result.winner.ensemble.recipe
    return remembered_record(
        training, diagnostics, recipe, result.leaderboard, profile, outputs.name
    )


def _retraining(result: Suggestion) -> Retraining | None:
    if not (compared := result.comparison):
        return None
    return Retraining(compared.old, compared.new, compared.describe(), result.objection)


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
