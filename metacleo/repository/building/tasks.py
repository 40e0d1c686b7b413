"""The offline stage: tables in, repository records out."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

import numpy as np
from joblib import delayed
from platformdirs import user_cache_path

from metacleo.checks.task import Task, check_table
from metacleo.ensembles.estimator import PredictingEstimator, plain_options, recipe_estimator
from metacleo.ensembles.selection import ScoredRecipe, Selection, ensemble_metrics
from metacleo.ensembles.winners.winner import winner_of
from metacleo.errors import MetaCLEOError, Notice, listed
from metacleo.learners.member import Member, added_members
from metacleo.options import Options, TaskKind
from metacleo.profiling.task_profile import task_profile
from metacleo.repository.building.build_backend import build_backend
from metacleo.repository.building.measuring import PoolFit
from metacleo.repository.building.search import search_recipes
from metacleo.repository.records import EnsembleRecord, TaskRecord
from metacleo.repository.remembering import own_description, rounded, summary_of
from metacleo.repository.seed import SeedRepository
from metacleo.repository.task_ids import known_id
from metacleo.sampling.tables import TableRequest
from metacleo.sources.examples import Examples, called_text
from metacleo.sources.fetching import has_own_split, own_split
from metacleo.sources.locations import Data, described
from metacleo.targets.labelled import task_of
from metacleo.targets.metrics import Outcome
from metacleo.training.workers import workers

ROW_CAP = 2000
Fitted = Literal["none", "without rows", "all"]  # the ensembles whose models are kept


@dataclass(frozen=True)
class TableSource:
    data: Data
    target: str | None = None  # by default the one that it names, or else the last column
    read_options: Mapping[str, Any] = field(default_factory=dict)
    description: Mapping[str, str] = field(default_factory=dict)  # name, family, source, credit
    row_cap: int = ROW_CAP  # members are fitted on at most this many rows
    task: Literal["auto", TaskKind] = "auto"
    # A user's table is checked as for a suggestion, with these. Without, its rows are shuffled.
    options: Options | None = None
    weight: str | None = None
    name: str | None = None


@dataclass(frozen=True)
class Built:
    """Neither a record nor an error means that the task was known already."""

    source: TableSource
    record: TaskRecord | None = None
    models: dict[str, PredictingEstimator] | None = None
    error: str | None = None
    notices: Sequence[Notice] = ()


def pool_cache() -> Path:
    return user_cache_path("metacleo") / "pools"


def cached_names() -> dict[str, str]:
    """By id, the tasks with predictions in the cache. Their `add` may have been killed."""
    files = pool_cache().glob("*-name/name")
    return {file.parent.name.removesuffix("-name"): file.read_text("utf-8") for file in files}


def build_records(
    sources: list[TableSource],
    *,
    cache: Path | None = None,
    n_jobs: int = -1,
    scheduler: str | None = None,
    known: Mapping[str, int | None] = {},
    fitted: Fitted = "none",
    pool: list[Member] | None = None,
) -> Iterator[Built]:
    """Yields each source's result as it is finished. Members in `cache` are not fitted again."""
    with build_backend(len(sources), n_jobs, scheduler) as (parallel, threads):
        build = _Builder(pool, cache, known, fitted, threads)
        yield from parallel(delayed(build)(read_source(source)) for source in sources)


@dataclass(frozen=True)
class ReadTable:
    source: TableSource
    examples: Examples
    test_rows: np.ndarray | None


def read_source(source: TableSource) -> ReadTable | Built:
    """Here and not by a worker, which may have neither the file nor the keys."""
    data, options = source.data, source.read_options
    as_text = called_text(vars(source.options)) if source.options else []
    try:
        request = TableRequest(
            data, source.target, source.weight, options, as_text, label_is_last=True
        )
        examples = request.examples(
            source.options or Options(task=source.task, time=None), use=None
        )
        return ReadTable(source, examples, own_split(data)[1] if has_own_split(data) else None)
    except MetaCLEOError as error:
        return Built(source, error=str(error).removeprefix(f"{described(data)}: "))


@dataclass(frozen=True, eq=False)  # Dask hashes it
class _Builder:
    pool: list[Member] | None  # by default the seed's, with other packages' learners
    cache: Path | None
    known: Mapping[str, int | None]
    fitted: Fitted
    threads: int

    def __call__(self, table: ReadTable | Built) -> Built:
        try:
            return table if isinstance(table, Built) else self._build(table)
        except (MetaCLEOError, MemoryError, OSError) as error:
            return Built(table.source, error=str(error))

    def _build(self, table: ReadTable) -> Built:
        source, examples = table.source, table.examples
        task, options = checked_task(source, examples)
        task = replace(task, task_id=known_id(task, examples, options, self.known))
        if task.task_id in self.known:
            return Built(source)
        if source.options and task.suspects:
            return Built(source, error=_suspicion(task.suspects), notices=task.notices)
        kind, cache = task.target.kind, self.cache or pool_cache()
        own = own_description(examples, source.name) if source.options else examples.description
        description = {**own, **source.description}
        (named := cache / f"{task.task_id}-name").mkdir(parents=True, exist_ok=True)
        (named / "name").write_text(description["name"], "utf-8")
        with workers(self.threads) as executor:
            fit = PoolFit(task, table.test_rows, source.row_cap, cache, executor)
            pool = self.pool or [*SeedRepository().pool_for(kind), *added_members(kind)]
            fit.fit(pool, keep_models=self.fitted != "none")
            selection = Selection(fit.validation, task.goal(options))
            recipes = {name: selection.scored(r) for name, r in search_recipes(selection).items()}
            profile = task_profile(task.table, task.y)
            record = TaskRecord(
                summary=summary_of(task, description, len(fit.validation.task), profile),
                ensembles=[_held_out(name, t, selection, fit) for name, t in recipes.items()],
                pool=fit.results(),
            )
            models = {}
            for name, scored in recipes.items():
                holds_rows = scored.recipe.stores_rows
                if self.fitted == "all" or (self.fitted == "without rows" and not holds_rows):
                    ensemble = selection.fitted(scored, fit.models)
                    ensemble = selection.with_intervals(ensemble, scored)
                    winner = winner_of(task, ensemble, selection.goal.scorer, examples.X, -1)
                    models[name] = recipe_estimator(kind, winner.summary.recipe).adopt(winner)
        return Built(source, record, models, notices=task.notices)


def checked_task(source: TableSource, examples: Examples) -> tuple[Task, Options]:
    """Unless a metric is named, all tasks are measured alike."""
    if options := source.options:
        task = check_table(examples, options)
        is_plain = options.metric == "auto" and not options.cost_ratio
        metric = plain_options(task.target.kind).metric if is_plain else options.metric
        return task, replace(options, metric=metric)
    kind = task_of(examples.y, examples.styles) if source.task == "auto" else source.task
    return check_table(examples, options := plain_options(kind)), options


def _suspicion(suspects: list[str]) -> str:
    return (
        f"It is not added, because {listed(suspects)} may give the label away. Add it with --drop "
        "or --trust for each such column."
    )


def _held_out(
    name: str, scored: ScoredRecipe, selection: Selection, fit: PoolFit
) -> EnsembleRecord:
    """The ensemble's scores on rows that played no part in choosing it."""
    members = fit.held_probabilities(scored.recipe.members)
    probabilities = scored.calibration(selection.fusion(scored.recipe).fuse(members))
    outcome = Outcome(fit.held.y, fit.held.weights, probabilities, scored.rule(probabilities))
    metrics = ensemble_metrics(selection.goal.scorer, outcome, members)
    return EnsembleRecord(name=name, recipe=scored.recipe, metrics=rounded(metrics))
