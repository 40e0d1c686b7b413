"""What follows a fit: its test scores, its segments, its report and the task to remember."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from metacleo.ensembles.caveats import unknown_label_notices
from metacleo.errors import notice, without_cell
from metacleo.fitting import FitResult, unrestricted_score
from metacleo.jobs.output_options import OutputOptions
from metacleo.jobs.steps.findings import findings_of
from metacleo.jobs.steps.fit_request import Fitting
from metacleo.jobs.steps.spare_process import SpareProcess
from metacleo.jobs.suggestion import Suggestion
from metacleo.metalearning.restrictions import is_restricted
from metacleo.report.page import Findings, Retraining, render_report
from metacleo.report.sections import Measured, measure
from metacleo.repository.histories import in_history
from metacleo.repository.records import TaskRecord
from metacleo.repository.remembering import remembered_record
from metacleo.tracking.models.registry import suspicion
from metacleo.tracking.past_tasks.fit_repository import FitRepository
from metacleo.tracking.suggestions.pending_run import PendingRun, result_data
from metacleo.tracking.suggestions.suggestion_run import SuggestionRun

Review = Callable[[Suggestion, FitResult], Suggestion]


def reviewed(
    fitting: Fitting,
    outputs: OutputOptions,
    fit: FitResult,
    run: SuggestionRun,
    repository: FitRepository,
    review: Review | None,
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
    return replace(result, findings=_findings(fitting, outputs, fit, repository))


def _findings(
    fitting: Fitting, outputs: OutputOptions, fit: FitResult, repository: FitRepository
) -> Findings:
    unrestricted = None
    if is_restricted(fitting.options) and not fitting.start.recipe:
        outputs.progress("Searching without the restrictions", 0, 0)
        unrestricted = unrestricted_score(fitting.training, fitting.options, repository, fit)
    training = fitting.training
    return findings_of(fit.diagnostics, training.X[fitting.by], unrestricted, training.sample)


def add_review(pending: PendingRun, fit: FitResult, result: Suggestion) -> None:
    known = fit.winner.summary.warnings
    pending.warnings = [without_cell(w) for w in result.winner.summary.warnings if w not in known]
    pending.result = result_data(fit, result.extra_metrics(), None)
    pending.objection = result.objection


def start_measuring(
    fitting: Fitting, fit: FitResult, spare: SpareProcess | None
) -> Callable[[], Measured]:
    """Returns the call that gives the result. Without a spare process, that call does the work."""
    task = replace(fit.diagnostics.task, encoder=None)  # whose vectors are in the table already
    diagnostics, leaderboard = replace(fit.diagnostics, task=task), fit.winner.summary.leaderboard
    work = partial(measure, diagnostics, fitting.training.X, leaderboard)
    return spare.start(partial(work, 1)) if spare else partial(work, fitting.options.n_jobs)


def add_report(
    pending: PendingRun, fitting: Fitting, fit: FitResult, result: Suggestion, measured: Measured
) -> None:
    page = render_report(
        result.winner,
        fit.diagnostics,
        measured,
        title=fitting.training.title,
        findings=result.findings,
        test_scores=result.test,
        retraining=_retraining(result),
    )
    pending.result = result_data(fit, result.extra_metrics(), page)
    pending.profile, pending.left_out = measured.profile, []


def task_to_remember(
    fitting: Fitting,
    outputs: OutputOptions,
    fit: FitResult,
    result: Suggestion,
    profile: dict[str, float],
    repository: FitRepository,
) -> TaskRecord | None:
    # What restricted members scored would mislead the plans of other fits.
    if not outputs.remember or fit.diagnostics.task.suspects or is_restricted(fitting.options):
        return None
    recipe, leaderboard = result.winner.ensemble.recipe, result.leaderboard
    record = remembered_record(
        fitting.training, fit.diagnostics, recipe, leaderboard, profile, outputs.name
    )
    by_name = outputs.name is not None
    return in_history(record, repository.catalogue(), by_name=by_name, retrains=fitting.retrains)


def _retraining(result: Suggestion) -> Retraining | None:
    if not (compared := result.comparison):
        return None
    return Retraining(compared.old, compared.new, compared.describe(), result.objection)
