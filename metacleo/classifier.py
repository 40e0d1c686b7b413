"""The way of a table: from rows and labels to a fitted ensemble with an honest score."""

from dataclasses import replace
from typing import Any, Self

from metacleo.checks.task import prepare_task
from metacleo.ensembles.estimator import PredictingEstimator
from metacleo.ensembles.fit_diagnostics import FitDiagnostics
from metacleo.ensembles.recipe import Recipe
from metacleo.metalearning.model_search import ModelSearch
from metacleo.options import Options, Progress, checked_options, no_progress
from metacleo.refinement.journal import Journal
from metacleo.refinement.refining import refined
from metacleo.repository.catalogue import Repository
from metacleo.repository.seed import SeedRepository
from metacleo.runtime.duplicate_lookup import DuplicateLookup
from metacleo.training.deadline import Deadline
from metacleo.training.workers import workers


class MetaCLEOClassifier(Options, PredictingEstimator):
    """Retrains what worked on similar past tasks, and returns the best ensemble.

    The parameters are those of `metacleo.options.Options`. After `fit`:

    - `score_`: the metric expected on new rows, with `.metric`, `.interval` and `.baseline`
    - `ensemble_`: the winner, with its `.recipe` and `.weights`
    - `leaderboard_`, `neighbors_`: the candidates and the similar tasks, as DataFrames
    - `kinds_`, `warnings_`: what each column was taken for, and what is worth knowing
    """

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        self.fit_with_evidence(X, y, sample_weight)
        return self

    def fit_with_evidence(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        progress: Progress = no_progress,
        recipe: Recipe | None = None,
        journal: Journal | None = None,
    ) -> FitDiagnostics:
        """Fit, from a `recipe` if one is given, and return the material for a report."""
        options = checked_options(self.get_params(deep=False))
        repository = _open(options.repository)
        deadline = Deadline(options.time_budget)
        with workers(options.n_jobs, deadline) as executor:
            progress("Checking the table", 0, 0)
            task = prepare_task(X, y, sample_weight, **options.about_columns())
            recall = DuplicateLookup.of(task) if options.stored_rows else None
            # Folds, similar tasks, each member fitted once, candidates fused and scored.
            contest = ModelSearch.run(
                task, options, repository, executor, deadline, progress, recipe
            )
            if options.refine_trials:
                contest = refined(contest, options, journal or Journal(), progress)
            progress("Refitting on all rows", 0, 0)
            predictor = contest.refit_winner(options)

        self.adopt(replace(predictor, recall=recall, n_jobs=options.n_jobs), X)
        self.score_, self.kinds_ = contest.score, task.kinds
        self.leaderboard_, self.neighbors_ = contest.leaderboard(), contest.neighbors()
        self.members_ = contest.members(SeedRepository().pool)
        self.warnings_ = contest.warnings(options) + repository.notices
        return contest.evidence()


def _open(repository: Any) -> Repository:
    if repository is None:
        return SeedRepository()
    if hasattr(repository, "ensembles"):
        return repository
    from metacleo.tracking.repository import open_repository  # MLflow takes seconds to import

    return open_repository(str(repository))
