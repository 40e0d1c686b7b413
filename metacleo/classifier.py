"""The way of a table: from rows and labels to a fitted ensemble with an honest score."""

from dataclasses import replace
from typing import Any, Self

from metacleo.ensembles.caveats import fit_notices, with_suspects_scored
from metacleo.ensembles.estimator import PredictingEstimator
from metacleo.ensembles.evidence import Evidence
from metacleo.metalearning.contest import Contest
from metacleo.options import Options, Progress, checked_options, no_progress
from metacleo.repository.records import Repository
from metacleo.repository.seed import SeedRepository
from metacleo.tables.task import prepare_task
from metacleo.training.deadline import Deadline
from metacleo.training.refitting import final_models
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
        self, X: Any, y: Any, sample_weight: Any = None, progress: Progress = no_progress
    ) -> Evidence:
        """Fit, and return the validation rows and other material for a report."""
        options = checked_options(self.get_params(deep=False))
        repository = _open(options.repository)
        deadline = Deadline(options.time_budget)
        with workers(options.n_jobs, deadline) as executor:
            progress("Checking the table", 0, 0)
            task = prepare_task(X, y, sample_weight, **options.about_columns())
            if task.suspects:  # such a table is searched twice
                options = replace(options, time_budget=options.time_budget / 2)
            contest = Contest.run(task, options, repository, executor, deadline, progress)

            progress("Refitting on all rows", 0, 0)
            selection, winner = contest.selection, contest.winner
            models = final_models(selection.validation, winner.recipe.members)
            self.adopt(selection.predictor(winner, models), X)

            notices = task.notices
            if task.suspects:
                cleared = task.without(task.suspects)
                without = Contest.run(cleared, options, repository, executor, deadline, progress)
                notices = with_suspects_scored(task, contest.score, without.score)

        self.score_, self.kinds_ = contest.score, task.kinds
        self.leaderboard_, self.neighbors_ = contest.leaderboard(), contest.neighbors()
        caveats = fit_notices(selection.validation, contest.score, options.metric)
        self.warnings_ = notices + caveats + repository.notices
        return contest.evidence()


def _open(repository: Any) -> Repository:
    if repository is None:
        return SeedRepository()
    if hasattr(repository, "ensembles"):
        return repository
    from metacleo.tracking.repository import open_repository  # MLflow takes seconds to import

    return open_repository(str(repository))
