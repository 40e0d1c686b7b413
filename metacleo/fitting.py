"""The way of a table: check, search, select and refit."""

from concurrent.futures import Executor
from contextlib import nullcontext
from dataclasses import dataclass, replace
from typing import Any, Self

from metacleo.checks.task import Task, check_table
from metacleo.display import printed_progress
from metacleo.ensembles.caveats import (
    fit_notices,
    latency_notices,
    storage_notices,
    text_model_notices,
    with_suspects_scored,
)
from metacleo.ensembles.fit_diagnostics import FitDiagnostics
from metacleo.ensembles.fitted import FittedEnsemble
from metacleo.ensembles.recipe import Recipe
from metacleo.ensembles.winners.column_norms import ColumnSurvey
from metacleo.ensembles.winners.plan import Plan
from metacleo.ensembles.winners.promise import Promise
from metacleo.ensembles.winners.summary import Setup
from metacleo.ensembles.winners.winner import Winner, winner_of
from metacleo.learners.text.text_model import open_text_model, with_vectors
from metacleo.metalearning.model_search import Choice, ModelSearch
from metacleo.metalearning.replay import Replay
from metacleo.metalearning.restrictions import check_restrictions
from metacleo.options import Options, Progress, no_progress
from metacleo.refinement.journal import Journal
from metacleo.refinement.refining import Refinement
from metacleo.repository.catalogue import Repository
from metacleo.repository.seed import SeedRepository
from metacleo.repository.task_ids import known_id
from metacleo.runtime.known_cases import KnownCases, id_keys
from metacleo.runtime.sentence_encoder import SentenceEncoder
from metacleo.runtime.training_fingerprint import TrainingFingerprint
from metacleo.sources.examples import Examples
from metacleo.sources.frames import as_frame
from metacleo.switches import restoring_warning_filters
from metacleo.training.cluster import Cluster, cluster_at
from metacleo.training.deadline import LOCAL_CORES, Deadline, Endless
from metacleo.training.monotone import directions_of
from metacleo.training.own_splits import own_splits
from metacleo.training.score import Score
from metacleo.training.workers import workers


@dataclass(frozen=True)
class FitResult:
    winner: Winner
    diagnostics: FitDiagnostics


@dataclass(frozen=True)
class Start:
    """What an earlier fit hands on."""

    recipe: Recipe | None = None  # fitted in place of a search
    # Its score on this same table. Only that allows for the choice of the recipe on these rows.
    score: Score | None = None
    task: Task | None = None  # if the table was checked already
    encoder: SentenceEncoder | None = None  # stands in for `text_model`
    study: dict[str, Any] | None = None  # to continue
    plan: Plan | None = None  # carried out in place of a search; `recipe` is then its own

    @classmethod
    def after(cls, winner: Winner, options: Options, score: Score | None = None) -> Self:
        is_same = options.storable()["text_model"] == winner.summary.setup.options.get("text_model")
        encoder = winner.predictor.encoder if is_same and options.text_model else None
        return cls(winner.checked_recipe(), score, encoder=encoder)


@restoring_warning_filters()
def fit_table(
    examples: Examples,
    options: Options,
    repository: Repository,
    start: Start = Start(),
    journal: Journal | None = None,
    progress: Progress = no_progress,
) -> FitResult:
    refinement = Refinement.of(options, start.study) if options.refine_trials else None
    is_printed, study = options.verbose and progress is no_progress, None
    shown = printed_progress() if is_printed else nullcontext(progress)
    with (
        cluster_at(options.scheduler) as cluster,
        shown as progress,
        workers(options.n_jobs) as executor,
    ):
        deadline = _deadline(options, cluster, start.plan)
        progress("Checking the table", 0, 0)
        task = _restricted(start.task or check_table(examples, options), options)
        splits = None if options.cv is None else own_splits(options.cv, examples, task)
        with deadline.paused():  # a slow server is not fitting time, and nor is encoding
            task = replace(task, task_id=known_id(task, examples, options, repository.known_ids()))
            task = _with_text_model(task, options, start, executor, progress)

        # A table with suspect columns is searched twice, to tell what it scores without them.
        planned = replace(options, time_budget=options.time_budget / (2 if task.suspects else 1))
        means = planned, repository, executor, deadline, progress, start.recipe, splits, cluster
        models = Replay(*means, start.plan) if start.plan else ModelSearch(*means)
        choice = models.select(*models.search(task))
        if task.suspects and not start.plan:
            without = models.select(*models.search(task.without(task.suspects)))
            choice.selection.validation.was_cut |= without.selection.validation.was_cut
            choice = replace(
                choice, notices=with_suspects_scored(task, choice.score, without.score)
            )
        if refinement:
            choice, study = refinement.run(choice, journal or Journal(), progress)
        if start.score is not None and start.score.metric == choice.score.metric:
            choice = replace(choice, score=start.score)
        ensemble = models.refit(choice)
    winner = _winner(examples, options, repository, choice, ensemble)
    winner = winner.with_summary(study=study.model_dump(mode="json") if study else None)
    return FitResult(winner, choice.diagnostics(ensemble))


def unrestricted_score(
    examples: Examples, options: Options, repository: Repository, fit: FitResult
) -> Score:
    """What the same rows score without `learners` and `monotone`, in the time that is left."""
    task = replace(fit.diagnostics.task, directions={})
    left = max(options.time_budget - fit.diagnostics.seconds, options.time_budget / 4)
    options = replace(options, learners=None, monotone=None, refine_trials=0, time_budget=left)
    splits = None if options.cv is None else own_splits(options.cv, examples, task)
    with cluster_at(options.scheduler) as cluster, workers(options.n_jobs) as executor:
        means = executor, _deadline(options, cluster), no_progress, None, splits, cluster
        models = ModelSearch(options, repository, *means)
        return models.select(*models.search(task)).score


def _deadline(options: Options, cluster: Cluster | None, plan: Plan | None = None) -> Deadline:
    if plan:
        return Endless(options.time_budget, plan.cores)
    return Deadline(options.time_budget, cluster.cores if cluster else LOCAL_CORES)


def _restricted(task: Task, options: Options) -> Task:
    check_restrictions(options, task.target.kind)
    if not options.monotone:
        return task
    positive = task.goal(options).scorer.positive
    return replace(task, directions=directions_of(task, options.monotone, positive))


def _with_text_model(
    task: Task, options: Options, start: Start, executor: Executor, progress: Progress
) -> Task:
    members = start.recipe.members if start.recipe else ()
    is_read = any(m.reads_text for m in members) if members else options.strategy == "auto"
    if not (options.text_model and task.table.texts and is_read):
        return task
    encoder = start.encoder or open_text_model(options.text_model)
    return replace(
        task, table=with_vectors(task.table, encoder, executor, progress), encoder=encoder
    )


def setup_of(examples: Examples, options: Options) -> Setup:
    names = (getattr(column, "name", None) for column in (examples.y, examples.weights))
    target, weight = (None if name is None else str(name) for name in names)
    return Setup(
        target=target,
        weight=weight,
        options=options.storable(),
        not_stored=options.as_code(),
        sample=examples.sample,
    )


def _winner(
    examples: Examples,
    options: Options,
    repository: Repository,
    choice: Choice,
    ensemble: FittedEnsemble,
) -> Winner:
    validation, scorer = choice.selection.validation, choice.selection.goal.scorer
    task, copies = validation.task, choice.selection.copies
    lookup = copies.lookup if copies else None
    survey = ColumnSurvey.of(task, validation.folds)
    winner = winner_of(task, ensemble, scorer, examples.X, options.n_jobs, lookup, survey)
    warnings = [
        *choice.notices,
        *examples.notices,
        *fit_notices(validation, choice.score, options.metric),
        *latency_notices(choice.latency.allows(ensemble.recipe.members)),
        *storage_notices(ensemble, options.stored_rows),
        *text_model_notices(task, ensemble, bool(options.text_model)),
        *repository.notices,
    ]
    fingerprint = TrainingFingerprint.of(task.table, task.min_rows)
    ids = id_keys(as_frame(examples.X), task.kinds)
    cases = KnownCases.of(task.table, {name: keys[task.positions] for name, keys in ids.items()})
    models = dict(zip(ensemble.recipe.members, ensemble.models, strict=True))
    plan = Plan.of(validation, choice.standings[0][1].recipe, models)
    return replace(winner, fingerprint=fingerprint, cases=cases).with_summary(
        class_rows=(task.target.shares(task.y, task.weights) * len(task)).tolist(),
        label_moments=task.target.moments(task.y, task.weights),
        time_columns=list(task.time_columns),
        latest_time=None if task.times is None else float(task.times[-5:].mean()),
        setup=setup_of(examples, replace(options, task=task.target.kind)),
        digest=task.digest,
        plan=plan.model_dump(mode="json"),
        score=choice.score.as_dict(),
        promise=Promise.of(
            choice.selection, choice.winner, choice.outcome, choice.score, ensemble.intervals
        ),
        warnings=warnings,
        leaderboard=choice.leaderboard(),
        neighbors=choice.neighbors(),
        members=[
            member.model_dump()
            for member in choice.members(SeedRepository().pool_for(task.target.kind))
        ],
    )
